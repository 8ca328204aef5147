// One daemon works for several miners, and none of them affects another.

package daemon

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/filecoin-project/go-state-types/abi"
	"github.com/filecoin-project/lotus/storage/sealer/sealtasks"
	"github.com/filecoin-project/lotus/storage/sealer/storiface"
	guuid "github.com/google/uuid"
)

// table is a miner with its [[lotus]] table.
type table struct {
	*miner
	name, listen, apiInfoFile, roles, more string
}

func newTable(t *testing.T, name string, id abi.ActorID) *table {
	m := startMinerWithID(t, id)
	return &table{
		miner: m, name: name, listen: "127.0.0.1:0", roles: `["sealing", "window_post"]`,
		apiInfoFile: tempFile(t, "api-info", m.apiInfo(m.token(operatorToken))),
	}
}

func twoTables(t *testing.T) (north, south *table) {
	return newTable(t, "north", minerID), newTable(t, "south", minerID+1)
}

func siteConfig(stateDir string, tables ...*table) string {
	config := fmt.Sprintf("%sdaemon.state_dir = %q\n", withStatusPages, stateDir)
	for _, m := range tables {
		config += fmt.Sprintf("[[lotus]]\nname = %q\nlisten = %q\napi_info_file = %q\nroles = %s\n%s\n",
			m.name, m.listen, m.apiInfoFile, m.roles, m.more)
	}
	return config
}

// serveSite starts a daemon, which must never log a token.
func serveSite(t *testing.T, stateDir string, tables ...*table) *daemon {
	t.Helper()
	for _, m := range tables {
		m.forgetWorkers()
	}
	d := serve(t, siteConfig(stateDir, tables...))
	t.Cleanup(func() { wantNoToken(t, d.log(t)) })
	return d
}

func skipSlowCaseIfShort(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes several seconds, so only ./dev test --full runs it")
	}
}

func (m *miner) forgetWorkers() { m.change(func() { clear(m.workers) }) }

func (m *miner) returnCount() (count int) {
	m.change(func() { count = len(m.returns) })
	return count
}

// holdReturns has the miner refuse results, so that they stay in the journal.
func (m *miner) holdReturns() (release func()) {
	m.change(func() { m.onReturn = func() error { return errors.New("its datastore is busy") } })
	return func() { m.change(func() { m.onReturn = nil }) }
}

// junkCommit2 is a sealing call that is soon returned as failed.
func (m *miner) junkCommit2(t *testing.T) storiface.CallID {
	t.Helper()
	return m.commit2(t, storiface.SectorRef{ID: abi.SectorID{Miner: m.id, Number: 7}}, nil)
}

func (m *miner) wantJunkReturned(t *testing.T, id storiface.CallID) {
	t.Helper()
	wantError(t, m.awaitReturn(t, id).err, "invalid input")
}

func (d *daemon) awaitMetric(t *testing.T, series string, want float64) {
	t.Helper()
	eventually(t, fmt.Sprint(series, " is ", want), func() bool { return d.metric(t, series) == want })
}

func (d *daemon) awaitRole(t *testing.T, m *table, role string, want float64) {
	t.Helper()
	d.awaitMetric(t, fmt.Sprintf(`grotto_lotus_registered{miner_name=%q,role=%q}`, m.name, role), want)
}

func (d *daemon) portOf(t *testing.T, m *table) string {
	return d.awaitLog(t, fmt.Sprintf(`Lotus worker for %q listens on (\S+),`, m.name))[1]
}

func TestLotusMinersAreToldApartAndKeptApart(t *testing.T) {
	north, south := twoTables(t)
	d := serveSite(t, t.TempDir(), north, south)
	for _, pair := range [][2]*table{{north, south}, {south, north}} {
		owner, other := pair[0], pair[1]
		for _, task := range []sealtasks.TaskType{sealtasks.TTCommit2, sealtasks.TTGenerateWindowPoSt} {
			stranger, err := dialWorker(owner.awaitWorker(t, task).url, other.token(minersToken))
			check(t, err)
			_, err = stranger.Session(patient(t))
			wantError(t, err, "401")
		}
		d.awaitRole(t, owner, "window_post", 1)
	}

	south.holdReturns()
	south.junkCommit2(t)
	d.awaitMetric(t, `grotto_lotus_unanswered_calls{miner_name="south"}`, 1)
	wantEqual(t, "north's calls", d.metric(t, `grotto_lotus_unanswered_calls{miner_name="north"}`), 0)
	wantLines(t, succeed(t, d.tool(t, "status")),
		`Lotus for "north":`, `  sealing: registered: miner "[ft]01000".*`, `  unanswered sealing calls: 0`,
		`Lotus for "south":`, `  sealing: registered: miner "[ft]01001".*`, `  unanswered sealing calls: 1`)
	type entry struct {
		Name       string
		Actor      int
		Unanswered int `json:"unanswered_calls"`
	}
	_, page := d.get(t, "/status")
	miners := decode[struct{ Lotus struct{ Miners []entry } }](t, page).Lotus.Miners
	wantEqual(t, "in /status", fmt.Sprint(miners), "[{north 1000 0} {south 1001 1}]")

	south.stop()
	d.awaitRole(t, south, "window_post", 0)
	d.wantPage(t, "/readyz", http.StatusOK, `Lotus window_post for "south" is not registered`)
	north.wantJunkReturned(t, north.junkCommit2(t))
	north.stop()
	d.awaitRole(t, north, "sealing", 0)
	d.wantPage(t, "/readyz", http.StatusServiceUnavailable, `for "north" is not`, `for "south" is not`)
}

func TestLotusMinersThatAreMisconfiguredAffectNoOtherAndJoinOnceMended(t *testing.T) {
	sound, noToken := twoTables(t)
	noPort, large, twin := newTable(t, "no port", 1002), newTable(t, "large", 1003), newTable(t, "twin", minerID)
	apiInfo := readFile(t, noToken.apiInfoFile)
	overwrite(t, noToken.apiInfoFile, "SECRET")
	squatter, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer squatter.Close()
	noPort.listen = squatter.Addr().String()
	large.change(func() { large.sectorSize = 32 << 30 })

	d := serveSite(t, t.TempDir(), noToken, noPort, large, sound, twin)
	d.awaitLog(t, `sealing for "large": not registered: porep-32g is not ready`)
	d.awaitLog(t, `sealing for "twin": not registered: the table "north" has this role for the same miner`)
	d.awaitRole(t, sound, "window_post", 1)
	sound.wantJunkReturned(t, sound.junkCommit2(t))
	d.wantPage(t, "/readyz", http.StatusOK, `for "south" is not registered: lotus.api_info_file`, `for "no port" is not registered: lotus.listen`)
	wantEqual(t, "times that each fault is logged", strings.Count(d.log(t), "cannot be set up"), 2)

	overwrite(t, noToken.apiInfoFile, apiInfo)
	squatter.Close()
	for _, m := range []*table{noToken, noPort} {
		m.wantJunkReturned(t, m.junkCommit2(t))
	}
}

func TestLotusMinersOfTwoSectorSizesEachGetTheirPoSt(t *testing.T) {
	skipSlowCaseIfShort(t)
	keys, _ := keysBut(t, "no such part")
	succeed(t, command(t, grotto, "params", "generate", "wpost-8m", "--cpu", "--params-dir", keys))
	small, large := twoTables(t)
	large.change(func() { large.sectorSize = 8 << 20 })
	cmd := serveCommand(t, "127.0.0.1:0", siteConfig(t.TempDir(), small, large))
	cmd.Args[5] = keys
	start(t, cmd)

	for m, proofType := range map[*table]string{small: window, large: "11"} {
		s := newStoreOf(t, m.id, "window", proofType, 1, 0)
		m.attach(s, s.serveUpstreams)
		result, err := m.windowPoSt(t, s)
		check(t, err)
		upstream := verify(t, verifyArgs(t, s.request, result.PoStProofs.ProofBytes)...)
		succeed(t, withEnv(upstream, "FIL_PROOFS_PARAMETER_CACHE="+keys))
	}
}

func TestLotusAHungStoreOrMinerHoldsUpNoOther(t *testing.T) {
	skipSlowCaseIfShort(t)
	north, south := twoTables(t)
	stuck, sound := newStoreOf(t, north.id, "window", window, 1, 0), newStoreOf(t, south.id, "window", window, 1, 0)
	asked := make(chan struct{}, 100)
	north.attach(stuck, func(w http.ResponseWriter, r *http.Request, call vanillaCall) {
		asked <- struct{}{}
		hanging(w, r, call)
	})
	south.attach(sound, sound.serveUpstreams)
	serveSite(t, t.TempDir(), north, south)
	w := north.awaitWorker(t, sealtasks.TTGenerateWindowPoSt)
	go w.GenerateWindowPoSt(patient(t), abi.RegisteredPoStProof_StackedDrgWindow2KiBV1_1, north.id, stuck.sectors, 0, stuck.request.Randomness)
	<-asked

	// While its lock is held, the miner answers no call.
	north.change(func() {
		south.wantWindowProof(t, sound)
		south.wantJunkReturned(t, south.junkCommit2(t))
	})
}

// cramped is a daemon with smallBudget's queue, whose files are too small for a large call.
type cramped struct{ *daemon }

func serveCramped(t *testing.T, tables ...*table) cramped {
	serve := serveCommand(t, "127.0.0.1:0", smallBudget+siteConfig(t.TempDir(), tables...))
	return cramped{start(t, command(t, "prlimit", append([]string{fmt.Sprint("--fsize=", 64*mebibyte)}, serve.Args...)...))}
}

// stall begins calls that stop arriving, and returns when one of them has its room in the queue.
func (d cramped) stall(t *testing.T, m *table, path string, calls, mebibytes int) (leave func()) {
	before := d.metric(t, "grotto_host_reserved_bytes")
	leave = crowd(t, d.portOf(t, m), calls, fmt.Sprintf("POST /%s/rpc/v0 HTTP/1.1\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n",
		path, m.token(minersToken), mebibytes*mebibyte))
	eventually(t, "a call has its room", func() bool {
		return d.metric(t, "grotto_host_reserved_bytes") >= before+float64(mebibytes*mebibyte)
	})
	return leave
}

// The sealing keys do not fit the budget, so that role is not registered, but it takes calls.
func (d cramped) junkCommit2(t *testing.T, m *table) storiface.CallID {
	w, err := dialWorker("http://"+d.portOf(t, m)+"/sealing/rpc/v0", m.token(minersToken))
	check(t, err)
	id, err := w.SealCommit2(patient(t), storiface.SectorRef{ID: abi.SectorID{Miner: m.id}}, make([]byte, 2*mebibyte))
	check(t, err)
	return id
}

func TestLotusASlowMinerHoldsOnlyItsShareOfTheQueue(t *testing.T) {
	north, south := twoTables(t)
	d := serveCramped(t, north, south)
	d.awaitRole(t, north, "window_post", 1)
	before := d.metric(t, "grotto_host_reserved_bytes")
	d.stall(t, north, "window_post", 8, 2) // Each needs 4 MiB, of the lane's 32.
	d.awaitMetric(t, "grotto_host_reserved_bytes", before+16*mebibyte)
	d.stall(t, south, "window_post", 1, 6)
	d.awaitMetric(t, "grotto_host_reserved_bytes", before+28*mebibyte)
}

func TestLotusMinersTakeTurnsAtAFullSealingQueue(t *testing.T) {
	north, south := twoTables(t)
	north.more = "max_sealing_calls = 8"
	d := serveCramped(t, north, south)
	leave := d.stall(t, north, "sealing", 1, 90)
	var backlog []storiface.CallID
	for range 8 {
		backlog = append(backlog, d.junkCommit2(t, north))
	}
	d.awaitLog(t, `lotus-1000\S+ is tried again in .*the queue is full`)
	late := d.junkCommit2(t, south)
	leave()

	for _, id := range backlog {
		north.wantJunkReturned(t, id)
	}
	south.wantJunkReturned(t, late)
	job := d.awaitLog(t, `job (\d+) "lotus-1001-`)[1]
	wantEqual(t, "job "+job+" is among the first", slices.Contains([]string{"2", "3"}, job), true)
}

func storedCall(sector abi.SectorNumber, id string) storiface.CallID {
	return storiface.CallID{Sector: abi.SectorID{Miner: minerID, Number: sector}, ID: guuid.MustParse(id)}
}

func TestLotusAVersion1JournalGoesBackToItsOwnMiner(t *testing.T) {
	north, south := twoTables(t)
	state := t.TempDir()
	overwrite(t, filepath.Join(state, "lotus.sqlite"), readFile(t, "../frontends/lotus-v1.sqlite"))
	d := serveSite(t, state, south)
	south.wantJunkReturned(t, south.junkCommit2(t))
	wantEqual(t, "unclaimed calls", d.metric(t, "grotto_lotus_unanswered_calls"), 3)
	wantText(t, succeed(t, d.tool(t, "status")), "miners that are not connected: 3")
	d.kill(t)

	d = serveSite(t, state, south, north)
	wantError(t, north.awaitReturn(t, storedCall(9, "6f1c2a9e-3b7d-4c58-9a10-2e4f6b8d0c11")).err, "invalid input")
	wantEqual(t, "the proof", string(north.awaitReturn(t, storedCall(1<<64-1, "0d9e8c7b-6a54-4321-8fed-cba987654322")).proof), strings.Repeat("\x07", 192))
	wantError(t, north.awaitReturn(t, storedCall(11, "a1b2c3d4-e5f6-4789-b012-3456789abc33")).err, "why")
	wantEqual(t, "results that the other miner got", south.returnCount(), 1)
}

// An older Grotto journalled a call with an unreadable sector as miner 0's, as this one's are.
func TestLotusACallOfNoKnownMinerGoesToTheOnlyOne(t *testing.T) {
	nobody, only, state := newTable(t, "nobody", 0), newTable(t, "only", minerID), t.TempDir()
	d := serveSite(t, state, nobody)
	nobody.holdReturns()
	id := nobody.junkCommit2(t)
	d.kill(t)
	serveSite(t, state, only)
	only.wantJunkReturned(t, id)
}

func TestLotusAResultGoesToWhoeverSentTheCall(t *testing.T) {
	north, south := twoTables(t)
	state := t.TempDir()
	d := serveSite(t, state, north, south)
	release := south.holdReturns()
	id := south.commit2(t, storiface.SectorRef{ID: abi.SectorID{Miner: north.id}}, nil)
	d.awaitLog(t, `cannot be returned yet`)
	d.kill(t)

	// The names are swapped as well as the order.
	north.name, south.name = south.name, north.name
	serveSite(t, state, south, north)
	north.wantJunkReturned(t, north.junkCommit2(t))
	release()
	south.wantJunkReturned(t, id)
	wantEqual(t, "results that the other miner got", north.returnCount(), 1)
}

func TestLotusAResultIsKeptFromAnotherMinerAtTheSameAddress(t *testing.T) {
	skipSlowCaseIfShort(t)
	m := startMiner(t)
	d := serveLotus(t, m, t.TempDir(), "")
	release := m.holdReturns()
	id := m.junkCommit2(t)
	d.awaitLog(t, `cannot be returned yet`)
	m.stop()

	// It has the first one's tokens, as a miner made from a copy of its folder would.
	other := &miner{id: minerID + 1, address: m.address, sectorSize: m.sectorSize, returns: map[storiface.CallID]returned{}}
	other.start(t)
	defer other.stop()
	other.wantJunkReturned(t, other.junkCommit2(t))
	asked := locked(other, &other.timesAskedWho)
	eventually(t, "the result is tried again", func() bool { return locked(other, &other.timesAskedWho) > asked })
	wantEqual(t, "results that it got", other.returnCount(), 1)
	other.stop()

	release()
	m.start(t)
	m.wantJunkReturned(t, id)
}

func TestLotusDoctorChecksEveryMiner(t *testing.T) {
	north, south := twoTables(t)
	lost, twin := newTable(t, "lost", 1002), newTable(t, "twin", minerID)
	check(t, os.Remove(lost.apiInfoFile))
	out := fail(t, command(t, grotto, "doctor", "wpost-2k", "--no-proofs", "--cpu", "--dev-params", "--params-dir", keyDir,
		"-c", tempFile(t, "grotto.toml", siteConfig("state", north, lost, south, twin))))
	wantNoToken(t, out.stdout+out.stderr)
	wantLines(t, out.stdout,
		`ok +lotus +"north": miner "[ft]01000" .*`, `ok +lotus +"north": the miner can reach .*`,
		`problem +lotus +"lost": lotus.api_info_file: .*`,
		`ok +lotus +"south": miner "[ft]01001" .*`, `ok +lotus +"south": the miner can reach .*`,
		`problem +lotus +"twin": an earlier table has the sealing role .*`)
}
