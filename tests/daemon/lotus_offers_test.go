// A role is offered to the miner only while it can be served.

package daemon

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/filecoin-project/lotus/storage/sealer/sealtasks"
)

// awaitSession waits until the miner's heartbeat would disable the worker for this reason, or with
// no reason, enable it.
func (w *lotusWorker) awaitSession(t *testing.T, reason string) {
	t.Helper()
	eventually(t, "Session gives "+reason, func() bool {
		session, err := w.Session(patient(t))
		if reason == "" {
			return err == nil && session == w.session
		}
		return strings.Contains(fmt.Sprint(err), reason)
	})
}

func TestLotusRoleIsWithdrawnWhileItsKeyIsGoneOrDamaged(t *testing.T) {
	m := startMiner(t)
	keys, _ := keysBut(t, "no such part")
	d := serveLotusFrom(t, m, keys)
	w, sealer := m.awaitWorker(t, sealtasks.TTGenerateWindowPoSt), m.awaitWorker(t, sealtasks.TTCommit2)
	remove := func(pattern string) string {
		paths, err := filepath.Glob(filepath.Join(keys, pattern))
		check(t, err)
		check(t, os.Remove(paths[0]))
		return paths[0]
	}

	path := remove("*-0170db1f*.params")
	remove("*empty-sector-update*.params")
	w.awaitSession(t, "is missing")
	d.awaitRegistered(t, "window_post", 0)
	d.wantPage(t, "/readyz", http.StatusServiceUnavailable, "Lotus window_post is not registered: wpost-2k is not ready")
	d.awaitLog(t, `Lotus sealing: registered: .*but not for seal/v0/provereplicaupdate/2`)
	sealer.awaitSession(t, "")
	tasks, err := sealer.TaskTypes(patient(t))
	check(t, err)
	wantEqual(t, "sealing tasks", fmt.Sprint(tasks), "map[seal/v0/commit/2:{}]")

	whole := readFile(t, filepath.Join(keyDir, filepath.Base(path)))
	check(t, os.WriteFile(path, []byte(whole[:len(whole)/2]), 0o600))
	w.awaitSession(t, "truncated")
	check(t, os.WriteFile(path, []byte(whole), 0o600))
	w.awaitSession(t, "")
	d.awaitRegistered(t, "window_post", 1)
	d.awaitRegistered(t, "winning_post", 1)
	d.wantPage(t, "/readyz", http.StatusOK)
}

func TestLotusIsOfferedNothingByACPUThatStandsInUnasked(t *testing.T) {
	m := startMiner(t)
	cmd := command(t, "env", "CUDA_VISIBLE_DEVICES=", grotto, "serve", "--dev-params", "--params-dir", keyDir,
		"--listen", "127.0.0.1:0", "--config", tempFile(t, "grotto.toml", lotusConfig(t.TempDir(), "")))
	workFor(t, m, cmd).awaitLog(t, `Lotus winning_post: (not )?registered`)
	m.change(func() { wantEqual(t, "tasks offered", len(m.workers), 0) })
}

func TestLotusStoreThatGoesIsReportedAndUsedAgainWhenItIsBack(t *testing.T) {
	m, s := startMiner(t), newLotusStore(t, "window", window, 1, 0)
	m.attach(s, failing(http.StatusInternalServerError))
	d := serveLotus(t, m, t.TempDir(), fmt.Sprintf("stores = [%q]", s.path))
	awaitMissing := func(count float64) {
		eventually(t, "the count of missing stores is right", func() bool {
			return d.metric(t, "grotto_lotus_missing_stores") == count
		})
	}
	m.wantWindowProof(t, s)

	check(t, os.Rename(s.path, s.path+".away"))
	awaitMissing(1)
	d.wantPage(t, "/readyz", http.StatusServiceUnavailable, fmt.Sprintf("the store %q is missing", s.path))

	lacking := failing(http.StatusInternalServerError)
	m.attach(s, inTurn(lacking, lacking, func(w http.ResponseWriter, r *http.Request, call vanillaCall) {
		os.Rename(s.path+".away", s.path)
		lacking(w, r, call)
	}))
	m.wantWindowProof(t, s)
	awaitMissing(0)
}
