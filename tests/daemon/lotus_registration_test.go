// Registering with a Lotus miner, and who may call the worker.

package daemon

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/filecoin-project/go-jsonrpc"
	"github.com/filecoin-project/go-state-types/abi"
	"github.com/filecoin-project/lotus/api/v0api"
	"github.com/filecoin-project/lotus/storage/sealer/sealtasks"
	guuid "github.com/google/uuid"
)

var lotusTasks = []sealtasks.TaskType{
	sealtasks.TTCommit2, sealtasks.TTProveReplicaUpdate2, sealtasks.TTGenerateWindowPoSt, sealtasks.TTGenerateWinningPoSt,
}

func (d *daemon) awaitRegistered(t *testing.T, role string, want float64) {
	t.Helper()
	eventually(t, fmt.Sprint(role, " is registered: ", want), func() bool {
		return d.metric(t, fmt.Sprintf(`grotto_lotus_registered{role=%q}`, role)) == want
	})
}

// keysBut is a folder with the test keys, except those whose names have this part.
func keysBut(t *testing.T, part string) (folder string, addTheRest func()) {
	folder = t.TempDir()
	link := func(hasPart bool) {
		entries, err := os.ReadDir(keyDir)
		check(t, err)
		for _, entry := range entries {
			if strings.Contains(entry.Name(), part) == hasPart {
				check(t, os.Symlink(filepath.Join(keyDir, entry.Name()), filepath.Join(folder, entry.Name())))
			}
		}
	}
	link(false)
	return folder, func() { link(true) }
}

func TestLotusRegistersEachRoleAndAgainAfterTheMinerRestarts(t *testing.T) {
	m := startMiner(t)
	d := serveLotus(t, m, t.TempDir(), "max_sealing_calls = 3")
	sessions := map[guuid.UUID]bool{}
	for _, task := range lotusTasks {
		w := m.awaitWorker(t, task)
		sessions[w.session] = true
		has := w.info.Resources
		needs := has.ResourceSpec(abi.RegisteredSealProof_StackedDrg32GiBV1_1, task)
		wantEqual(t, "memory asked for", needs.MinMemory+needs.BaseMinMemory, 0)
		wantEqual(t, "memory is stated", has.MemPhysical > 0, true)
		if threads := needs.Threads(has.CPUs, len(has.GPUs)); task.WorkerType() == sealtasks.WorkerSealing {
			wantEqual(t, "sealing calls at once", has.CPUs/threads, 3)
		} else {
			wantEqual(t, "limits on a PoSt", threads+uint64(needs.MaxConcurrent), 0)
		}
	}
	wantEqual(t, "sessions", len(sessions), 3)
	sealer := m.awaitWorker(t, sealtasks.TTCommit2).info.Resources
	unserved := sealer.ResourceSpec(abi.RegisteredSealProof_StackedDrg2KiBV1_2_Feat_NiPoRep, sealtasks.TTCommit2)
	wantEqual(t, "non-interactive PoRep never fits", unserved.MinMemory > sealer.MemPhysical, true)

	d.awaitRegistered(t, "winning_post", 1)
	_, page := d.get(t, "/status")
	for _, report := range []string{page, succeed(t, d.tool(t, "status")), succeed(t, d.tool(t, "status", "--json"))} {
		wantText(t, report, "window_post", "01000", m.address)
		wantNoToken(t, report)
	}

	m.stop()
	d.awaitRegistered(t, "sealing", 0)
	m.awaitWorker(t, sealtasks.TTGenerateWindowPoSt).awaitSession(t, "the miner at")
	wantText(t, succeed(t, d.tool(t, "status")), "sealing: not registered: the miner at http://"+m.address)
	m.start(t)
	for _, task := range lotusTasks {
		wantEqual(t, "a session is used again", sessions[m.awaitWorker(t, task).session], false)
	}
	d.awaitRegistered(t, "sealing", 1)
}

func TestLotusIsOfferedATaskOnlyOnceItsKeyIsThere(t *testing.T) {
	m := startMiner(t)
	keys, addTheRest := keysBut(t, "proof-of-spacetime")
	d := serveLotusFrom(t, m, keys)
	d.awaitLog(t, `Lotus winning_post: not registered: .*missing`)
	m.change(func() { wantEqual(t, "tasks offered", len(m.workers), 2) })
	addTheRest()
	m.awaitWorker(t, sealtasks.TTGenerateWindowPoSt)
}

func TestLotusWorkerIsSetUpAsALotusWorkerIs(t *testing.T) {
	m, home := startMiner(t), t.TempDir()
	info := strings.TrimPrefix(m.apiInfo(operatorToken), "MINER_API_INFO=")
	folder := filepath.Join(home, ".lotusminer")
	check(t, os.Mkdir(folder, 0o700))
	check(t, os.WriteFile(filepath.Join(folder, "token"), []byte(operatorToken+"\n"), 0o600))
	check(t, os.WriteFile(filepath.Join(folder, "api"), []byte(strings.TrimPrefix(info, operatorToken+":")), 0o600))

	for name, variable := range map[string]string{
		"a closing slash": "MINER_API_INFO=" + info + "/",
		"the older name":  "STORAGE_API_INFO=" + info,
		"a named folder":  "LOTUS_MINER_PATH=" + folder,
		"the usual one":   "HOME=" + home,
	} {
		t.Run(name, func(t *testing.T) {
			m.change(func() { clear(m.workers) })
			cmd := serveCommand(t, "127.0.0.1:0", "[lotus]\nlisten = '127.0.0.1:0'\nroles = ['window_post']")
			cmd.Env = []string{variable, "LOTUS_WORKER_NAME=" + name}
			start(t, cmd)
			wantEqual(t, "the worker's name", m.awaitWorker(t, sealtasks.TTGenerateWindowPoSt).info.Hostname, name)
		})
	}
}

func TestLotusAChainNodesAddressIsCalledSo(t *testing.T) {
	var node v0api.FullNodeStruct
	node.CommonStruct = startMiner(t).methods().CommonStruct
	rpc := jsonrpc.NewServer()
	rpc.Register("Filecoin", &node)
	server := httptest.NewServer(withRights(rpc))
	defer server.Close()
	for _, token := range []string{operatorToken, "the.miners.SECRET"} {
		cmd := withEnv(serveCommand(t, "127.0.0.1:0", lotusConfig(t.TempDir(), "")), "MINER_API_INFO="+token+":"+server.URL)
		wantText(t, start(t, cmd).awaitLog(t, `Lotus sealing: not registered: .*\n`)[0], "is a chain node, not a lotus-miner")
	}
}

func TestLotusWorkerAnswersOnlyTheMinersAdmins(t *testing.T) {
	m := startMiner(t)
	d := serveLotus(t, m, t.TempDir(), "")
	w := m.awaitWorker(t, sealtasks.TTCommit2)
	for _, token := range []string{"", "wrong.SECRET", readOnlyToken} {
		stranger, err := dialWorker(w.url, token)
		check(t, err)
		_, err = stranger.Session(patient(t))
		wantError(t, err, "401")
	}
	wantEqual(t, "denials", d.metric(t, `grotto_access_denied_total{reason="token"}`), 3)

	// Idle connections and endless headers keep nobody out.
	address, err := url.Parse(w.url)
	check(t, err)
	var last net.Conn
	for range 300 {
		last, err = net.Dial("tcp", address.Host)
		check(t, err)
		defer last.Close()
	}
	fmt.Fprint(last, "POST / HTTP/1.1\r\nA: ", strings.Repeat("a", 1<<16))
	response, err := http.ReadResponse(bufio.NewReader(last), nil)
	check(t, err)
	wantEqual(t, "the answer to endless headers", response.StatusCode, 400)
	_, err = w.Session(patient(t))
	check(t, err)

	_, err = w.Enabled(patient(t))
	wantError(t, err, "is not served here")
}

func TestLotusDoctor(t *testing.T) {
	m := startMiner(t)
	doctor := func(token, table string) output {
		config := tempFile(t, "grotto.toml", fmt.Sprintf("daemon.state_dir = 'state'\n[lotus]\napi_info_file = %q\n%s",
			tempFile(t, "api-info", m.apiInfo(token)+"\r\n"), table))
		out := run(t, command(t, grotto, "doctor", "wpost-2k", "--no-proofs", "--cpu", "--dev-params", "--params-dir", keyDir, "-c", config))
		wantNoToken(t, out.stdout+out.stderr)
		return out
	}
	const anyPort = `listen = "127.0.0.1:0"` + "\n"
	healthy := doctor(operatorToken, anyPort)
	wantEqual(t, "exit status", healthy.exitCode, 0)
	wantLines(t, healthy.stdout, `ok +lotus +miner "[ft]01000" .* 2KiB sectors.*`, `ok +lotus +the miner can reach .*`)
	m.change(func() { wantEqual(t, "workers left behind", len(m.workers), 0) })

	wantLines(t, doctor("wrong.SECRET", anyPort).stdout, `problem +lotus .*refuses our token.*`)
	wantLines(t, doctor(readOnlyToken, anyPort).stdout, `problem +lotus .*lacks the admin permission.*`)
	wantLines(t, doctor(operatorToken, anyPort+fmt.Sprintf("advertise = %q", m.address)).stdout, `problem +lotus +the miner cannot reach .*`)
	wantLines(t, doctor(operatorToken, anyPort+fmt.Sprintf("stores = [%q]", t.TempDir())).stdout, `problem +lotus .*sectorstore.json.*`)

	port := serveLotus(t, m, t.TempDir(), "").awaitLog(t, `Lotus worker listens on (\S+),`)[1]
	wantEqual(t, "exit status beside a daemon", doctor(operatorToken, fmt.Sprintf("listen = %q", port)).exitCode, 0)
}

func TestLotusOnTheDashboard(t *testing.T) {
	needBrowser(t)
	m := startMiner(t)
	d := serveLotus(t, m, t.TempDir(), "")
	d.awaitRegistered(t, "winning_post", 1)
	b := openPage(t, "http://"+d.httpAddress(t)+"/")
	b.await(t, `document.querySelector("#state").innerText == "Serving"`)
	wantLines(t, b.text(t, "#lotus"), `sealing\s+registered\s+miner .*`, `0 sealing calls unanswered, 0 sectors skipped`)
	m.stop()
	b.await(t, `document.querySelector("#state").innerText.includes("Lotus sealing is not registered")`)
}
