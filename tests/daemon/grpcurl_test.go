// grpcurl, which is given no .proto file and has only reflection to go by.

package daemon

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protojson"

	pb "grotto/tests/daemon/cuzkpb"
)

func TestGrpcurl(t *testing.T) {
	if testing.Short() {
		t.Skip("it compiles grpcurl, so only ./dev test --full runs it")
	}
	// With an empty build cache this compiles grpcurl, which can outlast patience.
	program := strings.TrimSpace(succeed(t, exec.CommandContext(t.Context(), "go", "tool", "-n", "grpcurl")))
	d := serve(t, "")
	grpcurl := func(t *testing.T, args ...string) string {
		t.Helper()
		return succeed(t, command(t, program, append([]string{"-plaintext", d.address}, args...)...))
	}
	invoke := func(t *testing.T, method, body string) string {
		t.Helper()
		cmd := command(t, program, "-plaintext", "-d", "@", d.address, method)
		cmd.Stdin = strings.NewReader(body)
		return succeed(t, cmd)
	}

	t.Run("lists the services", func(t *testing.T) {
		wantText(t, grpcurl(t, "list"), "cuzk.v1.ProvingEngine", "grotto.v1.Introspection", "grpc.health.v1.Health")
	})

	// Message names are not on the wire, but a client built from the reflected schema has them.
	t.Run("describes cuzk's service", func(t *testing.T) {
		description := grpcurl(t, "describe", "cuzk.v1.ProvingEngine")
		for method, message := range map[string]string{
			"SubmitProof": "SubmitProof", "AwaitProof": "AwaitProof", "Prove": "Prove", "CancelProof": "CancelProof",
			"GetStatus": "GetStatus", "GetMetrics": "GetMetrics", "PreloadSRS": "PreloadSrs", "EvictSRS": "EvictSrs",
		} {
			wantText(t, description,
				fmt.Sprintf("rpc %s ( .cuzk.v1.%[2]sRequest ) returns ( .cuzk.v1.%[2]sResponse );", method, message))
		}
	})

	t.Run("checks health", func(t *testing.T) {
		wantText(t, invoke(t, "grpc.health.v1.Health/Check", "{}"), `"SERVING"`)
	})

	t.Run("proves a sample file", func(t *testing.T) {
		path := sampleFile(t, "wpost-2k", 7)
		reply := invoke(t, "cuzk.v1.ProvingEngine/Prove", `{"submit": `+readFile(t, path)+`}`)
		var response pb.ProveResponse
		check(t, protojson.Unmarshal([]byte(reply), &response))
		wantProof(t, readRequest(t, path), response.Result)
	})
}
