// grotto jobs, cancel, keys, pause and resume, as an operator types them.

package daemon

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/filecoin-project/lotus/storage/sealer/sealtasks"
	"google.golang.org/grpc/codes"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"

	pb "grotto/tests/daemon/cuzkpb"
)

type listedJob struct {
	Job, Caller, Miner, Sector, State, Stage, Cause string
	RequestID                                       string  `json:"request_id"`
	AgeSeconds                                      float64 `json:"age_seconds"`
}

func (d *daemon) listJobs(t *testing.T) []listedJob {
	t.Helper()
	return decode[struct{ Jobs []listedJob }](t, succeed(t, d.tool(t, "jobs", "--json"))).Jobs
}

func (d *daemon) wantProbe(t *testing.T, path string, code int, text string) {
	t.Helper()
	response, body := d.get(t, path)
	wantEqual(t, path, response.StatusCode, code)
	wantEqual(t, "the body of "+path, body, text)
}

// pretendFor is a pretend PoRep of another miner. Its sector's number names its steps.
func pretendFor(miner uint64, sector int) *request {
	r := pretendPoRep(sector, 1)
	r.MinerId = miner
	return r
}

func pretendPoSt(number int) *request {
	r := pretendPoRep(number, 1)
	r.ProofKind, r.RequestId = pb.ProofKind_WINDOW_POST_PARTITION, fmt.Sprint("post-", number)
	return r
}

func TestJobsListsWhoAskedForWhatAndHowFarItIs(t *testing.T) {
	d := servePretending(t, 1, "pipeline.max_gpu_queue_depth = 1")
	wantText(t, succeed(t, d.tool(t, "jobs")), "no jobs")
	wantStatus(t, d.prove(t, pretendPoSt(1)), pb.AwaitProofResponse_COMPLETED)
	d.order(t, "hold witness 2")
	for _, r := range []*request{pretendPoRep(2, 3), pretendPoRep(3, 1), pretendPoRep(4, 1)} {
		d.submit(t, r)
		d.awaitStart(t)
	}
	other := pretendFor(2000, 5)
	other.RequestId = "two\nlines \x1b[31m"
	d.submit(t, other)
	eventually(t, "all are decoded", func() bool { return !strings.Contains(succeed(t, d.tool(t, "jobs")), "decode") })

	table := succeed(t, d.tool(t, "jobs"))
	wantPrintable(t, "the table", table)
	wantLines(t, table,
		`JOB +KIND +CALLER +MINER +SECTOR +AGE +STATE +STAGE +REQUEST`,
		`2 +porep-c2 +127.0.0.1 +f01000 +2 +[\d.]+ \w+ +running +witness 0/3 +"seal-2"`,
		`3 +porep-c2 +127.0.0.1 +f01000 +3 .* queued +queue +"seal-3"`,
		`5 +porep-c2 +127.0.0.1 +f02000 +5 .* queued +queue +"two\\nlines \\x1b\[31m"`,
		`4 +porep-c2 .*`,
		`1 +window-post +127.0.0.1 +f01000 +- .* proved +took [\d.]+ \w+ +"post-1"`)

	got := d.listJobs(t)[2]
	wantEqual(t, "it has an age", got.AgeSeconds > 0, true)
	got.AgeSeconds = 0
	wantEqual(t, "in JSON", got, listedJob{
		Job: "5", Caller: "127.0.0.1", Miner: "f02000", Sector: "5", State: "queued", Stage: "queue", RequestID: other.RequestId,
	})
}

func TestCancelTakesANumberOrARequestIDAndSaysIfThereIsNoSuchJob(t *testing.T) {
	d := servePretending(t, 1, "", "hold witness")
	waiter := d.startProving(patient(t), pretendPoRep(1, 1))
	d.awaitStart(t)
	d.submit(t, pretendPoRep(2, 1))
	d.submit(t, pretendPoRep(2, 1))
	numbered := pretendPoRep(3, 1)
	numbered.RequestId = "1"
	d.submit(t, numbered)

	wantText(t, fail(t, d.tool(t, "cancel", "99")).stderr, `there is no job "99"`)
	wantText(t, fail(t, d.tool(t, "cancel", "1")).stderr, "one job's number and another's request id")
	wantEqual(t, "load", load(d.status(t)), 4)

	wantLines(t, succeed(t, d.tool(t, "cancel", "seal-2")), `Cancelled job 3 "seal-2", .*`, `Cancelled job 2 "seal-2", .*`)
	wantText(t, succeed(t, d.tool(t, "cancel", "4")), `Cancelled job 4 "1"`)
	wantEqual(t, "output", succeed(t, d.tool(t, "cancel", "1")), "Cancelled job 1 \"seal-1\", which was running.\n")
	wantStatus(t, waiter.result(t), pb.AwaitProofResponse_CANCELLED)
	wantText(t, fail(t, d.tool(t, "cancel", "1")).stderr, "job 1 has ended already: cancelled")
	wantEqual(t, "the cause", d.listJobs(t)[0].Cause, "an operator cancelled it")
	d.awaitLog(t, `"seal-1" was cancelled .*: an operator cancelled it`)
}

func TestCancelReturnsALotusCallToItsMiner(t *testing.T) {
	m, r := startMiner(t), slowJob(t, "")
	d := serveLotus(t, m, t.TempDir(), "")
	id := m.commit2(t, sectorOf(r), c1Of(t, r))
	d.awaitLoad(t, 1)
	job := d.listJobs(t)[0]
	wantText(t, job.Caller, "lotus")
	wantEqual(t, "miner and sector", job.Miner+" "+job.Sector, fmt.Sprintf("f0%d %d", minerID, r.SectorNumber))

	succeed(t, d.tool(t, "cancel", job.Job))
	wantError(t, m.awaitReturn(t, id).err, "operator cancelled it")
	d.awaitUnanswered(t, 0)
	wantEqual(t, "jobs, since it is not tried again", len(d.listJobs(t)), 1)
}

func TestCancelEndsTheRetriesOfALotusCall(t *testing.T) {
	m, r := startMiner(t), sample(t, "porep-2k", "")
	keys, _ := keysBut(t, "stacked-proof-of-replication")
	d := serveLotusFrom(t, m, keys)
	// The worker does not offer Commit2 without its key, but takes a call that was on its way.
	id, err := m.awaitWorker(t, sealtasks.TTProveReplicaUpdate2).SealCommit2(patient(t), sectorOf(r), c1Of(t, r))
	check(t, err)
	label := d.awaitLog(t, `(lotus-\S+) is tried again in .*missing`)[1]
	waiting := regexp.MustCompile(`\n- +porep-c2 +lotus +f01000 +\d+ .* queued +journal +"` + label + `"\n`)
	eventually(t, "it is listed", func() bool { return waiting.MatchString(succeed(t, d.tool(t, "jobs"))) })
	wantText(t, fail(t, d.tool(t, "cancel", "0")).stderr, `there is no job "0"`)

	wantText(t, succeed(t, d.tool(t, "cancel", label)), "Cancelled ", label)
	wantError(t, m.awaitReturn(t, id).err, "operator cancelled it")
	d.awaitUnanswered(t, 0)
	wantText(t, fail(t, d.tool(t, "cancel", label)).stderr, "has ended already")
}

func TestCancelTakesLotusCallsThatWaitAtAFullQueue(t *testing.T) {
	north, south := twoTables(t)
	north.more = "max_sealing_calls = 1"
	d := serveCramped(t, north, south)
	d.stall(t, north, "sealing", 1, 90)
	first, second := d.junkCommit2(t, north), d.junkCommit2(t, north)
	d.awaitLog(t, `is tried again in .*the queue is full`)
	listed := d.listJobs(t)
	wantEqual(t, "listed calls", len(listed), 2)

	// The second has not had its turn, and the first is trying for room.
	wantText(t, succeed(t, d.tool(t, "cancel", listed[1].RequestID)), "Cancelled the call ")
	wantError(t, north.awaitReturn(t, second).err, "operator cancelled it")
	wantEqual(t, "the call that is left", d.listJobs(t)[0].RequestID, listed[0].RequestID)
	succeed(t, d.tool(t, "cancel", listed[0].RequestID))
	wantError(t, north.awaitReturn(t, first).err, "operator cancelled it")
	wantEqual(t, "calls and jobs at the end", len(d.listJobs(t)), 0)
}

func TestKeysListsLoadsAndEvicts(t *testing.T) {
	d := serve(t, "")
	wantText(t, succeed(t, d.tool(t, "keys")), "No key is loaded")
	wantText(t, succeed(t, d.tool(t, "keys", "load", "wpost-2k")), "Loaded wpost-2k in ")
	wantText(t, succeed(t, d.tool(t, "keys", "load", "wpost-2k")), "wpost-2k was loaded already")
	for _, args := range [][]string{{"keys"}, {"keys", "list"}} {
		wantLines(t, succeed(t, d.tool(t, args...)),
			`KEY +CARD +FORM +MEMORY +HOST COPY +STATE`, `wpost-2k +the CPU +plain +[\d.]+ MiB +- +idle for .*`)
		list := decode[struct{ Keys []map[string]any }](t, succeed(t, d.tool(t, append(args, "--json")...)))
		wantEqual(t, "in JSON", list.Keys[0]["circuit_id"], "wpost-2k")
	}
	wantText(t, succeed(t, d.tool(t, "keys", "evict", "wpost-2k")), "Evicted wpost-2k, which freed ")
	wantEqual(t, "loaded keys", d.loadedKeys(t), "")
	wantText(t, succeed(t, d.tool(t, "keys", "evict", "wpost-2k")), "wpost-2k was not loaded")
	wantText(t, fail(t, d.tool(t, "keys", "load", "wpost-32g")).stderr, "missing")
	wantText(t, fail(t, d.tool(t, "keys", "load", "wpots-2k")).stderr, "wpots-2k")
}

func TestPauseFinishesAcceptedJobsTakesPoStsAndSaysSoEverywhere(t *testing.T) {
	const paused = "the daemon is paused: it takes PoSts, and no new sealing jobs\n"
	d := servePretending(t, 1, withStatusPages, "hold witness 1")
	accepted := d.startProving(patient(t), pretendPoRep(1, 2))
	d.awaitStart(t)
	wantText(t, succeed(t, d.tool(t, "pause")), "Paused the daemon.", paused, "still to be finished: 1")
	wantText(t, succeed(t, d.tool(t, "pause")), "had already been paused")

	wantCode(t, d.startProving(patient(t), pretendPoRep(2, 1)).wait(), codes.Unavailable, "try again: the daemon is paused")
	wantStatus(t, d.prove(t, pretendPoSt(3)), pb.AwaitProofResponse_COMPLETED)
	d.order(t, "release witness 1")
	wantStatus(t, accepted.result(t), pb.AwaitProofResponse_COMPLETED)

	d.awaitLog(t, `warning the daemon was paused from 127.0.0.1\n`)
	wantText(t, succeed(t, d.tool(t, "status")), "Readiness: ready\n", paused)
	wantText(t, d.status(t).Gpus[0].Name, "(sealing is paused)")
	_, page := d.get(t, "/status")
	wantEqual(t, "/status", decode[struct{ Paused bool }](t, page).Paused, true)
	d.wantProbe(t, "/healthz", http.StatusOK, "ok\n"+paused)
	d.wantProbe(t, "/readyz", http.StatusOK, "ok\n"+paused)
	d.wantProbe(t, "/readyz/sealing", http.StatusServiceUnavailable, paused)
	wantEqual(t, "gRPC's health", d.health(t, ""), healthpb.HealthCheckResponse_SERVING)
	wantEqual(t, "grotto_paused", d.metric(t, "grotto_paused"), 1)
	wantEqual(t, "refused", d.metric(t, `grotto_jobs_unproved_total{proof_kind="porep_c2",result="refused"}`), 1)
	wantEqual(t, "counted as a full queue", d.metric(t, `grotto_jobs_refused_total{proof_kind="porep_c2"}`), 0)

	wantEqual(t, "output", succeed(t, d.tool(t, "resume")), "Resumed the daemon.\n")
	wantStatus(t, d.prove(t, pretendPoRep(2, 1)), pb.AwaitProofResponse_COMPLETED)
	d.wantProbe(t, "/readyz/sealing", http.StatusOK, "ok\n")
	wantEqual(t, "grotto_paused", d.metric(t, "grotto_paused"), 0)
}

func TestPauseOneCardAndThenTheLast(t *testing.T) {
	d := servePretending(t, 2, withStatusPages)
	wantText(t, succeed(t, d.tool(t, "keys", "load", "porep-2k")), "Loaded")
	wantText(t, fail(t, d.tool(t, "pause", "--gpu", "2")).stderr, "there is no GPU 2: the daemon has 2")
	wantText(t, fail(t, d.tool(t, "pause", "--gpu", "")).stderr, "not a card's number")

	wantText(t, succeed(t, d.tool(t, "pause", "--gpu", "0")), "Paused GPU 0.")
	eventually(t, "its key is unloaded", func() bool { return !strings.Contains(succeed(t, d.tool(t, "keys")), "GPU 0") })
	wantStatus(t, d.prove(t, pretendPoRep(1, 8)), pb.AwaitProofResponse_COMPLETED)
	d.awaitLog(t, `"seal-1" was proved .* s on GPU 1 with`)
	d.wantProbe(t, "/readyz/sealing", http.StatusOK, "ok\nGPU 0 is paused: it gets only work that no other card can do\n")
	wantEqual(t, "paused", d.metric(t, `grotto_device_paused{device="0"}`), 1)
	wantEqual(t, "in service, so that no alert fires", d.metric(t, `grotto_device_in_service{device="0"}`), 1)

	wantText(t, succeed(t, d.tool(t, "pause", "--gpu", "1")), "the daemon is paused")
	wantCode(t, d.startProving(patient(t), pretendPoRep(2, 1)).wait(), codes.Unavailable, "paused")
	wantStatus(t, d.prove(t, pretendPoSt(3)), pb.AwaitProofResponse_COMPLETED)
	d.awaitLog(t, `"post-3" was proved .* s on GPU 1 with`)

	wantText(t, fail(t, d.tool(t, "resume")).stderr, "every card is still paused")
	wantText(t, succeed(t, d.tool(t, "resume", "--gpu", "0")), "Resumed GPU 0.", "GPU 1 is paused")
	wantStatus(t, d.prove(t, pretendPoRep(4, 8)), pb.AwaitProofResponse_COMPLETED)
	d.awaitLog(t, `"seal-4" was proved .* s on GPU 0 with`)
}

func TestSteeringOverTLSNeedsTheToken(t *testing.T) {
	authority := certify(t, "authority", nil, time.Hour)
	tokenFile := tempFile(t, "token", testToken+"\n")
	d := serveTLS(t, authority, "", fmt.Sprintf("token_file = %q", tokenFile))
	flags := " --addr https://" + d.tlsAddress + " --tls-ca " + authority.certPath
	for _, tool := range []string{"jobs", "cancel 1", "keys", "keys load wpost-2k", "keys evict wpost-2k", "resume", "pause"} {
		wantText(t, fail(t, command(t, grotto, strings.Fields(tool+flags)...)).stderr, "the token is missing or wrong")
	}
	wantEqual(t, "grotto_paused", d.metric(t, "grotto_paused"), 0)
	succeed(t, command(t, grotto, strings.Fields("pause"+flags+" --token-file "+tokenFile)...))
	wantEqual(t, "grotto_paused", d.metric(t, "grotto_paused"), 1)
}

func TestAnUnknownCommandIsNamed(t *testing.T) {
	for args, message := range map[string]string{
		"puase":                `grotto: "puase" is not a command. The commands are circuit, `,
		"puase --gpu 1":        `grotto: "puase" is not a command`,
		"params fecth 32g":     `grotto params: "fecth" is not a command. The commands are `,
		"keys unload wpost-2k": `grotto keys: "unload" is not a command. The commands are list, load, evict.`,
		"params":               "A subcommand is required",
		"circuit wpost-2k odd": "not expected: odd",
	} {
		out := run(t, command(t, grotto, strings.Fields(args)...))
		wantEqual(t, "the exit code of "+args, out.exitCode, 2)
		wantText(t, out.stderr, message)
	}
}

func TestParamsDeriveLooksInTheFolderOfItsConfig(t *testing.T) {
	folder := t.TempDir()
	config := tempFile(t, "grotto.toml", fmt.Sprintf("srs.param_cache = %q", folder))
	wantText(t, fail(t, command(t, grotto, "params", "derive", "porep-2k", "--config", config)).stderr, folder+"/v28-", "missing")
}
