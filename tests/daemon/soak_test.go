// `grotto bench soak`, against a real daemon and against pretend ones that misbehave.

package daemon

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/encoding/protowire"

	pb "grotto/tests/daemon/cuzkpb"
)

type soakReport struct {
	OK      bool
	Endings map[string]int
	Faults  []string
	Gauges  map[string]struct{ Baseline, End, Slack int64 }
}

func soak(t *testing.T, address, args string) *exec.Cmd {
	return command(t, grotto, append([]string{"bench", "soak", "--addr", address}, strings.Fields(args)...)...)
}

func listenOnFreePort(t *testing.T) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	t.Cleanup(func() { listener.Close() })
	return listener
}

// hoardConnections is a proxy for one caller. Whenever that sends something, the proxy opens one
// more connection that it never uses, so the daemon's descriptors pile up.
func hoardConnections(t *testing.T, d *daemon) (address string) {
	listener := listenOnFreePort(t)
	onward, err := net.Dial("tcp", d.address)
	check(t, err)
	go func() {
		defer onward.Close()
		caller, err := listener.Accept()
		if err != nil {
			return
		}
		defer caller.Close()
		go io.Copy(caller, onward)
		for buffer := make([]byte, mebibyte); ; {
			count, err := caller.Read(buffer)
			if err != nil {
				return
			}
			if unused, err := net.Dial("tcp", d.address); err == nil {
				defer unused.Close()
			}
			onward.Write(buffer[:count])
		}
	}()
	return listener.Addr().String()
}

func TestSoak(t *testing.T) {
	d := serve(t, withStatusPages)

	t.Run("a short run passes", func(t *testing.T) {
		report := decode[soakReport](t, succeed(t, soak(t, d.address, "-c 8 --json")))
		wantEqual(t, "ok", report.OK, true)
		wantEqual(t, "rejected", report.Endings["rejected"], 3)
		wantEqual(t, "the others", report.Endings["proved"]+report.Endings["cancelled"]+report.Endings["not_accepted"], 5)
		wantEqual(t, "failures that the daemon counted, with the warm-up's", d.status(t).TotalProofsFailed, 6)
		for _, name := range []string{"grotto_heap_bytes", "grotto_host_memory_bytes", "process_threads", "process_open_fds"} {
			wantEqual(t, name+" is measured", report.Gauges[name].Baseline > 0, true)
		}
	})

	t.Run("the gauges agree with the kernel", func(t *testing.T) {
		count := func(folder string) float64 {
			entries, err := os.ReadDir(fmt.Sprintf("/proc/%d/%s", d.cmd.Process.Pid, folder))
			check(t, err)
			return float64(len(entries))
		}
		// A scraper's connection keeps its thread, but one that answers GetMetrics ends with the call.
		eventually(t, "the threads agree", func() bool {
			_, metrics := d.get(t, "/metrics")
			return metricIn(t, metrics, "process_threads") == count("task")
		})
		// Counting them takes one.
		eventually(t, "the descriptors agree", func() bool { return d.metric(t, "process_open_fds") == count("fd")+1 })
	})

	t.Run("descriptors that stay open fail it", func(t *testing.T) {
		out := fail(t, soak(t, hoardConnections(t, d), "-c 1 --settle 0"))
		wantText(t, out.stderr, "process_open_fds did not return to its baseline")
	})
}

// pretendDaemon answers at once. It tells what a job is from its id, which ends with its manner.
type pretendDaemon struct {
	pb.UnimplementedProvingEngineServer
	leaks   string             // The series that moves with every job.
	lacks   string             // The series that it leaves out.
	answers map[string]*result // By manner, once the warm-up is over. Nil is never given.

	mutex  sync.Mutex
	jobs   []string
	isWarm bool
}

func (p *pretendDaemon) start(t *testing.T) (address string) {
	listener, server := listenOnFreePort(t), grpc.NewServer(grpc.MaxRecvMsgSize(messageLimit))
	pb.RegisterProvingEngineServer(server, p)
	go server.Serve(listener)
	t.Cleanup(server.Stop)
	return listener.Addr().String()
}

func (p *pretendDaemon) SubmitProof(_ context.Context, r *request) (*pb.SubmitProofResponse, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.isWarm {
		_, name, _ := strings.Cut(r.RequestId, ": ")
		p.jobs = append(p.jobs, name)
	}
	return &pb.SubmitProofResponse{}, nil
}

func (p *pretendDaemon) AwaitProof(ctx context.Context, r *pb.AwaitProofRequest) (*result, error) {
	manner := r.JobId[strings.LastIndex(r.JobId, " ")+1:]
	p.mutex.Lock()
	answer, isWrong := p.answers[manner]
	isWrong = isWrong && p.isWarm
	p.mutex.Unlock()
	switch {
	case isWrong && answer == nil:
		<-ctx.Done()
		return nil, ctx.Err()
	case isWrong:
		return answer, nil
	case slices.Contains([]string{"prove", "await", "cancel", "hang-up"}, manner):
		return &result{Status: pb.AwaitProofResponse_COMPLETED, Proof: make([]byte, 192)}, nil
	}
	// The stubs are cuzk's, so Grotto's is_input_invalid is an unknown field to them.
	rejection := &result{Status: pb.AwaitProofResponse_FAILED, ErrorMessage: "invalid input: pretend"}
	rejection.ProtoReflect().SetUnknown(append(protowire.AppendTag(nil, 100, protowire.VarintType), 1))
	return rejection, nil
}

func (p *pretendDaemon) Prove(ctx context.Context, r *pb.ProveRequest) (*pb.ProveResponse, error) {
	p.SubmitProof(ctx, r.Submit)
	answer, err := p.AwaitProof(ctx, &pb.AwaitProofRequest{JobId: r.Submit.RequestId})
	return &pb.ProveResponse{Result: answer}, err
}

func (p *pretendDaemon) CancelProof(context.Context, *pb.CancelProofRequest) (*pb.CancelProofResponse, error) {
	return &pb.CancelProofResponse{}, nil
}

func (p *pretendDaemon) EvictSRS(context.Context, *pb.EvictSrsRequest) (*pb.EvictSrsResponse, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.isWarm = true
	return &pb.EvictSrsResponse{}, nil
}

var leakPerJob = map[string]int{
	"cuzk_queue_depth": 1, "cuzk_running_jobs": 1, "grotto_host_reserved_bytes": 1,
	"grotto_heap_bytes": mebibyte, "grotto_host_memory_bytes": 16 * mebibyte,
	`grotto_device_free_bytes{device="1"}`: -mebibyte, "process_threads": 1, "process_open_fds": 1,
}

func (p *pretendDaemon) GetMetrics(context.Context, *pb.GetMetricsRequest) (*pb.GetMetricsResponse, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	text := "grotto_device_free_bytes{device=\"0\"} 8e+09\n"
	for series, step := range leakPerJob {
		if series != p.leaks {
			step = 0
		}
		if series != p.lacks {
			text += fmt.Sprintln(series, 100*mebibyte+step*len(p.jobs))
		}
	}
	return &pb.GetMetricsResponse{PrometheusText: text}, nil
}

func wantOneFault(t *testing.T, p *pretendDaemon, args string, parts ...string) {
	t.Helper()
	report := decode[soakReport](t, fail(t, soak(t, p.start(t), "-c 8 --settle 0 --json "+args)).stdout)
	if report.OK || len(report.Faults) != 1 {
		t.Fatalf("want one fault in %+v", report)
	}
	wantText(t, report.Faults[0], parts...)
}

func TestSoakFailsOnEachLeak(t *testing.T) {
	for series := range leakPerJob {
		t.Run(series, func(t *testing.T) {
			t.Parallel()
			wantOneFault(t, &pretendDaemon{leaks: series}, "", series+" did not return to its baseline")
		})
	}
	t.Run("a leak that could not be seen", func(t *testing.T) {
		address := (&pretendDaemon{lacks: "process_threads"}).start(t)
		wantText(t, fail(t, soak(t, address, "-c 8")).stderr, "no metric process_threads")
	})
}

func TestSoakFailsOnEachWrongAnswer(t *testing.T) {
	for _, c := range []struct {
		manner, fault, args string
		answer              *result
	}{
		{"cancel", "no answer", "--timeout 2", nil},
		{"bad-path", "COMPLETED", "", &result{Status: pb.AwaitProofResponse_COMPLETED, Proof: make([]byte, 192)}},
		{"await", "0 bytes of proof", "", &result{Status: pb.AwaitProofResponse_COMPLETED}},
		{"prove", "CANCELLED", "", &result{Status: pb.AwaitProofResponse_CANCELLED}},
		{"noise", "try again", "", &result{Status: pb.AwaitProofResponse_FAILED, ErrorMessage: "try again: no"}},
	} {
		t.Run(c.manner, func(t *testing.T) {
			t.Parallel()
			wantOneFault(t, &pretendDaemon{answers: map[string]*result{c.manner: c.answer}}, c.args, c.manner, c.fault)
		})
	}
}

func TestSoakFollowsItsSeed(t *testing.T) {
	jobs := func(seed string) string {
		p := &pretendDaemon{}
		out := succeed(t, soak(t, p.start(t), "-c 24 --sealing 2 -j 1 --seed "+seed))
		wantText(t, out, "Every accepted job was answered")
		p.mutex.Lock()
		defer p.mutex.Unlock()
		// Whether one of these arrives is a race.
		return strings.Join(slices.DeleteFunc(p.jobs, func(job string) bool { return strings.HasSuffix(job, "hang-up") }), ", ")
	}
	first := jobs("1")
	wantText(t, first, "porep-2k", "snap-2k", "wpost-2k", "winning-2k")
	wantEqual(t, "the same seed", jobs("1"), first)
	wantEqual(t, "another seed differs", jobs("2") != first, true)
}
