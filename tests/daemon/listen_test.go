// Getting an address, and keeping it.

package daemon

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"

	pb "grotto/tests/daemon/cuzkpb"
)

func TestSecondDaemonCannotTakeALiveAddress(t *testing.T) {
	for name, address := range map[string]string{"port": "127.0.0.1:0", "socket": tempSocket(t)} {
		t.Run(name, func(t *testing.T) {
			first := start(t, serveCommand(t, address, ""))
			second := fail(t, serveCommand(t, first.address, ""))
			wantText(t, second.stderr, "cannot listen on "+strings.TrimPrefix(first.address, "unix://"))
			wantEqual(t, "the first one's health", dial(t, first.address).health(t, ""), healthpb.HealthCheckResponse_SERVING)
		})
	}
}

func TestDeadDaemonsSocketIsReplaced(t *testing.T) {
	address := tempSocket(t)
	path := strings.TrimPrefix(address, "unix://")
	check(t, os.MkdirAll(filepath.Dir(path), 0o700))
	dead, err := net.ListenUnix("unix", &net.UnixAddr{Name: path})
	check(t, err)
	dead.SetUnlinkOnClose(false)
	check(t, dead.Close())

	d := start(t, serveCommand(t, address, ""))
	wantEqual(t, "health", d.health(t, ""), healthpb.HealthCheckResponse_SERVING)
}

func TestMoreConnectionsThanTheUsualLimitOnDescriptors(t *testing.T) {
	limited := []string{"--nofile=1024:4096"}
	d := start(t, command(t, "prlimit", append(limited, serveCommand(t, "127.0.0.1:0", withStatusPages).Args...)...))
	for range 1100 {
		connection, err := net.Dial("tcp", d.address)
		check(t, err)
		defer connection.Close()
	}
	wantEqual(t, "health", dial(t, d.address).health(t, ""), healthpb.HealthCheckResponse_SERVING)
	_, page := d.get(t, "/healthz")
	wantText(t, page, "ok")
}

func TestTakenStatusPortOnlyWarns(t *testing.T) {
	taken := serve(t, withStatusPages).httpAddress(t)
	d := serve(t, fmt.Sprintf("daemon.status_listen = %q", taken))
	wantText(t, d.log(t), "warning daemon.status_listen: cannot listen on "+taken)
	wantEqual(t, "health", d.health(t, ""), healthpb.HealthCheckResponse_SERVING)
}

// crowd opens connections that send this text and then nothing, until `leave` or the test's end.
func crowd(t *testing.T, address string, count int, text string) (leave func()) {
	t.Helper()
	var connections []net.Conn
	leave = func() {
		for _, connection := range connections {
			connection.Close()
		}
	}
	t.Cleanup(leave)
	for range count {
		connection, err := net.Dial("tcp", address)
		check(t, err)
		connections = append(connections, connection)
		fmt.Fprint(connection, text)
	}
	return leave
}

func TestThePortComesBackAfterDescriptorsRunOut(t *testing.T) {
	d := start(t, command(t, "prlimit", append([]string{"--nofile=64:64"}, serveCommand(t, "127.0.0.1:0", "").Args...)...))
	d.status(t) // This connection is made while there are descriptors.
	leave := crowd(t, d.address, 100, "")
	d.awaitLog(t, "takes no callers: Too many open files")
	_, err := d.PreloadSRS(patient(t), &pb.PreloadSrsRequest{CircuitId: "winning-2k"})
	wantCode(t, err, codes.Unavailable, "try again: ", "Too many open files")

	leave()
	d.awaitLog(t, "takes callers again")
	dial(t, d.address).preload(t, "winning-2k")
}

// dribble sends each connection a header now and then, so that no limit on a pause ends it.
func dribble(t *testing.T, address string, count int) {
	t.Helper()
	for range count {
		connection, err := net.Dial("tcp", address)
		check(t, err)
		go func() {
			defer connection.Close()
			_, err := fmt.Fprint(connection, "GET /healthz HTTP/1.1\r\n")
			for ; err == nil && t.Context().Err() == nil; time.Sleep(time.Second) {
				_, err = fmt.Fprint(connection, "a: b\r\n")
			}
		}()
	}
}

// Those that dribble never finish, so a daemon that waited for them would never answer or exit.
func TestIdleAndSlowClientsOfTheStatusPortHoldNothingUp(t *testing.T) {
	d := serve(t, withStatusPages)
	crowd(t, d.httpAddress(t), 300, "")
	crowd(t, d.httpAddress(t), 20, strings.Repeat("GET /waterfall.js HTTP/1.1\r\n\r\n", 1000))
	dribble(t, d.httpAddress(t), 300)
	d.wantPage(t, "/healthz", http.StatusOK)
	check(t, d.cmd.Process.Signal(syscall.SIGTERM))
	wantEqual(t, "exit code", d.awaitExit(t), 0)
}

func TestStatusPortSpeaksHTTPWithinItsLimits(t *testing.T) {
	d := serve(t, withStatusPages)
	exchange := func(requests string) string {
		connection, err := net.Dial("tcp", d.httpAddress(t))
		check(t, err)
		defer connection.Close()
		check(t, connection.SetDeadline(time.Now().Add(patience)))
		fmt.Fprint(connection, requests)
		replies, err := io.ReadAll(connection)
		check(t, err)
		return strings.ReplaceAll(string(replies), "\r", "")
	}
	withCookie := func(size int) string {
		return "GET /healthz HTTP/1.1\r\nConnection: close\r\nCookie: " + strings.Repeat("x", size) + "\r\n\r\n"
	}

	replies := exchange("HEAD /healthz HTTP/1.1\r\n\r\n" + withCookie(60_000))
	wantLines(t, replies, "HTTP/1.1 200 OK", "Content-Length: 3", "HTTP/1.1 200 OK", "ok")
	wantEqual(t, "bodies", strings.Count(replies, "ok\n"), 1)
	wantText(t, exchange(withCookie(200_000)), "HTTP/1.1 400")
	wantText(t, exchange("nonsense\r\n\r\n"), "HTTP/1.1 400")

	inner := withCookie(0)
	replies = exchange(fmt.Sprintf("POST / HTTP/1.1\r\nContent-Length: %d\r\n\r\n%s", len(inner), inner))
	wantEqual(t, "replies to a request whose body is another", strings.Count(replies, "HTTP/1.1"), 1)
}

func TestOfDaemonsStartedTogetherOneGetsTheSocket(t *testing.T) {
	for range 20 {
		address, dir := tempSocket(t), t.TempDir()
		var rivals []*exec.Cmd
		exits := make(chan int, 3)
		for range cap(exits) {
			cmd := command(t, grotto, "serve", "--cpu", "--params-dir", dir, "--listen", address)
			check(t, cmd.Start())
			rivals = append(rivals, cmd)
			go func() {
				cmd.Wait()
				exits <- cmd.ProcessState.ExitCode()
			}()
		}
		for range len(rivals) - 1 {
			wantEqual(t, "a loser's exit code", <-exits, 1)
		}
		wantEqual(t, "health", dial(t, address).health(t, ""), healthpb.HealthCheckResponse_SERVING)
		for _, cmd := range rivals {
			cmd.Process.Kill()
		}
		<-exits
	}
}

func TestAStoppingDaemonLeavesAnothersSocket(t *testing.T) {
	first := start(t, serveCommand(t, tempSocket(t), ""))
	check(t, os.Remove(strings.TrimPrefix(first.address, "unix://")))
	start(t, serveCommand(t, first.address, ""))
	check(t, first.cmd.Process.Signal(syscall.SIGTERM))
	first.awaitExit(t)
	wantEqual(t, "health", dial(t, first.address).health(t, ""), healthpb.HealthCheckResponse_SERVING)
}

// activated passes a listening socket to the command, as systemd does.
func activated(t *testing.T, cmd *exec.Cmd, listener net.Listener) *exec.Cmd {
	socket, err := listener.(interface{ File() (*os.File, error) }).File()
	check(t, err)
	t.Cleanup(func() { socket.Close() })
	wrapped := command(t, "sh", append([]string{"-c", `LISTEN_PID=$$ LISTEN_FDS=1 exec "$@"`, "sh"}, cmd.Args...)...)
	wrapped.ExtraFiles = []*os.File{socket}
	return wrapped
}

func TestWithSocketActivationARestartRefusesNoCall(t *testing.T) {
	path := filepath.Dir(strings.TrimPrefix(tempSocket(t), "unix://"))
	for network, local := range map[string]string{"tcp": "127.0.0.1:0", "unix": path} {
		t.Run(network, func(t *testing.T) {
			listener, err := net.Listen(network, local)
			check(t, err)
			defer listener.Close()
			address := map[string]string{"tcp": listener.Addr().String(), "unix": "unix://" + path}[network]

			first := start(t, activated(t, serveCommand(t, address, ""), listener))
			first.status(t)
			check(t, first.cmd.Process.Signal(syscall.SIGTERM))
			wantEqual(t, "exit code", first.awaitExit(t), 0)

			r := sample(t, "winning-2k", "between")
			between := first.startProving(patient(t), r)
			start(t, activated(t, serveCommand(t, address, ""), listener))
			wantProof(t, r, between.result(t))
		})
	}
}

func TestAPassedSocketThatIsNotConfiguredIsAnError(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer listener.Close()
	got := fail(t, activated(t, serveCommand(t, tempSocket(t), ""), listener))
	wantText(t, got.stderr, fmt.Sprint("systemd passed a socket on 127.0.0.1 port ", listener.Addr().(*net.TCPAddr).Port))
}
