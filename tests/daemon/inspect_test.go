// `grotto status` and `grotto timeline`.

package daemon

import (
	"os"
	"path/filepath"
	"testing"

	"google.golang.org/protobuf/encoding/protojson"

	pb "grotto/tests/daemon/cuzkpb"
)

func TestStatusCommand(t *testing.T) {
	d := serve(t, "")
	d.preload(t, "wpost-2k")
	d.prove(t, &request{ProofKind: pb.ProofKind_WINNING_POST})
	wantLines(t, succeed(t, d.tool(t, "status")), `proofs completed: 0`, `proofs failed:    1`, `.* idle`, `  wpost-2k .*`)

	var s pb.GetStatusResponse
	check(t, protojson.Unmarshal([]byte(succeed(t, d.tool(t, "status", "--json"))), &s))
	wantEqual(t, "total_proofs_failed", s.TotalProofsFailed, 1)
	wantEqual(t, "loaded keys", len(s.LoadedSrs), 1)
}

func TestAToolConnectsThoughALockIsContended(t *testing.T) {
	if os.Getenv("GROTTO_PACKAGED") != "" {
		t.Skip("the library that forces the fault is built against the system's Abseil")
	}
	cmd := serve(t, "").tool(t, "status")
	cmd.Env = append(os.Environ(), "LD_PRELOAD="+filepath.Join(filepath.Dir(grotto), "libcontended_connect.so"))
	out := run(t, cmd)
	wantText(t, out.stderr, "contended connect")
	wantText(t, out.stdout+out.stderr, "proofs completed: 0")
}

func TestToolsNameADaemonThatIsNotThere(t *testing.T) {
	address := tempSocket(t)
	for _, tool := range [][]string{{"status"}, {"timeline"}, {"bench", "single", "-t", "wpost", "--size", "2k"}} {
		wantText(t, fail(t, command(t, grotto, append(tool, "--addr", address)...)).stderr, address)
	}
}

func TestTimelineCommand(t *testing.T) {
	d := serve(t, "")
	t.Run("before any job", func(t *testing.T) {
		wantLines(t, succeed(t, d.tool(t, "timeline")), `\[0\] .+: 0\.0% busy over 0\.0 s`)
	})

	// The device has nothing to do between these two.
	ids := []string{"first", "second"}
	for _, id := range ids {
		wantStatus(t, d.prove(t, sample(t, "wpost-2k", id)), pb.AwaitProofResponse_COMPLETED)
	}

	t.Run("text", func(t *testing.T) {
		wantLines(t, succeed(t, d.tool(t, "timeline")),
			`\[0\] .+: \d+\.\d% busy over \d+\.\d s`, `  idle +\d+\.\d+ s in all: .+`, `  gap +\d+\.\d+ s at \d+\.\d+ s: .+`)
	})

	t.Run("JSON", func(t *testing.T) {
		report := decode[struct {
			Devices []struct {
				Seconds   float64
				BusyShare float64            `json:"busy_share"`
				Idle      map[string]float64 `json:"idle_seconds_by_cause"`
			}
		}](t, succeed(t, d.tool(t, "timeline", "--json")))
		if len(report.Devices) != 1 {
			t.Fatalf("got %+v, want one device", report)
		}
		device := report.Devices[0]
		explained := device.BusyShare * device.Seconds
		for _, seconds := range device.Idle {
			explained += seconds
		}
		if share := explained / device.Seconds; device.BusyShare <= 0 || share < 0.99 || share > 1.01 {
			t.Errorf("busy and idle time do not add up: %+v", device)
		}
	})

	t.Run("trace", func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "trace.json")
		succeed(t, d.tool(t, "timeline", "--trace", path))
		trace := decode[struct{ TraceEvents []traceEvent }](t, readFile(t, path))

		seen := map[string]bool{}
		for i, event := range trace.TraceEvents {
			seen[event.Args.RequestID+" "+event.Name] = true
			if event.Ts < 0 || event.Dur < 0 {
				t.Errorf("%+v has a negative time", event)
			}
			for _, other := range trace.TraceEvents[:i] {
				if event.straddles(other) || other.straddles(event) {
					t.Errorf("%+v and %+v share a track and do not nest", event, other)
				}
			}
		}
		for _, id := range ids {
			for _, stage := range []string{"queue", "decode", "witness", "device", "verify"} {
				wantEqual(t, id+" has a "+stage+" span", seen[id+" "+stage], true)
			}
		}
		wantEqual(t, "the first job has a load-key span", seen["first load-key"], true)
	})
}

// traceEvent is an event of Chrome's trace format.
type traceEvent struct {
	Name     string
	Pid, Tid int
	Ts, Dur  int64
	Args     struct {
		RequestID string `json:"request_id"`
	}
}

// Perfetto cannot show a span that starts inside another on its track and ends outside it.
func (e traceEvent) straddles(other traceEvent) bool {
	end := other.Ts + other.Dur
	return e.Pid == other.Pid && e.Tid == other.Tid && other.Ts < e.Ts && e.Ts < end && end < e.Ts+e.Dur
}
