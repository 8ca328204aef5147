// That a stuck job shows in `grotto timeline`, whichever stage it is stuck in.

package daemon

import (
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	pb "grotto/tests/daemon/cuzkpb"
)

type stageUnderWay struct {
	RequestID     string `json:"request_id"`
	Stage         string
	Miner, Sector int
}

func (d *daemon) awaitStage(t *testing.T, sector int, stage string) {
	t.Helper()
	want := stageUnderWay{pretendPoRep(sector, 1).RequestId, stage, 1000, sector}
	eventually(t, want.RequestID+" is in "+stage, func() bool {
		return slices.Contains(decode[struct {
			UnderWay []stageUnderWay `json:"under_way"`
		}](t, succeed(t, d.tool(t, "timeline", "--json"))).UnderWay, want)
	})
}

func TestTimelineOfAStuckJob(t *testing.T) {
	for stage, stuck := range map[string]struct{ step, where, device string }{
		"decode":   {"decode 7", "", `  idle .* s in all: decode`},
		"witness":  {"witness 7", ", partition 0", `  idle .* s in all: witness`},
		"load-key": {"load porep", ", device 0", `  idle .* s in all: load-key`},
		"running":  {"quotient 7", ", partition 0, device 0", `\[0\] pretend: (9\d|100)\.\d% busy .*`},
	} {
		t.Run(stage, func(t *testing.T) {
			d := servePretending(t, 1, "", "hold "+stuck.step)
			d.submit(t, pretendPoRep(7, 1))
			d.awaitStage(t, 7, stage)

			// The card's test and the job's other stages end in their own time.
			want := regexp.MustCompile(stuck.device + `\n(?s:.*)under way:\n` +
				`  job 1 "seal-7" \(porep-c2, f01000, sector 7\): ` + stage + ` for [\d.]+ s` + stuck.where + `\n`)
			path := filepath.Join(t.TempDir(), "trace.json")
			eventually(t, want.String(), func() bool { return want.MatchString(succeed(t, d.tool(t, "timeline", "--trace", path))) })
			events := decode[struct{ TraceEvents []traceEvent }](t, readFile(t, path)).TraceEvents
			wantEqual(t, "it is in the trace", slices.ContainsFunc(events, func(e traceEvent) bool { return e.Name == stage }), true)

			d.order(t, "release "+stuck.step)
			wantStatus(t, d.await(t, "seal-7"), pb.AwaitProofResponse_COMPLETED)
			wantText(t, succeed(t, d.tool(t, "timeline", "--json")), `"under_way":[]`)
		})
	}
}
