// The eight calls over both transports, their error codes, and the limit on a message.

package daemon

import (
	"bytes"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/protobuf/proto"

	pb "grotto/tests/daemon/cuzkpb"
)

const uuid = `[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}`

func TestEveryCallOnEachTransport(t *testing.T) {
	for name, address := range map[string]string{"TCP": "127.0.0.1:0", "Unix socket": tempSocket(t)} {
		t.Run(name, func(t *testing.T) {
			d := start(t, serveCommand(t, address, ""))
			for _, service := range []string{"", "cuzk.v1.ProvingEngine"} {
				wantEqual(t, "health of "+service, d.health(t, service), healthpb.HealthCheckResponse_SERVING)
			}
			d.preload(t, "wpost-2k")

			unnamed := sample(t, "wpost-2k", "")
			submitted := d.submit(t, unnamed)
			wantLines(t, submitted.JobId, uuid)
			wantEqual(t, "queue_position", submitted.QueuePosition, 0)
			got := d.await(t, submitted.JobId)
			wantProof(t, unnamed, got)
			wantEqual(t, "was_running of a finished job", d.cancel(t, submitted.JobId), false)
			wantEqual(t, "the result is kept", proto.Equal(d.await(t, submitted.JobId), got), true)

			failed := d.prove(t, &request{ProofKind: pb.ProofKind_WINNING_POST})
			wantFailure(t, failed, "invalid input: ")
			wantLines(t, failed.JobId, uuid)

			s := d.status(t)
			wantEqual(t, "devices", len(s.Gpus), 1)
			wantEqual(t, "proofs completed", s.TotalProofsCompleted, 1)
			wantEqual(t, "proofs failed", s.TotalProofsFailed, 1)
			wantEqual(t, "cuzk_proofs_completed_total", d.metric(t, "cuzk_proofs_completed_total"), 1)
			wantEqual(t, "was_loaded", d.evict(t, "wpost-2k").WasLoaded, true)
		})
	}
}

func TestErrorCodes(t *testing.T) {
	d := serve(t, "")
	longID := &request{ProofKind: pb.ProofKind_WINNING_POST, RequestId: strings.Repeat("x", 1025)}
	for _, c := range []struct {
		name, method string
		request      proto.Message
		code         codes.Code
		mentions     string
	}{
		{"no kind", "SubmitProof", &request{}, codes.InvalidArgument, "proof_kind"},
		{"kind 5", "SubmitProof", &request{ProofKind: 5}, codes.InvalidArgument, "proof_kind"},
		{"long id", "SubmitProof", longID, codes.InvalidArgument, "request_id"},
		{"no submit", "Prove", &pb.ProveRequest{}, codes.InvalidArgument, "submit"},
		{"kind -1", "Prove", &pb.ProveRequest{Submit: &request{ProofKind: -1}}, codes.InvalidArgument, "proof_kind"},
		{"unknown job", "AwaitProof", &pb.AwaitProofRequest{JobId: "nobody"}, codes.NotFound, "nobody"},
		{"unknown circuit", "PreloadSRS", &pb.PreloadSrsRequest{CircuitId: "porep-1g"}, codes.InvalidArgument, "porep-1g"},
		{"missing key", "PreloadSRS", &pb.PreloadSrsRequest{CircuitId: "winning-32g"}, codes.FailedPrecondition, ".params"},
		{"unknown circuit", "EvictSRS", &pb.EvictSrsRequest{CircuitId: "porep-1g"}, codes.InvalidArgument, "porep-1g"},
	} {
		t.Run(c.method+" with "+c.name, func(t *testing.T) {
			err := d.conn.Invoke(patient(t), "/cuzk.v1.ProvingEngine/"+c.method, c.request, new(result))
			wantCode(t, err, c.code, c.mentions)
		})
	}
}

func TestMessageLimitIsCurios(t *testing.T) {
	d := serve(t, "")
	junk := bytes.Repeat([]byte("x"), messageLimit+1)
	ofSize := func(size int) *request {
		return &request{ProofKind: pb.ProofKind_POREP_SEAL_COMMIT, VanillaProof: junk[:size]}
	}

	t.Run("over cuzk's 128 MiB", func(t *testing.T) {
		wantFailure(t, d.prove(t, ofSize(129*mebibyte)), "invalid input: ")
	})
	t.Run("over 256 MiB", func(t *testing.T) {
		_, err := d.Prove(patient(t), &pb.ProveRequest{Submit: ofSize(len(junk))}, grpc.MaxCallSendMsgSize(2*messageLimit))
		wantCode(t, err, codes.ResourceExhausted, "Received message larger than max")
		wantEqual(t, "health afterwards", d.health(t, ""), healthpb.HealthCheckResponse_SERVING)
	})
}
