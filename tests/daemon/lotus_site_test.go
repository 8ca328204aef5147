// A whole site on one daemon: two Lotus miners and a gRPC caller.

package daemon

import (
	"fmt"
	"net/http"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/filecoin-project/lotus/storage/sealer/sealtasks"
)

func sealedFor(t *testing.T, m *table) *request {
	path := filepath.Join(t.TempDir(), "request.json")
	succeed(t, oracle(t, "seal", "--registered-proof", sealInteractive, "--miner-id", m.id.String(), "-o", path))
	return readRequest(t, path)
}

func (m *miner) restart(t *testing.T) {
	m.stop()
	m.start(t)
}

func TestLotusPauseWithdrawsOnlySealingAndFailsNoCall(t *testing.T) {
	north, south := twoTables(t)
	north.more = "give_up_after = 0"
	d := serveSite(t, t.TempDir(), north, south)
	sealer := north.awaitWorker(t, sealtasks.TTCommit2)
	south.awaitWorker(t, sealtasks.TTCommit2)

	succeed(t, d.tool(t, "pause"))
	for _, m := range []*table{north, south} {
		m.awaitWorker(t, sealtasks.TTCommit2).awaitSession(t, "the daemon is paused")
		m.awaitWorker(t, sealtasks.TTGenerateWindowPoSt).awaitSession(t, "")
		d.awaitRole(t, m, "sealing", 0)
		d.awaitRole(t, m, "window_post", 1)
	}
	tasks, err := sealer.TaskTypes(patient(t))
	check(t, err)
	wantEqual(t, "sealing tasks offered", len(tasks), 0)
	d.wantPage(t, "/readyz", http.StatusOK)
	// The miner may send one more before it notices. It fails for its own fault, not for the pause.
	wantError(t, north.awaitReturn(t, north.commit2(t, sectorOf(&request{}), []byte("{"))).err, "malformed JSON")

	succeed(t, d.tool(t, "resume"))
	sealer.awaitSession(t, "")
	d.awaitRole(t, south, "sealing", 1)
}

func TestLotusACallThatTheOperatorCancelsIsReturnedAsFailed(t *testing.T) {
	north, south := twoTables(t)
	d, r := serveSite(t, t.TempDir(), north, south), sample(t, "porep-2k", "")
	id := north.commit2(t, sectorOf(r), c1Of(t, r))
	d.awaitLoad(t, 1)
	wantText(t, succeed(t, d.tool(t, "jobs")), "lotus", "1000", fmt.Sprint(r.SectorNumber))
	succeed(t, d.tool(t, "cancel", fmt.Sprintf("lotus-1000-%d-%.8s", r.SectorNumber, id.ID)))
	wantError(t, north.awaitReturn(t, id).err, "operator cancelled")
}

func TestTwoMinersAndACallerThroughRestartsAPauseAndAReload(t *testing.T) {
	skipIfShort(t)
	north, south := twoTables(t)
	miners, stores := []*table{north, south}, map[*table]*lotusStore{}
	for _, m := range miners {
		stores[m] = newStoreOf(t, m.id, "window", window, 2, 0)
		m.attach(stores[m], stores[m].serveUpstreams)
	}
	northSeal, southSeal := sealedFor(t, north), sealedFor(t, south)
	callersSeal := curioPoRep(sealed(t, "seal", sealInteractive))
	callersPoSt := curioWinningPoSt(challenged(t, "winning", winning, 1)[0])

	state, address := t.TempDir(), tempSocket(t)
	config := func(tables ...*table) string { return "daemon.shutdown_grace = 0\n" + siteConfig(state, tables...) }
	d := start(t, serveCommand(t, address, config(north, south)))
	caller := dial(t, address)
	everyoneGetsAPoSt := func(when string) {
		t.Log(when)
		proving := caller.startProving(patient(t), callersPoSt)
		for _, m := range miners {
			m.wantWindowProof(t, stores[m])
		}
		wantProof(t, callersPoSt, proving.result(t))
	}

	// North takes no result until the end, so its call lives through all that follows.
	releaseNorth := north.holdReturns()
	northCall := north.commit2(t, sectorOf(northSeal), c1Of(t, northSeal))
	interrupted := caller.startProving(patient(t), callersSeal)
	d.awaitLoad(t, 2)
	check(t, d.cmd.Process.Signal(syscall.SIGTERM))
	wantFailure(t, interrupted.result(t), "try again: ")
	wantEqual(t, "exit status", d.awaitExit(t), 0)
	north.forgetWorkers()
	south.forgetWorkers()
	d = start(t, serveCommand(t, address, config(north, south)))
	d.awaitLoad(t, 1)

	caller = dial(t, address)
	caller.startProving(patient(t), callersSeal)
	d.awaitLoad(t, 2)
	check(t, caller.conn.Close())
	d.awaitMetric(t, `grotto_jobs_cancelled_total{proof_kind="porep_c2"}`, 1)
	caller = dial(t, address)
	north.restart(t)
	south.restart(t)
	everyoneGetsAPoSt("after the daemon, the caller and both miners have restarted")

	southSealer := south.awaitWorker(t, sealtasks.TTCommit2)
	succeed(t, d.tool(t, "pause"))
	southSealer.awaitSession(t, "paused")
	wantText(t, fmt.Sprint(caller.startProving(patient(t), callersSeal).wait()), "paused")
	southCall := south.commit2(t, sectorOf(southSeal), c1Of(t, southSeal))
	everyoneGetsAPoSt("during the pause")
	succeed(t, d.tool(t, "resume"))
	southSealer.awaitSession(t, "")

	callersJob := caller.submit(t, callersSeal).JobId
	south.forgetWorkers()
	overwrite(t, south.apiInfoFile, south.apiInfo(south.token(minersToken)))
	d.reload(t, config(south, north))
	south.change(func() { south.revoked = south.token(operatorToken) })
	everyoneGetsAPoSt("after a reload that reorders the tables and replaces a token")

	releaseNorth()
	succeed(t, verify(t, north.wantReturnedProof(t, northCall, northSeal)...))
	succeed(t, verify(t, south.wantReturnedProof(t, southCall, southSeal)...))
	wantProof(t, callersSeal, caller.await(t, callersJob))
	for _, m := range miners {
		d.awaitMetric(t, fmt.Sprintf(`grotto_lotus_unanswered_calls{miner_name=%q}`, m.name), 0)
		wantEqual(t, "results that "+m.name+" got", m.returnCount(), 1)
	}
	wantNoToken(t, d.log(t))
}
