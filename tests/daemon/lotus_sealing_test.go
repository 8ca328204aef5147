// Commit2 and ProveReplicaUpdate2 for Lotus: every call gets a CallID, and every CallID an answer.

package daemon

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	commcid "github.com/filecoin-project/go-fil-commcid"
	"github.com/filecoin-project/go-state-types/abi"
	"github.com/filecoin-project/lotus/storage/sealer/sealtasks"
	"github.com/filecoin-project/lotus/storage/sealer/storiface"
	"github.com/ipfs/go-cid"
	"google.golang.org/grpc/codes"
)

func skipIfShort(t *testing.T) {
	if testing.Short() {
		t.Skip("it makes a sealing proof, so only ./dev test --full runs it")
	}
}

func sectorOf(r *request) storiface.SectorRef {
	return storiface.SectorRef{
		ID:        abi.SectorID{Miner: abi.ActorID(r.MinerId), Number: abi.SectorNumber(r.SectorNumber)},
		ProofType: abi.RegisteredSealProof_StackedDrg2KiBV1_1,
	}
}

func c1Of(t *testing.T, r *request) []byte {
	return decode[struct{ Phase1Out []byte }](t, string(r.VanillaProof)).Phase1Out
}

func (m *miner) commit2(t *testing.T, sector storiface.SectorRef, c1 []byte) storiface.CallID {
	t.Helper()
	id, err := m.awaitWorker(t, sealtasks.TTCommit2).SealCommit2(patient(t), sector, c1)
	check(t, err)
	wantEqual(t, "the CallID's sector", id.Sector, sector.ID)
	return id
}

func replicaCID(t *testing.T, commitment []byte) cid.Cid {
	id, err := commcid.ReplicaCommitmentV1ToCID(commitment)
	check(t, err)
	return id
}

func (m *miner) wantReturnedProof(t *testing.T, id storiface.CallID, r *request) []string {
	t.Helper()
	result := m.awaitReturn(t, id)
	if result.err != nil {
		t.Fatal(result.err)
	}
	return verifyArgs(t, r, result.proof)
}

func (d *daemon) awaitUnanswered(t *testing.T, calls float64) {
	t.Helper()
	eventually(t, "the count of unanswered calls is right", func() bool {
		return d.metric(t, "grotto_lotus_unanswered_calls") == calls
	})
}

func TestLotusCommit2OutlivesAKillInMidProof(t *testing.T) {
	skipIfShort(t)
	m, state, r := startMiner(t), t.TempDir(), sealed(t, "seal", sealInteractive)
	d := serveLotus(t, m, state, "")
	id := m.commit2(t, sectorOf(r), c1Of(t, r))
	d.awaitLog(t, `lotus-1000-\S+: load-key took`)
	d.kill(t)
	m.change(func() { wantEqual(t, "returns before the kill", len(m.returns), 0) })

	d = serveLotus(t, m, state, "")
	succeed(t, verify(t, m.wantReturnedProof(t, id, r)...))
	d.awaitUnanswered(t, 0)
	wantEqual(t, "in the metrics", d.metric(t, `cuzk_proofs_completed{proof_kind="porep_c2"}`), 1)
}

func TestLotusUpdateOutlivesAMissingKeyAndAMinerRestart(t *testing.T) {
	skipIfShort(t)
	m, r := startMiner(t), sealed(t, "update", update)
	keys, addTheRest := keysBut(t, "empty-sector-update")
	d := serveLotusFrom(t, m, keys)
	data, err := commcid.DataCommitmentV1ToCID(r.CommDNew)
	check(t, err)
	id, err := m.awaitWorker(t, sealtasks.TTCommit2).ProveReplicaUpdate2(
		patient(t), sectorOf(r), replicaCID(t, r.CommROld), replicaCID(t, r.CommRNew), data, r.VanillaProofs)
	check(t, err)

	d.awaitLog(t, `is tried again in .* the miner is not told: .*missing`)
	m.stop()
	addTheRest()
	d.awaitLog(t, `cannot be returned yet`)
	m.start(t)
	succeed(t, verify(t, m.wantReturnedProof(t, id, r)...))
}

func TestLotusCommit2OfA32GiBSector(t *testing.T) {
	keys := os.Getenv("GROTTO_32G_KEYS")
	if keys == "" {
		t.Skip("it needs a GPU, and a folder with a porep-32g key in GROTTO_32G_KEYS")
	}
	m, r := startMiner(t), sample(t, "porep-32g", "")
	m.change(func() { m.sectorSize = 32 << 30 })
	config := tempFile(t, "grotto.toml", lotusConfig(t.TempDir(), ""))
	d := workFor(t, m, command(t, grotto, "serve", "--dev-params", "--params-dir", keys, "--listen", "127.0.0.1:0", "--config", config))
	d.preload(t, "porep-32g")
	sector := sectorOf(r)
	sector.ProofType = abi.RegisteredSealProof_StackedDrg32GiBV1_1

	upstream := verify(t, m.wantReturnedProof(t, m.commit2(t, sector, c1Of(t, r)), r)...)
	upstream.Env = append(upstream.Env, "FIL_PROOFS_PARAMETER_CACHE="+keys)
	succeed(t, upstream)
	t.Log(d.awaitLog(t, `GPU \d.*`)[0], "\n", d.awaitLog(t, `.*lotus-1000.* was proved after.*`)[0])
}

func TestLotusBadSealingCallsGetACallIDAndThenAnError(t *testing.T) {
	m, r := startMiner(t), sample(t, "porep-2k", "")
	d := serveLotus(t, m, t.TempDir(), "")
	other := sectorOf(r)
	other.ID.Number++
	for cause, id := range map[string]storiface.CallID{
		"malformed JSON":      m.commit2(t, sectorOf(r), []byte("{")),
		"replica id":          m.commit2(t, other, c1Of(t, r)),
		"the limit is 100.0 ": m.commit2(t, sectorOf(r), make([]byte, 80<<20)),
	} {
		result := m.awaitReturn(t, id)
		wantError(t, result.err, "invalid input", cause)
		wantEqual(t, "proof bytes", len(result.proof), 0)
	}
	d.awaitUnanswered(t, 0)
}

// workWithFullSealingQueue has most of smallBudget's share taken by a call that stops arriving.
// No file may be as large as that call, so its room is reserved in memory.
func workWithFullSealingQueue(t *testing.T, m *miner, state string) (d *daemon, address string) {
	serve := serveCommand(t, "127.0.0.1:0", smallBudget+lotusConfig(state, ""))
	d = workFor(t, m, command(t, "prlimit", append([]string{fmt.Sprint("--fsize=", 64*mebibyte)}, serve.Args...)...))
	d.awaitRegistered(t, "winning_post", 1)
	address = d.awaitLog(t, `Lotus worker listens on (\S+),`)[1]

	before := d.metric(t, "grotto_host_reserved_bytes")
	crowd(t, address, 1, fmt.Sprintf("POST /sealing/rpc/v0 HTTP/1.1\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n", minersToken, 90*mebibyte))
	eventually(t, "the queue is full", func() bool { return d.metric(t, "grotto_host_reserved_bytes") > before+70*mebibyte })
	return d, address
}

func TestRequestThatMeetsAFullSealingQueueIsRefusedAndAPoStIsNot(t *testing.T) {
	d, _ := workWithFullSealingQueue(t, startMiner(t), t.TempDir())
	porep := junkPoRep(8 * mebibyte)
	porep.RequestId = "crowded out"
	wantCode(t, d.startProving(patient(t), porep).wait(), codes.ResourceExhausted, "the queue is full")
	wantEqual(t, "refusals", d.metric(t, `grotto_jobs_refused_total{proof_kind="porep_c2"}`), 1)
	d.awaitLog(t, `request "crowded out" was refused`)
	wantFailure(t, d.prove(t, junkPoSt(3*mebibyte/2)), "invalid input: ")
}

func TestLotusCommit2ThatMeetsAFullQueueGoesIntoTheJournal(t *testing.T) {
	m, state := startMiner(t), t.TempDir()
	d, address := workWithFullSealingQueue(t, m, state)
	// The sealing keys do not fit this budget, so the role is not registered, but it takes calls.
	w, err := dialWorker("http://"+address+"/sealing/rpc/v0", minersToken)
	check(t, err)

	id, err := w.SealCommit2(patient(t), storiface.SectorRef{}, make([]byte, 8*mebibyte))
	check(t, err)
	d.awaitLog(t, `is tried again in .*the queue is full`)
	m.change(func() { wantEqual(t, "failures that the miner heard of", len(m.returns), 0) })
	d.kill(t)

	serveLotus(t, m, state, "")
	wantError(t, m.awaitReturn(t, id).err, "malformed JSON")
}

func TestLotusCommit2WaitsWhileTheDaemonStartsAndTheMinerIsAway(t *testing.T) {
	m := startMiner(t)
	m.stop()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer listener.Close()
	w, err := dialWorker(fmt.Sprintf("http://%s/sealing/rpc/v0", listener.Addr()), minersToken)
	check(t, err)
	var id storiface.CallID
	called := make(chan error, 1)
	go func() {
		var err error
		id, err = w.SealCommit2(patient(t), storiface.SectorRef{}, make([]byte, 1<<20))
		called <- err
	}()

	config := fmt.Sprintf("daemon.state_dir = %q\n[lotus]\nlisten = %q", t.TempDir(), listener.Addr())
	workFor(t, m, activated(t, serveCommand(t, "127.0.0.1:0", config), listener)).awaitLog(t, `not registered: the miner at`)
	m.start(t)
	check(t, <-called)
	wantError(t, m.awaitReturn(t, id).err, "malformed JSON")
}

func TestLotusResultsWaitInTheJournalUntilTheMinerTakesThem(t *testing.T) {
	m, state := startMiner(t), t.TempDir()
	m.onReturn = func() error { return errors.New("its datastore is busy") }
	d := serveLotus(t, m, state, "")
	id := m.commit2(t, storiface.SectorRef{}, nil)
	d.awaitLog(t, `cannot be returned yet.*datastore is busy`)
	wantText(t, fail(t, withEnv(serveCommand(t, "127.0.0.1:0", lotusConfig(state, "")), m.apiInfo(operatorToken))).stderr, "another daemon is using it")
	d.kill(t)

	m.change(func() { m.onReturn = nil; clear(m.workers) })
	d = serveLotus(t, m, state, "")
	wantError(t, m.awaitReturn(t, id).err, "invalid input")

	m.change(func() { m.onReturn = func() error { return errors.New("result for call already reported") } })
	m.commit2(t, storiface.SectorRef{}, nil)
	d.awaitUnanswered(t, 0)
}

func TestLotusSigtermDisablesTheWorkerAndKeepsUnfinishedCalls(t *testing.T) {
	m, state, r := startMiner(t), t.TempDir(), sample(t, "porep-2k", "")
	d := workFor(t, m, serveCommand(t, "127.0.0.1:0", "daemon.shutdown_grace = '2s'\n"+lotusConfig(state, "")))
	m.commit2(t, sectorOf(r), c1Of(t, r))
	d.awaitStart(t)
	check(t, d.cmd.Process.Signal(syscall.SIGTERM))
	w := m.awaitWorker(t, sealtasks.TTCommit2)
	var err error
	eventually(t, "Session fails", func() bool { _, err = w.Session(patient(t)); return err != nil })
	wantError(t, err, "shutting down")
	m.commit2(t, sectorOf(r), c1Of(t, r))

	wantEqual(t, "exit status", d.awaitExit(t), 0)
	wantText(t, d.log(t), "still waits for 2 sealing call(s)")
	m.change(func() { wantEqual(t, "failures that the miner heard of", len(m.returns), 0) })
	serveLotus(t, m, state, "").awaitUnanswered(t, 2)
}

func TestLotusAFullDiskOrADamagedJournalIsReported(t *testing.T) {
	m, state := startMiner(t), t.TempDir()
	serve := serveCommand(t, "127.0.0.1:0", lotusConfig(state, ""))
	limited := command(t, "sh", append([]string{"-c", `trap "" XFSZ; ulimit -f 200; exec "$@"`, "sh"}, serve.Args...)...)
	d := workFor(t, m, limited)
	wantError(t, m.awaitReturn(t, m.commit2(t, storiface.SectorRef{}, make([]byte, 1<<20))).err, "malformed JSON")
	wantText(t, d.log(t), "the journal cannot be written, so it is proved from memory", "lotus.sqlite")
	d.kill(t)

	check(t, os.WriteFile(filepath.Join(state, "lotus.sqlite"), []byte("this is what a failing disk left"), 0o600))
	os.Remove(filepath.Join(state, "lotus.sqlite-journal"))
	wantText(t, fail(t, withEnv(serve, m.apiInfo(operatorToken))).stderr, "lotus.sqlite: the journal is damaged")
}
