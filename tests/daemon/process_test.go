// Starting, watching and stopping a daemon.

package daemon

import (
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const withStatusPages = `daemon.status_listen = "127.0.0.1:0"` + "\n"

type daemon struct {
	*client
	address string
	cmd     *exec.Cmd
	logPath string
	exited  chan struct{}
	killed  bool
}

// serveCommand is `grotto serve` on the CPU with the test keys. The configuration may be empty.
func serveCommand(t *testing.T, address, config string) *exec.Cmd {
	cmd := command(t, grotto, "serve", "--cpu", "--dev-params", "--params-dir", keyDir, "--listen", address)
	if config != "" {
		cmd.Args = append(cmd.Args, "--config", tempFile(t, "grotto.toml", config))
	}
	return cmd
}

// serve starts a daemon on a free port.
func serve(t *testing.T, config string) *daemon {
	t.Helper()
	return start(t, serveCommand(t, "127.0.0.1:0", config))
}

// start runs a daemon until the test ends, and returns when it is ready.
func start(t *testing.T, cmd *exec.Cmd) *daemon {
	t.Helper()
	d := &daemon{cmd: cmd, logPath: filepath.Join(t.TempDir(), "log"), exited: make(chan struct{})}
	log, err := os.Create(d.logPath)
	check(t, err)
	defer log.Close()
	if strings.HasPrefix(filepath.Base(cmd.Path), "cuzk") {
		cmd.Stdout = log // Where cuzk logs.
	} else {
		cmd.Stderr = log
	}
	cmd.Cancel = nil // The clean-up kills it, after it has checked that it was still running.
	check(t, cmd.Start())
	go func() {
		cmd.Wait()
		close(d.exited)
	}()
	t.Cleanup(func() {
		if d.hasExited() && !d.killed && !cmd.ProcessState.Success() {
			t.Errorf("the daemon died: %v", cmd.ProcessState)
		}
		cmd.Process.Kill()
		<-d.exited
		if t.Failed() {
			t.Logf("the daemon's log:\n%s", d.log(t))
		}
	})

	d.address = d.awaitLog(t, `ready, serving on ([^"\n]+)["\n]`)[1]
	d.client = dial(t, d.address)
	return d
}

func (d *daemon) hasExited() bool {
	select {
	case <-d.exited:
		return true
	default:
		return false
	}
}

func (d *daemon) awaitExit(t *testing.T) (exitCode int) {
	t.Helper()
	eventually(t, "the daemon exits", d.hasExited)
	return d.cmd.ProcessState.ExitCode()
}

// kill stands for a crash.
func (d *daemon) kill(t *testing.T) {
	t.Helper()
	d.killed = true
	check(t, d.cmd.Process.Kill())
	d.awaitExit(t)
}

func (d *daemon) log(t *testing.T) string { return readFile(t, d.logPath) }

// awaitLog returns the first match of a pattern in the log, with its groups.
func (d *daemon) awaitLog(t *testing.T, pattern string) (match []string) {
	t.Helper()
	expression := regexp.MustCompile(pattern)
	eventually(t, "the log has "+pattern, func() bool {
		hadExited := d.hasExited()
		match = expression.FindStringSubmatch(d.log(t))
		if match == nil && hadExited {
			t.Fatalf("the daemon exited without logging %q", pattern)
		}
		return match != nil
	})
	return match
}

func (d *daemon) httpAddress(t *testing.T) string {
	t.Helper()
	return "127.0.0.1:" + d.awaitLog(t, `status pages are on port (\d+)["\n]`)[1]
}

// get fetches a page of a daemon that was started withStatusPages.
func (d *daemon) get(t *testing.T, path string) (*http.Response, string) {
	t.Helper()
	request, err := http.NewRequestWithContext(patient(t), "GET", "http://"+d.httpAddress(t)+path, nil)
	check(t, err)
	response, err := http.DefaultClient.Do(request)
	check(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	check(t, err)
	return response, string(body)
}

// tool is a grotto subcommand that talks to this daemon.
func (d *daemon) tool(t *testing.T, args ...string) *exec.Cmd {
	return command(t, grotto, append(args, "--addr", d.address)...)
}

// tempSocket avoids t.TempDir, whose names can be too long for a socket.
func tempSocket(t *testing.T) string {
	dir, err := os.MkdirTemp("", "grotto")
	check(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	return "unix://" + filepath.Join(dir, "run", "cuzk.sock")
}
