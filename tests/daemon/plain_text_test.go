// The log's two formats, and request ids that try to be more than text.

package daemon

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/types/known/wrapperspb"

	pb "grotto/tests/daemon/cuzkpb"
)

// Each has FORGED where it would take effect.
var awkwardIDs = []string{
	"a\nFORGED\r\nFORGED\u0085FORGED\u2028FORGED",
	"\x1b[2J\u009b2J\x00\u202eFORGED",
	`","level":"FORGED"} 1 {} %s %v \`,
	`</script><script>FORGED=1</script><img src=x onerror="FORGED=1"><!--<script>`,
	"{{waterfall}}{{style.css}} FORGED",
	strings.Repeat("é", 59) + "-€ FORGED", // The log cuts this in the middle of a character.
}

// sendAwkwardIDs has each id fail once, and the first also succeed.
func (d *daemon) sendAwkwardIDs(t *testing.T) {
	t.Helper()
	wantStatus(t, d.prove(t, sample(t, "wpost-2k", awkwardIDs[0])), pb.AwaitProofResponse_COMPLETED)
	for _, id := range awkwardIDs {
		got := d.prove(t, &request{ProofKind: pb.ProofKind_WINNING_POST, RequestId: id})
		wantFailure(t, got, "invalid input: ")
		wantEqual(t, "job_id", got.JobId, id)
	}
}

func wantPrintable(t *testing.T, what, text string) {
	t.Helper()
	if at := strings.IndexFunc(text, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) || r == unicode.ReplacementChar }); at >= 0 {
		t.Errorf("%s has %+q", what, text[at:min(at+20, len(text))])
	}
}

func TestRequestIDsStayText(t *testing.T) {
	d := serve(t, withStatusPages+"logging = { level = 'debug', timeline = true }")
	d.sendAwkwardIDs(t)

	t.Run("in the log", func(t *testing.T) {
		log := d.log(t)
		wantPrintable(t, "the log", log)
		for line := range strings.Lines(log) {
			wantLines(t, line, `(\d{4}-\S+Z (debug|info|warning|error) .+|TIMELINE,\d+,[A-Z_]+,[^,]+,(partition|worker)=.+)`)
		}
		wantText(t, log, `"a\nFORGED\r\nFORGED`)
	})

	t.Run("out of the metrics", func(t *testing.T) {
		_, metrics := d.get(t, "/metrics")
		wantEqual(t, "failures", metricIn(t, metrics, "cuzk_proofs_failed_total"), float64(len(awkwardIDs)))
		wantEqual(t, "ids in the metrics", strings.Count(metrics, "FORGED"), 0)
	})

	t.Run("in the trace and the page", func(t *testing.T) {
		tracePath, pagePath := filepath.Join(t.TempDir(), "trace.json"), filepath.Join(t.TempDir(), "page.html")
		wantPrintable(t, "the summary", succeed(t, d.tool(t, "timeline", "--trace", tracePath, "--html", pagePath)))
		wantPrintable(t, "the trace", readFile(t, tracePath))
		events := decode[struct{ TraceEvents []traceEvent }](t, readFile(t, tracePath)).TraceEvents

		_, data, _ := strings.Cut(readFile(t, pagePath), `type="application/json">`)
		data, _, _ = strings.Cut(data, "<")
		jobs := decode[struct{ Jobs []struct{ ID string } }](t, data).Jobs
		for _, id := range awkwardIDs {
			wantEqual(t, id+" is in the trace", slices.ContainsFunc(events, func(e traceEvent) bool { return e.Args.RequestID == id }), true)
			wantEqual(t, id+" is in the page", slices.Contains(jobs, struct{ ID string }{id}), true)
		}
	})
}

func TestAFolderWhoseNameIsNotUTF8SpoilsNoAnswer(t *testing.T) {
	name, sound := winningKey(t)
	dir := filepath.Join(t.TempDir(), "cl\xe9s") // As Latin-1 spells it.
	check(t, os.Mkdir(dir, 0o700))
	check(t, os.WriteFile(filepath.Join(dir, name), []byte(sound[:len(sound)/2]), 0o600))
	d := workFor(t, startMiner(t), command(t, grotto, "serve", "--cpu", "--dev-params", "--params-dir", dir,
		"--listen", "127.0.0.1:0", "--config", tempFile(t, "grotto.toml", lotusConfig(t.TempDir(), ""))))
	d.awaitLog(t, "winning_post: not registered: [^\n]*truncated")

	answer := d.prove(t, sample(t, "winning-2k", ""))
	wantFailure(t, answer, "bad parameter file: ")
	wantText(t, answer.ErrorMessage, "cl\ufffds", "truncated")
	wantLines(t, succeed(t, d.tool(t, "status")), ".*winning_post: not registered: .*cl\ufffds.*")
	wantText(t, d.readiness(t).about("winning-2k"), "cl\ufffds")
}

func TestJSONLog(t *testing.T) {
	d := serve(t, "logging = { level = 'debug', format = 'json' }\nscheduler.max_queued_jobs = 1")
	d.sendAwkwardIDs(t)
	d.submit(t, slowJob(t, "kept"))
	_, err := d.SubmitProof(patient(t), slowJob(t, "one too many"))
	wantCode(t, err, codes.ResourceExhausted)
	d.cancel(t, "kept")
	// An id that is not UTF-8, which protobuf itself complains about.
	if d.conn.Invoke(patient(t), pb.ProvingEngine_SubmitProof_FullMethodName, wrapperspb.Bytes([]byte{0xff}), &pb.SubmitProofResponse{}) == nil {
		t.Error("an id that is not UTF-8 was accepted")
	}

	type entry struct {
		Time                                time.Time
		Level, Message, Event, Stage, Error string
		RequestID                           string `json:"request_id"`
		ProofKind                           string `json:"proof_kind"`
		Seconds                             float64
	}
	log := d.log(t)
	wantPrintable(t, "the log", log)
	wantText(t, log, `"message":"protobuf: `)
	entries := map[[2]string]entry{}
	for line := range strings.Lines(log[:strings.LastIndex(log, "\n")]) {
		e := decode[entry](t, line)
		if e.Time.IsZero() || e.Message == "" || !slices.Contains([]string{"debug", "info", "warning", "error"}, e.Level) {
			t.Errorf("no time, message or level in %s", line)
		}
		entries[[2]string{e.Event + e.Stage, e.RequestID}] = e
	}

	proved := entries[[2]string{"proved", awkwardIDs[0]}]
	wantEqual(t, "the kind proved", proved.ProofKind, "window_post")
	wantEqual(t, "it took time", proved.Seconds > entries[[2]string{"stagewitness", awkwardIDs[0]}].Seconds, true)
	wantEqual(t, "the level of a stage", entries[[2]string{"stagewitness", awkwardIDs[0]}].Level, "debug")
	for _, id := range awkwardIDs {
		failed := entries[[2]string{"failed", id}]
		wantEqual(t, id+" failed with a reason", failed.Level == "error" && failed.Error != "", true)
	}
	wantEqual(t, "the kind refused", entries[[2]string{"refused", "one too many"}].ProofKind, "porep_c2")
	wantEqual(t, "the kind cancelled", entries[[2]string{"cancelled", "kept"}].ProofKind, "porep_c2")
}

func TestJSONLogTakesInGRPCsOwnLines(t *testing.T) {
	stderr := fail(t, serveCommand(t, serve(t, "").address, "logging.format = 'json'")).stderr
	first, _, _ := strings.Cut(stderr, "\n")
	wantText(t, decode[struct{ Message string }](t, first).Message, "gRPC: ")
}
