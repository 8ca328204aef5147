// `grotto bench`, on its built-in samples.

package daemon

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
)

type benchReport struct {
	Completed, Failed int
	Concurrency       int
	Proof             string
	Steady            *float64                                  `json:"steady_seconds_per_proof"`
	Latency           struct{ Min, P50, P90, P99, Max float64 } `json:"latency_seconds"`
	BusyShare         float64                                   `json:"gpu_busy_share"`
	PeakHostBytes     uint64                                    `json:"peak_host_bytes"`
}

func (d *daemon) bench(t *testing.T, args string) *exec.Cmd {
	return d.tool(t, strings.Fields("bench "+args+" --size 2k")...)
}

func wantFigures(t *testing.T, r benchReport, proofs int) {
	t.Helper()
	wantEqual(t, "completed", r.Completed, proofs)
	wantEqual(t, "failed", r.Failed, 0)
	wantEqual(t, "there is a steady rate", r.Steady != nil, proofs > 1)
	if l := r.Latency; !(0 < l.Min && l.Min <= l.P50 && l.P50 <= l.P90 && l.P90 <= l.P99 && l.P99 <= l.Max) {
		t.Errorf("the latencies are out of order: %+v", l)
	}
}

func TestBench(t *testing.T) {
	d := serve(t, "")

	t.Run("single", func(t *testing.T) {
		report := decode[benchReport](t, succeed(t, d.bench(t, "single -t wpost --json")))
		wantFigures(t, report, 1)
		wantLines(t, report.Proof, `[0-9a-f]{384}`)
	})

	t.Run("batch", func(t *testing.T) {
		report := decode[benchReport](t, succeed(t, d.bench(t, "batch -t wpost -c 2 --json")))
		wantFigures(t, report, 2)
		if report.BusyShare <= 0 || report.BusyShare > 1 || report.PeakHostBytes == 0 {
			t.Errorf("got a busy share of %v and a peak of %d bytes", report.BusyShare, report.PeakHostBytes)
		}
	})

	t.Run("sweep of concurrencies", func(t *testing.T) {
		var settings []int
		for _, row := range decode[[]benchReport](t, succeed(t, d.bench(t, "sweep -t wpost -c 1 -j 1,2 --json"))) {
			wantFigures(t, row, 1)
			settings = append(settings, row.Concurrency)
		}
		wantEqual(t, "concurrencies", fmt.Sprint(settings), "[1 2]")
	})

	t.Run("sweep of workers, on daemons of its own", func(t *testing.T) {
		before := d.status(t).TotalProofsCompleted
		cmd := d.bench(t, "sweep -t wpost -c 1 -j 1 --workers 1,2 --cpu --dev-params")
		cmd.Args = append(cmd.Args, "--params-dir", keyDir)
		wantLines(t, succeed(t, cmd), `workers=1 concurrency=1: .+`, `workers=2 concurrency=1: .+`)
		wantEqual(t, "proofs by the daemon at --addr", d.status(t).TotalProofsCompleted, before)
	})

	// WindowPoSt stands in for the sealing batch, which would take minutes.
	t.Run("mixed", func(t *testing.T) {
		out := succeed(t, d.bench(t, "mixed -t wpost -c 1 --wpost 1 --winning 1 --interval-ms 10 --json"))
		report := decode[struct{ Sealing, Wpost, Winning benchReport }](t, out)
		wantFigures(t, report.Sealing, 1)
		wantFigures(t, report.Wpost, 1)
		wantFigures(t, report.Winning, 1)
	})
}

func TestBenchFailsWhenAProofFails(t *testing.T) {
	d := start(t, command(t, grotto, "serve", "--cpu", "--params-dir", t.TempDir(), "--listen", "127.0.0.1:0"))
	for _, workload := range []string{"single", "batch -c 2", "sweep -c 1 -j 1", "mixed -c 1 --winning 1 --interval-ms 0"} {
		t.Run(workload, func(t *testing.T) {
			wantText(t, fail(t, d.bench(t, workload+" -t wpost")).stderr, "proofs failed", "bad parameter file")
			decode[any](t, fail(t, d.bench(t, workload+" -t wpost --json")).stdout)
		})
	}
}
