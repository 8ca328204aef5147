// gRPC reflection, which grpcurl goes by.

package daemon

import (
	"io"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	reflectionpb "google.golang.org/grpc/reflection/grpc_reflection_v1"
)

// The two versions have the same messages, and gRPC 1.51 serves only this one.
const reflectionMethod = "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo"

func TestReflectionAnswersEachQuestionOfAStream(t *testing.T) {
	d := serve(t, "")
	stream, err := d.conn.NewStream(patient(t), &grpc.StreamDesc{ClientStreams: true, ServerStreams: true}, reflectionMethod)
	check(t, err)
	var answer reflectionpb.ServerReflectionResponse
	ask := func(question *reflectionpb.ServerReflectionRequest) string {
		check(t, stream.SendMsg(question))
		check(t, stream.RecvMsg(&answer))
		return answer.String()
	}

	wantText(t, ask(&reflectionpb.ServerReflectionRequest{MessageRequest: &reflectionpb.ServerReflectionRequest_ListServices{}}),
		"cuzk.v1.ProvingEngine", "grotto.v1.Introspection", "grpc.health.v1.Health", "grpc.reflection.v1alpha.ServerReflection")
	for _, symbol := range [][2]string{{"nobody", "error_response"}, {"cuzk.v1.ProvingEngine", "SubmitProofRequest"}} {
		wantText(t, ask(&reflectionpb.ServerReflectionRequest{
			MessageRequest: &reflectionpb.ServerReflectionRequest_FileContainingSymbol{FileContainingSymbol: symbol[0]},
		}), symbol[1])
	}
	check(t, stream.CloseSend())
	wantEqual(t, "the end", stream.RecvMsg(&answer), io.EOF)

	t.Run("and refuses what it cannot answer", func(t *testing.T) {
		wantCode(t, d.send(patient(t), "/grpc.reflection.v9.ServerReflection/ServerReflectionInfo", []byte{}), codes.Unimplemented)
		wantCode(t, d.send(patient(t), reflectionMethod, []byte{0xff}), codes.Internal)
	})
}
