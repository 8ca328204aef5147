// Signals. cuzk does not handle SIGTERM, and stays up after SIGINT.

package daemon

import (
	"bufio"
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"

	pb "grotto/tests/daemon/cuzkpb"
)

func forEachStopSignal(t *testing.T, test func(*testing.T, syscall.Signal)) {
	t.Run("SIGTERM", func(t *testing.T) { test(t, syscall.SIGTERM) })
	t.Run("SIGINT", func(t *testing.T) { test(t, syscall.SIGINT) })
	t.Run("SIGQUIT", func(t *testing.T) { test(t, syscall.SIGQUIT) })
}

func TestShutdownFinishesAcceptedWork(t *testing.T) {
	forEachStopSignal(t, func(t *testing.T, signal syscall.Signal) {
		d := start(t, serveCommand(t, tempSocket(t), `daemon.shutdown_grace = "1h"`))
		r := sample(t, "wpost-2k", "accepted")
		calls := []*call{d.startProving(patient(t), r), d.startProving(patient(t), r)}
		d.awaitProgress(t, "both are accepted", func(s *pb.GetStatusResponse) bool {
			return load(s) == len(calls) || s.TotalProofsCompleted == uint64(len(calls))
		})

		check(t, d.cmd.Process.Signal(signal))
		for _, accepted := range calls {
			wantProof(t, r, accepted.result(t))
		}
		wantEqual(t, "exit code", d.awaitExit(t), 0)
		_, err := os.Stat(strings.TrimPrefix(d.address, "unix://"))
		wantEqual(t, "the socket is gone", os.IsNotExist(err), true)
	})
}

// The signal is sent when the loader's trace shows that it has begun to initialise the libraries.
func TestASignalDuringStartUpEndsTheDaemonCleanly(t *testing.T) {
	forEachStopSignal(t, func(t *testing.T, signal syscall.Signal) {
		address := tempSocket(t)
		cmd := withEnv(serveCommand(t, address, ""), "LD_DEBUG=libs")
		stderr, err := cmd.StderrPipe()
		check(t, err)
		check(t, cmd.Start())
		lines, log := bufio.NewScanner(stderr), ""
		for lines.Scan() && !strings.Contains(lines.Text(), "calling init: ") {
		}
		check(t, cmd.Process.Signal(signal))
		for lines.Scan() {
			log += lines.Text() + "\n"
		}
		check(t, cmd.Wait())
		wantLines(t, log, `.* info stopped`)
		_, err = os.Stat(strings.TrimPrefix(address, "unix://"))
		wantEqual(t, "the socket is gone", os.IsNotExist(err), true)
	})
}

func TestShutdownStopsAdmissionAndAnswersEveryWaiterAfterTheGrace(t *testing.T) {
	forEachStopSignal(t, func(t *testing.T, signal syscall.Signal) {
		late := sample(t, "wpost-2k", "late")
		d, calls := draining(t, signal, "2s", 3)
		wantEqual(t, "health", d.health(t, "cuzk.v1.ProvingEngine"), healthpb.HealthCheckResponse_NOT_SERVING)
		wantCode(t, d.startProving(patient(t), late).wait(), codes.Unavailable, "shutting down")

		wantFailure(t, d.await(t, "slow"), "try again: ", "shut down")
		for _, waiter := range calls {
			wantFailure(t, waiter.result(t), "try again: ", "shut down")
		}
		wantEqual(t, "exit code", d.awaitExit(t), 0)
		wantText(t, d.log(t), "accepted jobs have 2 s to finish")
	})
}

// draining returns a daemon that has been told to stop, and the calls that keep it from doing so.
func draining(t *testing.T, signal syscall.Signal, grace string, callers int) (d *daemon, calls []*call) {
	t.Helper()
	d = serve(t, withStatusPages+`daemon.shutdown_grace = "`+grace+`"`)
	slow := slowJob(t, "slow")
	for range callers {
		calls = append(calls, d.startProving(patient(t), slow))
	}
	d.awaitLoad(t, len(calls))
	check(t, d.cmd.Process.Signal(signal))
	eventually(t, "/healthz reports the shutdown", func() bool {
		response, _ := d.get(t, "/healthz")
		return response.StatusCode == http.StatusServiceUnavailable
	})
	return d, calls
}

func TestHealthWatchersHearOfTheDrain(t *testing.T) {
	d := serve(t, "")
	health := healthpb.NewHealthClient(d.conn)
	hear := func(watch healthpb.Health_WatchClient, want healthpb.HealthCheckResponse_ServingStatus) {
		got, err := watch.Recv()
		check(t, err)
		wantEqual(t, "health", got.Status, want)
	}
	unknown := &healthpb.HealthCheckRequest{Service: "nobody"}
	_, err := health.Check(patient(t), unknown)
	wantCode(t, err, codes.NotFound)
	watch, err := health.Watch(patient(t), unknown)
	check(t, err)
	hear(watch, healthpb.HealthCheckResponse_SERVICE_UNKNOWN)

	watch, err = health.Watch(patient(t), &healthpb.HealthCheckRequest{})
	check(t, err)
	hear(watch, healthpb.HealthCheckResponse_SERVING)
	check(t, d.cmd.Process.Signal(syscall.SIGTERM))
	hear(watch, healthpb.HealthCheckResponse_NOT_SERVING)
	wantEqual(t, "exit code", d.awaitExit(t), 0)
}

func TestAWinningPoStIsProvedDuringTheDrain(t *testing.T) {
	r := sample(t, "winning-2k", "late")
	d, _ := draining(t, syscall.SIGTERM, "1h", 20)
	wantProof(t, r, dial(t, d.address).prove(t, r))
}

func TestASecondCtrlCEndsTheDrainAndASecondSIGTERMDoesNot(t *testing.T) {
	d, calls := draining(t, syscall.SIGINT, "1h", 20)
	time.Sleep(500 * time.Millisecond) // A signal that follows another at once is taken for its echo.
	check(t, d.cmd.Process.Signal(syscall.SIGTERM))
	time.Sleep(500 * time.Millisecond)
	wantEqual(t, "jobs that have failed", d.status(t).TotalProofsFailed, 0)

	check(t, d.cmd.Process.Signal(syscall.SIGINT))
	cutShort := 0
	for _, waiter := range calls {
		if got := waiter.result(t); got.Status != pb.AwaitProofResponse_COMPLETED {
			wantFailure(t, got, "try again: ", "shut down")
			cutShort++
		}
	}
	wantEqual(t, "some were cut short", cutShort > 0, true)
	wantEqual(t, "exit code", d.awaitExit(t), 0)
}

func TestSignalsThatAskForAReloadLoseNoJob(t *testing.T) {
	d := serve(t, withStatusPages)
	r := sample(t, "wpost-2k", "")
	proving := d.startProving(patient(t), r)
	for line, signal := range map[string]syscall.Signal{"was reloaded": syscall.SIGHUP, "SIGUSR1 is ignored": syscall.SIGUSR1, "SIGUSR2 is ignored": syscall.SIGUSR2} {
		check(t, d.cmd.Process.Signal(signal))
		d.awaitLog(t, line)
	}
	wantProof(t, r, proving.result(t))
	d.wantPage(t, "/healthz", http.StatusOK)
}
