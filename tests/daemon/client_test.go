// A client that dials as Curio's does, and shorthands for its calls.

package daemon

import (
	"context"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"

	pb "grotto/tests/daemon/cuzkpb"
)

const (
	mebibyte     = 1 << 20
	messageLimit = 256 * mebibyte
)

type (
	request = pb.SubmitProofRequest
	result  = pb.AwaitProofResponse
)

type client struct {
	pb.ProvingEngineClient
	conn *grpc.ClientConn
}

// dial uses Curio's options. There are no retries and no waiting for the daemon to listen.
func dial(t *testing.T, address string) *client {
	t.Helper()
	if !strings.HasPrefix(address, "unix:") {
		address = "dns:///" + address
	}
	conn, err := grpc.NewClient(address,
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(messageLimit), grpc.MaxCallSendMsgSize(messageLimit)))
	check(t, err)
	t.Cleanup(func() { conn.Close() })
	return &client{pb.NewProvingEngineClient(conn), conn}
}

// call is a Prove call that runs in the background.
type call struct {
	done     chan struct{}
	response *pb.ProveResponse
	err      error
}

func (c *client) startProving(ctx context.Context, r *request) *call {
	started := &call{done: make(chan struct{})}
	go func() {
		defer close(started.done)
		started.response, started.err = c.Prove(ctx, &pb.ProveRequest{Submit: r})
	}()
	return started
}

func (c *call) wait() error {
	<-c.done
	return c.err
}

func (c *call) result(t *testing.T) *result {
	t.Helper()
	check(t, c.wait())
	return c.response.Result
}

func (c *client) prove(t *testing.T, r *request) *result {
	t.Helper()
	return c.startProving(patient(t), r).result(t)
}

func (c *client) submit(t *testing.T, r *request) *pb.SubmitProofResponse {
	t.Helper()
	response, err := c.SubmitProof(patient(t), r)
	check(t, err)
	return response
}

func (c *client) await(t *testing.T, id string) *result {
	t.Helper()
	response, err := c.AwaitProof(patient(t), &pb.AwaitProofRequest{JobId: id})
	check(t, err)
	return response
}

func (c *client) cancel(t *testing.T, id string) (wasRunning bool) {
	t.Helper()
	response, err := c.CancelProof(patient(t), &pb.CancelProofRequest{JobId: id})
	check(t, err)
	return response.WasRunning
}

func (c *client) preload(t *testing.T, circuit string) *pb.PreloadSrsResponse {
	t.Helper()
	response, err := c.PreloadSRS(patient(t), &pb.PreloadSrsRequest{CircuitId: circuit})
	check(t, err)
	return response
}

func (c *client) evict(t *testing.T, circuit string) *pb.EvictSrsResponse {
	t.Helper()
	response, err := c.EvictSRS(patient(t), &pb.EvictSrsRequest{CircuitId: circuit})
	check(t, err)
	return response
}

func (c *client) status(t *testing.T) *pb.GetStatusResponse {
	t.Helper()
	response, err := c.GetStatus(patient(t), &pb.GetStatusRequest{})
	check(t, err)
	return response
}

func (c *client) health(t *testing.T, service string) healthpb.HealthCheckResponse_ServingStatus {
	t.Helper()
	response, err := healthpb.NewHealthClient(c.conn).Check(patient(t), &healthpb.HealthCheckRequest{Service: service})
	check(t, err)
	return response.Status
}

// load is the sum that Curio's HasCapacity takes from MaxPending.
func load(s *pb.GetStatusResponse) (jobs int) {
	for _, queue := range s.Queues {
		jobs += int(queue.Pending + queue.InProgress)
	}
	return jobs
}

func (c *client) awaitLoad(t *testing.T, jobs int) {
	t.Helper()
	c.awaitProgress(t, "the load is "+strconv.Itoa(jobs), func(s *pb.GetStatusResponse) bool { return load(s) == jobs })
}

// awaitProgress gives up as soon as a job fails, since what it waits for will then not come.
func (c *client) awaitProgress(t *testing.T, what string, holds func(*pb.GetStatusResponse) bool) {
	t.Helper()
	failures := c.status(t).TotalProofsFailed
	eventually(t, what, func() bool {
		s := c.status(t)
		if s.TotalProofsFailed > failures {
			t.Fatalf("a job failed before %s", what)
		}
		return holds(s)
	})
}

func (c *client) awaitStart(t *testing.T) {
	t.Helper()
	c.awaitProgress(t, "a job starts", func(s *pb.GetStatusResponse) bool {
		return len(s.Queues) > 0 && s.Queues[0].InProgress > 0
	})
}

func (c *client) loadedKeys(t *testing.T) string {
	t.Helper()
	var circuits []string
	for _, key := range c.status(t).LoadedSrs {
		circuits = append(circuits, key.CircuitId)
	}
	return strings.Join(circuits, ",")
}

func (c *client) metric(t *testing.T, series string) float64 {
	t.Helper()
	response, err := c.GetMetrics(patient(t), &pb.GetMetricsRequest{})
	check(t, err)
	return metricIn(t, response.PrometheusText, series)
}

func metricIn(t *testing.T, text, series string) float64 {
	t.Helper()
	match := regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(series) + ` (\S+)$`).FindStringSubmatch(text)
	if match == nil {
		t.Fatalf("no series %s in:\n%s", series, text)
	}
	value, err := strconv.ParseFloat(match[1], 64)
	check(t, err)
	return value
}

func wantCode(t *testing.T, err error, code codes.Code, messageParts ...string) {
	t.Helper()
	if status.Code(err) != code {
		t.Fatalf("got %v, want the code %v", err, code)
	}
	wantText(t, status.Convert(err).Message(), messageParts...)
}

func wantStatus(t *testing.T, got *result, want pb.AwaitProofResponse_Status) {
	t.Helper()
	if got.GetStatus() != want {
		t.Fatalf("got {%v}, want %v", got, want)
	}
	wantEqual(t, "there is a proof", len(got.Proof) > 0, want == pb.AwaitProofResponse_COMPLETED)
}

func wantFailure(t *testing.T, got *result, prefix string, messageParts ...string) {
	t.Helper()
	wantStatus(t, got, pb.AwaitProofResponse_FAILED)
	if !strings.HasPrefix(got.ErrorMessage, prefix) {
		t.Errorf("got the message %q, want one that starts with %q", got.ErrorMessage, prefix)
	}
	wantText(t, got.ErrorMessage, messageParts...)
}

func TestAnAddressWithNoHostOrTooLargeAPortIsRefused(t *testing.T) {
	for _, address := range []string{"9820", "127.0.0.1:99999", "http://[::1]:65536"} {
		refusal := fail(t, (&daemon{address: address}).tool(t, "jobs"))
		wantText(t, refusal.stderr, "is not an address such as")
	}
}
