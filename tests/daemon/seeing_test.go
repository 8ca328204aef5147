// What the log and the metrics keep of each job, and of the daemon that ran it.

package daemon

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/types/known/wrapperspb"

	pb "grotto/tests/daemon/cuzkpb"
)

func TestTheFinishedJobsLineSaysWhereItsTimeWent(t *testing.T) {
	d := serve(t, "logging.format = 'json'")
	r := sample(t, "winning-2k", "mine")
	r.MinerId = 1234
	got := d.prove(t, r)
	line := decode[map[string]any](t, d.awaitLog(t, `(?m)^.*"event":"proved".*$`)[0])
	for field, want := range map[string]string{"miner": "f01234", "caller": "127.0.0.1", "cards": "[the CPU]", "key_form": "plain"} {
		wantEqual(t, field, fmt.Sprint(line[field]), want)
	}
	for field, told := range map[string]uint64{
		"seconds": got.TotalMs, "queue_seconds": got.QueueWaitMs, "key_load_seconds": got.SrsLoadMs,
		"witness_seconds": got.SynthesisMs, "device_seconds": got.GpuComputeMs,
	} {
		wantEqual(t, field, fmt.Sprintf("%.0f", 1000*line[field].(float64)), fmt.Sprint(told))
	}
	wantLines(t, line["message"].(string), fmt.Sprintf(
		`winning job 1 "mine" was proved after [\d.]+ s \(miner f01234, sector %.0f, [\d.]+ s in the queue, .*[\d.]+ s on the CPU with the plain key\)`,
		line["sector"]))
}

func TestThePayloadNamesTheMinerAndSectorIfTheRequestDoesNot(t *testing.T) {
	d, r := serve(t, ""), slowJob(t, "")
	task := fmt.Sprintf(`{"c1out": %s, "prover_id": [232,7%s], "sector_id": %d}`, c1Of(t, r), strings.Repeat(",0", 30), r.SectorNumber)
	d.submit(t, &request{ProofKind: r.ProofKind, VanillaProof: []byte(task)})
	d.awaitStart(t)
	job := d.listJobs(t)[0]
	wantEqual(t, "miner and sector", job.Miner+" "+job.Sector, fmt.Sprint("f01000 ", r.SectorNumber))
}

// The daemon's own log stands in for journalctl, which passes the lines on as they are.
func TestTheManualsQueriesPutTheSlowestJobFirst(t *testing.T) {
	queries := regexp.MustCompile(`journalctl [^|\n]*\|\n([^`+"`"+`]+)`).FindAllStringSubmatch(readFile(t, "../../docs/troubleshooting.md"), -1)
	for i, format := range []string{"text", "json"} {
		d := servePretending(t, 1, fmt.Sprintf("logging.format = %q", format), "hold witness 7")
		slow := d.startProving(patient(t), pretendFor(7777, 7))
		d.awaitStart(t)
		wantStatus(t, d.prove(t, pretendPoSt(1)), pb.AwaitProofResponse_COMPLETED)
		d.listJobs(t) // It takes a moment, so that the two times differ as they are printed.
		d.cancel(t, "seal-7")
		slow.wait()

		query := command(t, "sh", "-c", queries[i][1])
		query.Stdin = strings.NewReader("Started grotto.service.\n" + d.log(t))
		rows := strings.Split(strings.TrimSpace(succeed(t, query)), "\n")
		wantEqual(t, "rows", len(rows), 2)
		wantText(t, rows[0], "f07777", "cancelled")
		wantText(t, rows[1], "f01000", "proved", "GPU 0", "plain")
	}
}

func TestVersionAndCommitAreTheSameEverywhere(t *testing.T) {
	d := serve(t, withStatusPages)
	match := d.awaitLog(t, `this is Grotto (\S+), commit ([0-9a-f]{12,}(?:-modified)?|unknown)\n`)
	version, commit := match[1], match[2]
	wantEqual(t, "--version", succeed(t, command(t, grotto, "--version")), "grotto "+version+"\n")
	wantText(t, succeed(t, d.tool(t, "status")), "Grotto "+version+", commit "+commit+"\n")
	type build struct{ Version, Commit string }
	_, page := d.get(t, "/status")
	wantEqual(t, "/status", decode[build](t, page), build{version, commit})
	wantEqual(t, "the metric", d.metric(t, fmt.Sprintf("grotto_build_info{commit=%q,version=%q}", commit, version)), 1)
}

func TestMetricsTimeProofsAndCountABoundedNumberOfMiners(t *testing.T) {
	d := servePretending(t, 1, "")
	for i := range 20 {
		wantStatus(t, d.prove(t, pretendFor(uint64(2000+i), i)), pb.AwaitProofResponse_COMPLETED)
	}
	d.prove(t, pretendFor(2000, 20))
	d.prove(t, pretendFor(0, 21))
	d.prove(t, pretendPoSt(22))
	for series, want := range map[string]float64{
		`grotto_miner_jobs_total{miner="f02000",proof_kind="porep_c2",result="proved"}`:    2,
		`grotto_miner_jobs_total{miner="f02000",proof_kind="window_post",result="failed"}`: 0,
		`grotto_miner_jobs_total{miner="other",proof_kind="porep_c2",result="proved"}`:     4,
		`grotto_miner_jobs_total{miner="unknown",proof_kind="porep_c2",result="proved"}`:   1,
		`grotto_miner_jobs_total{miner="f01000",proof_kind="window_post",result="proved"}`: 1,
		`grotto_proof_seconds_count{proof_kind="porep_c2"}`:                                22,
		`grotto_proof_seconds_bucket{proof_kind="window_post",le="3600"}`:                  1,
		`grotto_proof_seconds_count{proof_kind="winning_post"}`:                            0,
	} {
		wantEqual(t, series, d.metric(t, series), want)
	}
}

func TestRequestsThatNeverBecomeJobsAreCounted(t *testing.T) {
	d := serve(t, "")
	for _, r := range []*request{nil, {RequestId: "kindless"}, {ProofKind: 9}, {Randomness: make([]byte, 5000)}} {
		wantCode(t, d.startProving(patient(t), r).wait(), codes.InvalidArgument)
	}
	notUTF8 := wrapperspb.Bytes([]byte{0xff})
	wantCode(t, d.conn.Invoke(patient(t), pb.ProvingEngine_SubmitProof_FullMethodName, notUTF8, &result{}), codes.Internal)
	wantCode(t, d.conn.Invoke(patient(t), pb.ProvingEngine_CancelProof_FullMethodName, notUTF8, &result{}), codes.Internal)
	wantEqual(t, "with no kind", d.metric(t, `grotto_jobs_unproved_total{proof_kind="unknown",result="refused"}`), 5)
	d.awaitLog(t, `request "kindless" of no known kind was refused: proof_kind is 0`)

	longID := &request{ProofKind: pb.ProofKind_WINNING_POST, RequestId: strings.Repeat("x", 2000)}
	wantCode(t, d.startProving(patient(t), longID).wait(), codes.InvalidArgument)
	wantEqual(t, "with a long id", d.metric(t, `grotto_jobs_unproved_total{proof_kind="winning_post",result="refused"}`), 1)
}

// With no key the task fails, but only after its payload has been read.
func TestADamoclesTaskIsLoggedWithItsOrigin(t *testing.T) {
	r := slowJob(t, "")
	p := startProcessor(t, "c2", "--cpu", "--params-dir", t.TempDir(), "--config", tempFile(t, "grotto.toml", "logging.format = 'json'"))
	p.send(t, 1, c2Task(t, r))
	p.wantRefusal(t, 1, "missing")
	check(t, p.tasks.Close())
	wantText(t, p.wantExit(t), `"caller":"damocles"`, `"miner":"f01000"`, fmt.Sprintf(`"sector":%d`, r.SectorNumber))
}
