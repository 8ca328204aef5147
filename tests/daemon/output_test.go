// Standard output that cannot be written.

package daemon

import (
	"bufio"
	"fmt"
	"net"
	"strings"
	"testing"
)

func TestAFailedWriteToStandardOutputIsAFailure(t *testing.T) {
	d := serve(t, "")
	for _, args := range []string{"circuit wpost-2k --json", "circuit wpost-2k", "--help", "--version", "status --addr " + d.address} {
		t.Run(args, func(t *testing.T) {
			cmd := command(t, "sh", append([]string{"-c", `exec "$@" >/dev/full`, "sh", grotto}, strings.Fields(args)...)...)
			wantText(t, fail(t, cmd).stderr, "cannot write")
		})
	}
}

func TestAProcessorWhoseOutputIsClosedExits(t *testing.T) {
	d := serve(t, "")
	for name, flags := range map[string][]string{"alone": {"--cpu"}, "with a daemon": {"--addr", d.address}} {
		t.Run(name, func(t *testing.T) {
			cmd := command(t, grotto, append([]string{"processor", "c2"}, flags...)...)
			var stderr strings.Builder
			cmd.Stderr = &stderr
			answers, err := cmd.StdoutPipe()
			check(t, err)
			tasks, err := cmd.StdinPipe()
			check(t, err)
			check(t, cmd.Start())
			bufio.NewScanner(answers).Scan()
			check(t, answers.Close())

			fmt.Fprintln(tasks, `{"id":1,"task":{}}`) // Its input stays open.
			cmd.Wait()
			wantEqual(t, "exit code", cmd.ProcessState.ExitCode(), 1)
			wantText(t, stderr.String(), "cannot write to standard output")
		})
	}
}

func TestAProcessorWhoseDaemonIsDownSaysToTryAgain(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	check(t, listener.Close())
	p := startProcessor(t, "snap_prove", "--addr", listener.Addr().String())
	p.send(t, 1, snapTask(sample(t, "snap-2k", "")))
	p.wantRefusal(t, 1, `"try again: `+listener.Addr().String())
}
