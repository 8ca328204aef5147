// SIGTERM and SIGINT. cuzk does not handle the one, and stays up after the other.

package daemon

import (
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"

	"google.golang.org/grpc/codes"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"

	pb "grotto/tests/daemon/cuzkpb"
)

func forEachStopSignal(t *testing.T, test func(*testing.T, syscall.Signal)) {
	t.Run("SIGTERM", func(t *testing.T) { test(t, syscall.SIGTERM) })
	t.Run("SIGINT", func(t *testing.T) { test(t, syscall.SIGINT) })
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

func TestShutdownStopsAdmissionAndAnswersEveryWaiterAfterTheGrace(t *testing.T) {
	forEachStopSignal(t, func(t *testing.T, signal syscall.Signal) {
		d := serve(t, withStatusPages+`daemon.shutdown_grace = "2s"`)
		late, slow := sample(t, "winning-2k", "late"), slowJob(t, "slow")
		var calls []*call
		for range 3 {
			calls = append(calls, d.startProving(patient(t), slow))
		}
		d.awaitLoad(t, len(calls))

		check(t, d.cmd.Process.Signal(signal))
		eventually(t, "/healthz reports the shutdown", func() bool {
			response, _ := d.get(t, "/healthz")
			return response.StatusCode == http.StatusServiceUnavailable
		})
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
