// `grotto processor`, driven over its pipes. tests/cli/test_damocles.py has it make real proofs.

package daemon

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"

	"google.golang.org/grpc"

	pb "grotto/tests/daemon/cuzkpb"
)

type processor struct {
	cmd    *exec.Cmd
	tasks  io.WriteCloser
	lines  *bufio.Scanner
	stderr strings.Builder
}

type processorAnswer struct {
	ID      uint64
	Message *string `json:"err_msg"`
	Output  json.RawMessage
}

func startProcessor(t *testing.T, stage string, flags ...string) *processor {
	t.Helper()
	p := &processor{cmd: command(t, grotto, append([]string{"processor", stage}, flags...)...)}
	p.cmd.Stderr = &p.stderr
	stdout, err := p.cmd.StdoutPipe()
	check(t, err)
	p.tasks, err = p.cmd.StdinPipe()
	check(t, err)
	check(t, p.cmd.Start())
	p.lines = bufio.NewScanner(stdout)
	p.lines.Scan()
	wantEqual(t, "the first line", p.lines.Text(), stage+" processor ready")
	return p
}

func (p *processor) send(t *testing.T, id uint64, task any) {
	t.Helper()
	check(t, json.NewEncoder(p.tasks).Encode(map[string]any{"id": id, "task": task}))
}

func (p *processor) answer(t *testing.T, id uint64) processorAnswer {
	t.Helper()
	p.lines.Scan()
	got := decode[processorAnswer](t, p.lines.Text())
	if got.ID != id || (got.Message == nil) == (string(got.Output) == "null") {
		t.Fatalf("got %s, want either a message or an output for task %d", p.lines.Text(), id)
	}
	return got
}

func (p *processor) wantRefusal(t *testing.T, id uint64, messageParts ...string) {
	t.Helper()
	wantEqual(t, "output", string(p.answer(t, id).Output), "null")
	wantText(t, p.lines.Text(), messageParts...)
}

// wantExit returns the log of a processor whose input has ended, and which has no more to say.
func (p *processor) wantExit(t *testing.T) string {
	t.Helper()
	if p.lines.Scan() {
		t.Errorf("an extra line: %s", p.lines.Text())
	}
	check(t, p.cmd.Wait())
	return p.stderr.String()
}

// numbers keeps Go from writing bytes as base64.
func numbers(bytes []byte) (values []int) {
	for _, b := range bytes {
		values = append(values, int(b))
	}
	return values
}

func snapTask(r *request) map[string]any {
	return map[string]any{
		"registered_proof": "StackedDrg2KiBV1",
		"vannilla_proofs":  [][]int{numbers(r.VanillaProofs[0])},
		"comm_r_old":       numbers(r.CommROld),
		"comm_r_new":       numbers(r.CommRNew),
		"comm_d_new":       numbers(r.CommDNew),
	}
}

func c2Task(t *testing.T, r *request) map[string]any {
	wantEqual(t, "miner", r.MinerId, 1000)
	return map[string]any{
		"c1out":     json.RawMessage(decode[struct{ Phase1Out []byte }](t, string(r.VanillaProof)).Phase1Out),
		"prover_id": [32]int{0xe8, 0x07},
		"sector_id": r.SectorNumber,
		"miner_id":  r.MinerId,
	}
}

// gatedDaemon lets a test choose when each call is answered, and with what.
type gatedDaemon struct {
	pb.UnimplementedProvingEngineServer
	calls chan chan []byte
}

func (d gatedDaemon) Prove(_ context.Context, _ *pb.ProveRequest) (*pb.ProveResponse, error) {
	proof := make(chan []byte)
	d.calls <- proof
	return &pb.ProveResponse{Result: &result{Status: pb.AwaitProofResponse_COMPLETED, Proof: <-proof}}, nil
}

type countingListener struct {
	net.Listener
	accepted atomic.Int32
}

func (l *countingListener) Accept() (net.Conn, error) {
	connection, err := l.Listener.Accept()
	l.accepted.Add(1)
	return connection, err
}

func TestProcessorAnswersInAnyOrderAndFinishesAfterItsInputEnds(t *testing.T) {
	plain, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	listener := &countingListener{Listener: plain}
	server, gate := grpc.NewServer(), gatedDaemon{calls: make(chan chan []byte)}
	pb.RegisterProvingEngineServer(server, gate)
	go server.Serve(listener)
	defer server.Stop()

	for _, c := range []struct {
		stage, output string
		task          any
	}{
		{"c2", `{"proof":[%d,255]}`, c2Task(t, sample(t, "porep-2k", ""))},
		{"snap_prove", `[%d,255]`, snapTask(sample(t, "snap-2k", ""))},
	} {
		p := startProcessor(t, c.stage, "--addr", listener.Addr().String())
		var calls [3]chan []byte
		for id := range calls {
			p.send(t, uint64(id), c.task)
			select {
			case calls[id] = <-gate.calls:
			case <-patient(t).Done():
				t.Fatalf("task %d was not forwarded", id)
			}
		}
		check(t, p.tasks.Close())
		for _, id := range []byte{2, 0, 1} {
			calls[id] <- []byte{id, 255}
			wantEqual(t, "output", string(p.answer(t, uint64(id)).Output), fmt.Sprintf(c.output, id))
		}
		p.wantExit(t)
		wantEqual(t, "connections for three tasks", listener.accepted.Swap(0), 1)
	}
}

// Whole proofs are too slow for here. Without a key, a good task gets as far as asking for one.
func TestProcessorGivesTasksToItsOwnEngine(t *testing.T) {
	r := sealed(t, "update", update)
	damaged := snapTask(r)
	damaged["comm_r_new"] = damaged["comm_r_old"]

	p := startProcessor(t, "snap_prove", "--cpu", "--params-dir", t.TempDir())
	p.send(t, 1<<64-1, damaged)
	p.wantRefusal(t, 1<<64-1, "invalid input: ", "comm_r_new")
	p.send(t, 1, snapTask(r))
	p.wantRefusal(t, 1, "bad parameter file: ", "empty-sector-update")
	check(t, p.tasks.Close())
	wantText(t, p.wantExit(t), "snap job 2")
}

func TestProcessorForwardsToADaemon(t *testing.T) {
	d := serve(t, "")
	r := sealed(t, "seal", sealInteractive)
	otherSector := c2Task(t, r)
	otherSector["sector_id"] = r.SectorNumber + 1

	p := startProcessor(t, "c2", "--addr", d.address)
	p.send(t, 1, c2Task(t, r))
	d.awaitStart(t)
	p.send(t, 2, otherSector)
	p.wantRefusal(t, 2, "invalid input: the replica id does not belong")
	d.cancel(t, fmt.Sprintf("damocles-%d-1", p.cmd.Process.Pid))
	p.wantRefusal(t, 1, "cancelled")

	d.kill(t)
	p.send(t, 3, c2Task(t, r))
	p.wantRefusal(t, 3, d.address)

	start(t, serveCommand(t, d.address, ""))
	p.send(t, 4, otherSector)
	p.wantRefusal(t, 4, "invalid input: the replica id does not belong")
	check(t, p.tasks.Close())
	p.wantExit(t)
}

func TestProcessorOutlivesLinesThatItCannotAnswer(t *testing.T) {
	p := startProcessor(t, "c2", "--cpu", "--params-dir", t.TempDir())
	tooLong := `{"id":1}` + strings.Repeat(" ", 128*mebibyte)
	_, err := io.WriteString(p.tasks, "{\"id\":1,\x00\n"+tooLong+"\n"+`{"id":2,"task":{}}`)
	check(t, err)
	check(t, p.tasks.Close())

	p.wantRefusal(t, 2, "invalid input: ", "c1out")
	wantText(t, p.wantExit(t), "line 1 cannot be answered: truncated or malformed JSON",
		"line 2 cannot be answered: it is longer than 128")
}

func TestProcessorIsReadyBeforeItOpensADevice(t *testing.T) {
	config := tempFile(t, "grotto.toml", "gpus.devices = [99]")
	out := fail(t, command(t, grotto, "processor", "c2", "--config", config))
	wantEqual(t, "standard output", out.stdout, "c2 processor ready\n")
	wantText(t, out.stderr, "gpus.devices")
}
