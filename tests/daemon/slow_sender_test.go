// Callers that send a request oddly or never finish it, written frame by frame.

package daemon

import (
	"bytes"
	"encoding/binary"
	"io"
	"net"
	"testing"
	"testing/iotest"
	"time"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/encoding/gzip"

	pb "grotto/tests/daemon/cuzkpb"
)

// framedCall is a call on a connection of its own. Its frames wait in `unsent`.
type framedCall struct {
	*http2.Framer
	connection net.Conn
	unsent     bytes.Buffer
}

func beginFramedCall(t *testing.T, address, method string) *framedCall {
	connection, err := net.Dial("tcp", address)
	check(t, err)
	t.Cleanup(func() { connection.Close() })
	check(t, connection.SetDeadline(time.Now().Add(patience)))
	c := &framedCall{connection: connection}
	c.Framer = http2.NewFramer(&c.unsent, connection)
	c.ReadMetaHeaders = hpack.NewDecoder(4096, nil)

	var headers bytes.Buffer
	encoder := hpack.NewEncoder(&headers)
	for _, header := range [][2]string{
		{":method", "POST"}, {":scheme", "http"}, {":authority", address},
		{":path", method}, {"content-type", "application/grpc"}, {"te", "trailers"},
	} {
		check(t, encoder.WriteField(hpack.HeaderField{Name: header[0], Value: header[1]}))
	}
	c.unsent.WriteString(http2.ClientPreface)
	check(t, c.WriteSettings())
	check(t, c.WriteHeaders(http2.HeadersFrameParam{StreamID: 1, BlockFragment: headers.Bytes(), EndHeaders: true}))
	return c
}

func (c *framedCall) trailers(t *testing.T) map[string]string {
	for {
		frame, err := c.ReadFrame()
		check(t, err)
		if headers, ok := frame.(*http2.MetaHeadersFrame); ok && headers.StreamEnded() {
			values := map[string]string{}
			for _, field := range headers.Fields {
				values[field.Name] = field.Value
			}
			return values
		}
	}
}

// prefixedPoSt is a junk WinningPoSt after the five bytes that gRPC puts before a message.
func prefixedPoSt(size int) []byte {
	message := append(kindField(pb.ProofKind_WINNING_POST), bytesField(11, make([]byte, size))...)
	message = append(message, bytesField(1, []byte("framed"))...)
	return append(binary.BigEndian.AppendUint32([]byte{0}, uint32(len(message))), message...)
}

// stallAfter sends the start of a WinningPoSt that takes most of its share of smallBudget.
func stallAfter(t *testing.T, d *daemon, sent int) *framedCall {
	c := beginFramedCall(t, d.address, pb.ProvingEngine_SubmitProof_FullMethodName)
	for rest := prefixedPoSt(3 * mebibyte / 2)[:sent]; len(rest) > 0; rest = rest[4096:] {
		check(t, c.WriteData(1, false, rest[:4096]))
	}
	check(t, c.WritePing(false, [8]byte{}))
	_, err := c.unsent.WriteTo(c.connection)
	check(t, err)
	for { // The answer to the ping shows that all before it has been read.
		frame, err := c.ReadFrame()
		check(t, err)
		if ping, ok := frame.(*http2.PingFrame); ok && ping.IsAck() {
			return c
		}
	}
}

func TestStalledSenderHoldsOnlyWhatItSentUntilItHangsUp(t *testing.T) {
	d := serve(t, smallBudget)
	post := junkPoSt(3 * mebibyte / 2)
	isLetIn := func() bool { return d.startProving(patient(t), post).wait() == nil }
	stallAfter(t, d, 8192)
	wantEqual(t, "a PoSt is let in beside the start of another", isLetIn(), true)

	d = serve(t, smallBudget)
	greedy := stallAfter(t, d, mebibyte)
	wantEqual(t, "a PoSt is let in beside most of another", isLetIn(), false)
	check(t, greedy.connection.Close())
	eventually(t, "a PoSt is let in", isLetIn)
}

func TestStalledSenderIsRefusedAndPoStsAreLetInAgain(t *testing.T) {
	t.Parallel() // It only waits.
	d := serve(t, smallBudget)
	stalled := stallAfter(t, d, mebibyte)
	post := junkPoSt(3 * mebibyte / 2)
	post.RequestId = "crowded out"
	wantCode(t, d.startProving(patient(t), post).wait(), codes.ResourceExhausted, "the queue is full")
	wantEqual(t, "refusals", d.metric(t, `grotto_jobs_refused_total{proof_kind="winning_post"}`), 1)
	d.awaitLog(t, `request "crowded out" was refused`)

	trailers := stalled.trailers(t)
	wantEqual(t, "the stalled call's code", trailers["grpc-status"], "14")
	wantText(t, trailers["grpc-message"], "try again", "too slowly")
	wantFailure(t, d.prove(t, post), "invalid input: ")
}

func TestMessageThatNoHandlerReadsIsNotKept(t *testing.T) {
	t.Parallel() // It only waits.
	d := serve(t, smallBudget)
	post := junkPoSt(3 * mebibyte / 2)
	watch, err := d.conn.NewStream(t.Context(), &grpc.StreamDesc{ServerStreams: true}, "/grpc.health.v1.Health/Watch")
	check(t, err)
	check(t, watch.SendMsg(post))
	check(t, watch.RecvMsg(&pb.GetStatusRequest{}))
	eventually(t, "a PoSt is let in", func() bool {
		time.Sleep(200 * time.Millisecond)
		return d.startProving(patient(t), post).wait() == nil
	})
}

func TestMessageCutShortFailsItsCall(t *testing.T) {
	d := serve(t, "")
	for _, method := range []string{pb.ProvingEngine_SubmitProof_FullMethodName, pb.ProvingEngine_Prove_FullMethodName} {
		for _, sent := range []int{0, 3, 100, 5000} {
			c := beginFramedCall(t, d.address, method)
			check(t, c.WriteData(1, true, prefixedPoSt(10_000)[:sent]))
			_, err := c.unsent.WriteTo(c.connection)
			check(t, err)
			wantEqual(t, "code", c.trailers(t)["grpc-status"], "13")
		}
	}
}

func TestPaddedFramesMayArriveByteByByte(t *testing.T) {
	d := serve(t, "")
	for _, size := range []int{10, 5000} {
		c := beginFramedCall(t, d.address, pb.ProvingEngine_SubmitProof_FullMethodName)
		message := prefixedPoSt(size)
		check(t, c.WriteDataPadded(1, false, message[:3], make([]byte, 200)))
		check(t, c.WriteData(1, false, nil))
		check(t, c.WriteDataPadded(1, true, message[3:], make([]byte, 7)))
		_, err := io.Copy(c.connection, iotest.OneByteReader(&c.unsent))
		check(t, err)
		wantEqual(t, "code", c.trailers(t)["grpc-status"], "0")
		wantFailure(t, d.await(t, "framed"), "invalid input: ")
	}
}

func TestCompressedRequestIsRefused(t *testing.T) {
	d := serve(t, "")
	before := d.procStatus(t, "VmHWM")
	_, err := d.SubmitProof(patient(t), junkPoSt(64*mebibyte), grpc.UseCompressor(gzip.Name))
	wantCode(t, err, codes.Unimplemented)
	d.wantAtMost(t, "VmHWM", before+32)
}
