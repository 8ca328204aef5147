// Standard error on a pipe that nobody reads.

package daemon

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/types/known/wrapperspb"

	pb "grotto/tests/daemon/cuzkpb"
)

const droppedLines = "grotto_log_lines_dropped_total"

// fullPipe returns a pipe on which the next write blocks.
func fullPipe(t *testing.T) (reader, writer *os.File) {
	t.Helper()
	reader, writer, err := os.Pipe()
	check(t, err)
	t.Cleanup(func() {
		reader.Close()
		writer.Close()
	})
	const getPipeSize = 1032 // F_GETPIPE_SZ
	size, _, errno := syscall.Syscall(syscall.SYS_FCNTL, writer.Fd(), getPipeSize, 0)
	if errno != 0 {
		t.Fatal(errno)
	}
	_, err = writer.WriteString(strings.Repeat("\n", int(size)))
	check(t, err)
	return reader, writer
}

// serveUnheard starts a daemon whose log is stuck from its first line on.
func serveUnheard(t *testing.T, config string) (c *client, cmd *exec.Cmd, log *os.File) {
	t.Helper()
	address := tempSocket(t)
	cmd = serveCommand(t, address, config)
	log, cmd.Stderr = fullPipe(t)
	check(t, cmd.Start())
	t.Cleanup(func() { cmd.Wait() })
	eventually(t, "the daemon answers", func() bool {
		c = dial(t, address)
		_, err := c.GetStatus(patient(t), &pb.GetStatusRequest{})
		if err != nil {
			c.conn.Close()
		}
		return err == nil
	})
	return c, cmd, log
}

func TestStuckLogHoldsUpNoProofAndNoExit(t *testing.T) {
	c, cmd, _ := serveUnheard(t, "logging = { level = 'debug', timeline = true }")
	r := sample(t, "wpost-2k", "unheard")
	wantStatus(t, c.prove(t, r), pb.AwaitProofResponse_COMPLETED)

	// Protobuf itself logs an id that is not UTF-8.
	notText := wrapperspb.Bytes([]byte{0xff})
	wantCode(t, c.conn.Invoke(patient(t), pb.ProvingEngine_AwaitProof_FullMethodName, notText, new(result)), codes.Internal)

	check(t, cmd.Process.Signal(syscall.SIGTERM))
	check(t, cmd.Wait())
}

func TestDroppedLogLinesAreCountedAndThenReported(t *testing.T) {
	c, _, log := serveUnheard(t, "")
	wantEqual(t, "dropped at first", c.metric(t, droppedLines), 0)
	for range 1100 {
		wantStatus(t, c.prove(t, &request{ProofKind: pb.ProofKind_WINNING_POST}), pb.AwaitProofResponse_FAILED)
	}
	eventually(t, "lines are dropped", func() bool { return c.metric(t, droppedLines) > 0 })

	notice := regexp.MustCompile(` warning (\d+) log lines were dropped`)
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if match := notice.FindStringSubmatch(lines.Text()); match != nil {
			wantEqual(t, "the number in the log", match[1], fmt.Sprint(c.metric(t, droppedLines)))
			return
		}
	}
	t.Error("the log never said that lines were dropped")
}

func TestStuckLogDoesNotKeepAFailedStartFromExiting(t *testing.T) {
	t.Parallel()
	cmd := serveCommand(t, serve(t, "").address, "")
	_, cmd.Stderr = fullPipe(t)
	cmd.Run()
	wantEqual(t, "exit code", cmd.ProcessState.ExitCode(), 1)
}

func TestStuckLogHoldsUpNoProcessor(t *testing.T) {
	for name, flags := range map[string][]string{
		"proving":    {"--cpu", "--dev-params", "--params-dir", keyDir},
		"forwarding": {"--addr", serve(t, "").address},
	} {
		t.Run(name, func(t *testing.T) {
			cmd := command(t, grotto, append([]string{"processor", "c2"}, flags...)...)
			cmd.Stdin = strings.NewReader("no id, so only the log hears of it\n" + `{"id":7,"task":{}}` + "\n")
			_, cmd.Stderr = fullPipe(t)
			answers, err := cmd.Output()
			check(t, err)
			wantText(t, string(answers), `"id":7`)
		})
	}
}

func TestGRPCsOwnLinesGoThroughTheLog(t *testing.T) {
	cmd := serveCommand(t, "127.0.0.1:0", "")
	cmd.Env = append(os.Environ(), "GRPC_VERBOSITY=debug")
	wantLines(t, start(t, cmd).log(t), `\S+Z warning gRPC: .+`)
}
