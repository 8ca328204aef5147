// Who may call: the warning and the allow-lists. Linux gives all of 127.0.0.0/8 to loopback, so a
// caller can have an address of its own.

package daemon

import (
	"context"
	"io"
	"net"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	reflectionpb "google.golang.org/grpc/reflection/grpc_reflection_v1alpha"

	pb "grotto/tests/daemon/cuzkpb"
)

func dialerAt(source string) *net.Dialer {
	return &net.Dialer{LocalAddr: &net.TCPAddr{IP: net.ParseIP(source)}}
}

func dialWith(t *testing.T, address string, options ...grpc.DialOption) *client {
	t.Helper()
	conn, err := grpc.NewClient("passthrough:///"+address, append(options, grpc.WithNoProxy())...)
	check(t, err)
	t.Cleanup(func() { conn.Close() })
	return &client{pb.NewProvingEngineClient(conn), conn}
}

func dialFrom(t *testing.T, source, address string) *client {
	return dialWith(t, address, grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithContextDialer(func(ctx context.Context, address string) (net.Conn, error) {
			return dialerAt(source).DialContext(ctx, "tcp", address)
		}))
}

// tryEachService makes one harmless call to each service, and returns the errors by its name.
func (c *client) tryEachService(t *testing.T) map[string]error {
	errors := map[string]error{}
	_, errors["proving"] = c.GetStatus(patient(t), &pb.GetStatusRequest{})
	errors["introspection"] = c.conn.Invoke(patient(t), "/grotto.v1.Introspection/GetTimeline", &pb.GetStatusRequest{}, &pb.GetStatusRequest{})
	_, errors["health"] = healthpb.NewHealthClient(c.conn).Check(patient(t), &healthpb.HealthCheckRequest{})

	stream, err := reflectionpb.NewServerReflectionClient(c.conn).ServerReflectionInfo(patient(t))
	if err == nil {
		// If this fails, receiving gives the reason.
		stream.Send(&reflectionpb.ServerReflectionRequest{MessageRequest: &reflectionpb.ServerReflectionRequest_ListServices{}})
		_, err = stream.Recv()
		stream.CloseSend()
	}
	errors["reflection"] = err
	return errors
}

func (c *client) wantEachService(t *testing.T, code codes.Code) {
	t.Helper()
	for _, err := range c.tryEachService(t) {
		if code == codes.OK {
			check(t, err)
		} else {
			wantCode(t, err, code)
		}
	}
}

func (d *daemon) getFrom(t *testing.T, source, path string) (code int, body string) {
	t.Helper()
	browser := http.Client{Transport: &http.Transport{DialContext: dialerAt(source).DialContext}}
	response, err := browser.Get("http://" + d.httpAddress(t) + path)
	check(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	check(t, err)
	return response.StatusCode, string(text)
}

func TestListeningWideUnprotectedWarns(t *testing.T) {
	const wideStatus = `daemon.status_listen = "0.0.0.0:0"` + "\n"
	log := start(t, serveCommand(t, "0.0.0.0:0", wideStatus)).log(t)
	wantLines(t, log,
		`.* warning anyone who can reach 0\.0\.0\.0:0 can submit .* daemon\.allow`,
		`.* warning anyone who can reach 0\.0\.0\.0:0 can read .* daemon\.status_allow`)

	log = start(t, serveCommand(t, "0.0.0.0:0", wideStatus+`daemon.allow = ["127.0.0.1"]`)).log(t)
	wantEqual(t, "warnings with a list", strings.Count(log, "anyone who"), 0)
}

func TestAllowList(t *testing.T) {
	d := serve(t, withStatusPages+`daemon.allow = ["127.0.0.1", "127.0.1.0/24"]`)

	t.Run("serves those on it", func(t *testing.T) {
		listed := dialFrom(t, "127.0.1.9", d.address)
		listed.wantEachService(t, codes.OK)
		r := sample(t, "wpost-2k", "")
		wantProof(t, r, listed.prove(t, r))
		large := &request{ProofKind: pb.ProofKind_POREP_SEAL_COMMIT, VanillaProof: make([]byte, 8*mebibyte)}
		wantFailure(t, listed.prove(t, large), "invalid input: ")
		code, _ := d.getFrom(t, "127.0.1.9", "/status")
		wantEqual(t, "code", code, http.StatusOK)
	})

	t.Run("turns others away", func(t *testing.T) {
		dialFrom(t, "127.0.0.2", d.address).wantEachService(t, codes.Unavailable)
		for _, path := range []string{"/", "/dashboard.json", "/status", "/metrics", "/healthz"} {
			code, body := d.getFrom(t, "127.0.0.2", path)
			wantEqual(t, path, code, http.StatusForbidden)
			wantEqual(t, path, body, "127.0.0.2 is not in daemon.allow\n")
		}
		wantLines(t, d.log(t), `.* warning 127\.0\.0\.2 was turned away: it is not in daemon\.allow`)
		denials := d.metric(t, `grotto_access_denied_total{reason="address"}`)
		wantEqual(t, "each is counted", denials >= 6, true)
		wantEqual(t, "not each is logged", float64(strings.Count(d.log(t), "turned away")) < denials, true)
	})

	t.Run("keeps its port from a second daemon", func(t *testing.T) {
		second := fail(t, serveCommand(t, d.address, `daemon.allow = ["127.0.0.1"]`))
		wantText(t, second.stderr, "cannot listen on "+d.address)
	})

	t.Run("cancels for a caller who hangs up", func(t *testing.T) {
		caller := dialFrom(t, "127.0.0.1", d.address)
		caller.startProving(patient(t), slowJob(t, ""))
		d.awaitLoad(t, 1)
		check(t, caller.conn.Close())
		d.awaitLoad(t, 0)
		wantEqual(t, "cancelled", d.metric(t, `grotto_jobs_cancelled_total{proof_kind="porep_c2"}`), 1)
	})
}

func TestStatusPortMayHaveItsOwnList(t *testing.T) {
	d := serve(t, withStatusPages+"daemon.allow = ['127.0.0.1']\ndaemon.status_allow = ['127.0.0.2']")
	code, _ := d.getFrom(t, "127.0.0.2", "/metrics")
	wantEqual(t, "code for Prometheus", code, http.StatusOK)
	dialFrom(t, "127.0.0.2", d.address).wantEachService(t, codes.Unavailable)
	_, body := d.getFrom(t, "127.0.0.1", "/metrics")
	wantEqual(t, "page for Curio", body, "127.0.0.1 is not in daemon.status_allow\n")
}

func TestShutdownAnswersCallersOnTheAllowList(t *testing.T) {
	d := serve(t, "daemon.allow = ['127.0.0.1']\ndaemon.shutdown_grace = 0")
	waiting := d.startProving(patient(t), slowJob(t, ""))
	d.awaitLoad(t, 1)
	check(t, d.cmd.Process.Signal(syscall.SIGTERM))
	wantFailure(t, waiting.result(t), "try again: ", "shut down")
	wantEqual(t, "exit code", d.awaitExit(t), 0)
}

func TestAllowListLeavesAUnixSocketAlone(t *testing.T) {
	start(t, serveCommand(t, tempSocket(t), `daemon.allow = ["127.0.0.2"]`)).wantEachService(t, codes.OK)
}
