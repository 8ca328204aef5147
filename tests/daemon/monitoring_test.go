// What the dashboard and the alert rules read.

package daemon

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	pb "grotto/tests/daemon/cuzkpb"
)

type dashboardReport struct {
	Waterfall struct {
		Jobs []struct {
			ID, Kind string
			Spans    [][]any
		}
	}
	Proofs   [][]any
	Keys     []struct{ Circuit string }
	Failures []struct{ ID, Result, Message string }
}

func (d *daemon) dashboardReport(t *testing.T, window string) dashboardReport {
	t.Helper()
	_, body := d.get(t, "/dashboard.json?window="+window)
	return decode[dashboardReport](t, body)
}

func TestDashboardsFilesAndData(t *testing.T) {
	d := serve(t, withStatusPages)

	t.Run("the page needs only the daemon", func(t *testing.T) {
		response, page := d.get(t, "/")
		wantText(t, response.Header.Get("Content-Security-Policy"), "default-src 'self'")
		files := regexp.MustCompile(`(?:src|href)="([^"]+\.(css|js))"`).FindAllStringSubmatch(page, -1)
		wantEqual(t, "files", len(files), 10)
		for _, file := range files {
			response, text := d.get(t, "/"+file[1])
			wantEqual(t, file[1]+" is as in the source", text == readFile(t, "../../src/frontends/http/web/"+file[1]), true)
			wantText(t, response.Header.Get("Content-Type"), map[string]string{"css": "text/css", "js": "javascript"}[file[2]])
		}
	})

	t.Run("the window limits what is sent", func(t *testing.T) {
		wantStatus(t, d.prove(t, sample(t, "wpost-2k", "good")), pb.AwaitProofResponse_COMPLETED)
		report := d.dashboardReport(t, "1h")
		if len(report.Waterfall.Jobs) != 1 || len(report.Proofs) != 1 || len(report.Keys) != 1 {
			t.Fatalf("want one job, proof and key in %+v", report)
		}
		wantEqual(t, "kind", report.Waterfall.Jobs[0].Kind, "window-post")
		report = d.dashboardReport(t, "0s")
		wantEqual(t, "jobs and proofs in no time", len(report.Waterfall.Jobs)+len(report.Proofs), 0)

		response, body := d.get(t, "/dashboard.json?window=soon")
		wantEqual(t, "code", response.StatusCode, http.StatusBadRequest)
		wantText(t, body, `"soon" is not a time`)
	})

	t.Run("only the latest errors are kept", func(t *testing.T) {
		for i := range 25 {
			d.prove(t, &request{ProofKind: pb.ProofKind_WINNING_POST, RequestId: strings.Repeat("x", i+1)})
		}
		failures := d.dashboardReport(t, "0s").Failures
		wantEqual(t, "errors", len(failures), 20)
		wantEqual(t, "the last", len(failures[len(failures)-1].ID), 25)
	})

	t.Run("a partition shows while it is on the device", func(t *testing.T) {
		d.submit(t, sample(t, "winning-2k", "under way"))
		eventually(t, "it is running", func() bool {
			report := d.dashboardReport(t, "1h")
			if len(report.Proofs) > 1 {
				t.Fatal("it was proved without ever being shown as running")
			}
			latest := report.Waterfall.Jobs[len(report.Waterfall.Jobs)-1]
			return slices.ContainsFunc(latest.Spans, func(span []any) bool { return span[0] == "running" })
		})
	})
}

// promtool tests the rules on made-up series. A series that appeared only with its first event
// would also hide that event from increase().
func TestAlertRulesReadSeriesThatAFreshDaemonHas(t *testing.T) {
	_, metrics := serveLotus(t, startMiner(t), t.TempDir(), "").get(t, "/metrics")
	rules := readFile(t, "../../deploy/alerts.yml")
	names := regexp.MustCompile(`(?:cuzk|grotto)_\w+`).FindAllString(rules, -1)
	wantEqual(t, "the rules name metrics", len(names) > 10, true)
	for _, name := range names {
		wantLines(t, metrics, name+`(\{.+\})? \S+`)
	}
	wantText(t, metrics, `cuzk_proof_duration_seconds_count{proof_kind="winning_post"} 0`)
	wantEqual(t, "what marks the CPU", metricIn(t, metrics, `grotto_device_free_bytes{device="0"}`), 0)
}
