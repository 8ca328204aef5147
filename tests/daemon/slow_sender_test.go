// Callers that send a request oddly, slowly, or only in part.

package daemon

import (
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"net"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"time"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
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

// prefixed adds the five bytes that gRPC puts before a message.
func prefixed(message []byte) []byte {
	return append(binary.BigEndian.AppendUint32([]byte{0}, uint32(len(message))), message...)
}

func prefixedPoSt(size int) []byte {
	message := append(kindField(pb.ProofKind_WINNING_POST), bytesField(11, make([]byte, size))...)
	return prefixed(append(message, bytesField(1, []byte("framed"))...))
}

// sendPing returns when the daemon has read all that came before the ping.
func (c *framedCall) sendPing(t *testing.T) {
	check(t, c.WritePing(false, [8]byte{}))
	_, err := c.unsent.WriteTo(c.connection)
	check(t, err)
	for {
		frame, err := c.ReadFrame()
		check(t, err)
		if farewell, ok := frame.(*http2.GoAwayFrame); ok {
			t.Fatalf("the daemon cut the caller off: %s", farewell.DebugData())
		}
		if ping, ok := frame.(*http2.PingFrame); ok && ping.IsAck() {
			return
		}
	}
}

// stallAfter sends only the start of a WinningPoSt.
func stallAfter(t *testing.T, d *daemon, method string, sent int) *framedCall {
	c := beginFramedCall(t, d.address, method)
	check(t, c.WriteData(1, false, prefixedPoSt(3 * mebibyte / 2)[:sent]))
	c.sendPing(t)
	return c
}

// slowLink is a connection that carries only so many bytes a second to the daemon.
type slowLink struct {
	net.Conn
	rate int
	sent *atomic.Int64
}

func (l slowLink) Write(data []byte) (int, error) {
	time.Sleep(time.Duration(len(data)) * time.Second / time.Duration(l.rate))
	l.sent.Add(int64(len(data)))
	return l.Conn.Write(data)
}

func dialSlowly(t *testing.T, address string, rate int) (c *client, sent *atomic.Int64) {
	sent = new(atomic.Int64)
	return dialWith(t, address, grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithContextDialer(func(ctx context.Context, address string) (net.Conn, error) {
			connection, err := new(net.Dialer).DialContext(ctx, "tcp", address)
			return slowLink{connection, rate, sent}, err
		})), sent
}

func TestStalledSenderIsEndedHoweverLittleItSent(t *testing.T) {
	t.Parallel() // It only waits.
	d := serve(t, smallBudget)
	calls := []*framedCall{stallAfter(t, d, pb.ProvingEngine_GetStatus_FullMethodName, 100)}
	for _, sent := range []int{0, 3, 100, 8192} {
		calls = append(calls, stallAfter(t, d, pb.ProvingEngine_SubmitProof_FullMethodName, sent))
	}
	wantFailure(t, d.prove(t, junkPoSt(3*mebibyte/2)), "invalid input: ")

	for _, stalled := range calls {
		trailers := stalled.trailers(t)
		wantEqual(t, "the stalled call's code", trailers["grpc-status"], "14")
		wantText(t, trailers["grpc-message"], "try again", "too slowly")
	}
}

// holdTurns opens so many uploads that stall. Each is ended 10 s after it has got a turn.
func holdTurns(t *testing.T, d *daemon, count int) (calls []*framedCall) {
	for range count {
		calls = append(calls, stallAfter(t, d, pb.ProvingEngine_Prove_FullMethodName, 8192))
	}
	return calls
}

func hangUpAll(t *testing.T, calls []*framedCall) {
	for _, stalled := range calls {
		check(t, stalled.connection.Close())
	}
}

func submitFramed(t *testing.T, d *daemon) *framedCall {
	c := beginFramedCall(t, d.address, pb.ProvingEngine_SubmitProof_FullMethodName)
	check(t, c.WriteData(1, true, prefixedPoSt(10)))
	c.sendPing(t)
	return c
}

func TestSendersThatHangUpGiveBackTheirTurns(t *testing.T) {
	d := serve(t, smallBudget)
	hangUpAll(t, holdTurns(t, d, 20))
	wantFailure(t, d.prove(t, junkPoSt(mebibyte)), "invalid input: ")
}

// The calls between the two would take longer than patience to get their turns and be ended.
func TestNeitherTheOldestNorTheNewestUploadWaitsForAllTheOthers(t *testing.T) {
	d := serve(t, smallBudget)
	holders := holdTurns(t, d, smallBudgetsTurns)
	oldest := submitFramed(t, d)
	holdTurns(t, d, 150)
	newest := submitFramed(t, d)
	hangUpAll(t, holders)
	wantEqual(t, "the oldest's code", oldest.trailers(t)["grpc-status"], "0")
	wantEqual(t, "the newest's code", newest.trailers(t)["grpc-status"], "0")
}

func junkPoRep(size int) *request {
	return &request{ProofKind: pb.ProofKind_POREP_SEAL_COMMIT, VanillaProof: make([]byte, size)}
}

func TestManyRequestsShareOneSlowChannel(t *testing.T) {
	t.Parallel() // It only waits.
	for name, config := range map[string]string{"large budget": "", "small budget": smallBudget} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c, _ := dialSlowly(t, serve(t, config).address, 2_000_000)
			var calls []*call
			for range 60 {
				calls = append(calls, c.startProving(patient(t), junkPoRep(1_000_000)))
			}
			for _, slow := range calls {
				wantFailure(t, slow.result(t), "invalid input: ")
			}
		})
	}
}

// This budget's whole share for sealing holds less than four of the uploads.
func TestPoStsPassTenSealingUploadsOnTheirChannel(t *testing.T) {
	c, sent := dialSlowly(t, serve(t, "memory.total_budget = '2GiB'").address, 50_000_000)
	porep := junkPoRep(50_000_000)
	ctx, hangUp := context.WithCancel(patient(t))
	defer hangUp()
	for range 10 {
		c.startProving(ctx, porep)
	}
	eventually(t, "the uploads are under way", func() bool { return sent.Load() > 50_000_000 })

	window := junkPoSt(4 * mebibyte)
	window.ProofKind = pb.ProofKind_WINDOW_POST_PARTITION
	for _, post := range []*request{junkPoSt(200_000), window} {
		wantFailure(t, c.prove(t, post), "invalid input: ")
	}
	wantEqual(t, "requests that have been answered", c.status(t).TotalProofsFailed, 2)
	wantEqual(t, "uploads that were refused", c.metric(t, `grotto_jobs_refused_total{proof_kind="porep_c2"}`), 0)
}

// gRPC's default is to cut a caller off at the third ping in five minutes.
func TestKeepalivesDoNotCutOffAWaitingCaller(t *testing.T) {
	d := serve(t, "")
	c := beginFramedCall(t, d.address, pb.ProvingEngine_Prove_FullMethodName)
	for range 10 {
		c.sendPing(t)
	}
	check(t, c.WriteData(1, true, prefixed(bytesField(1, kindField(pb.ProofKind_WINNING_POST)))))
	_, err := c.unsent.WriteTo(c.connection)
	check(t, err)
	wantEqual(t, "code", c.trailers(t)["grpc-status"], "0")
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

func TestFramesMayArriveByteByByte(t *testing.T) {
	d := serve(t, "")
	for _, size := range []int{10, 5000} {
		c := beginFramedCall(t, d.address, pb.ProvingEngine_SubmitProof_FullMethodName)
		message := prefixedPoSt(size)
		check(t, c.WriteData(1, false, message[:3]))
		check(t, c.WriteData(1, false, nil))
		check(t, c.WriteData(1, true, message[3:]))
		_, err := io.Copy(c.connection, iotest.OneByteReader(&c.unsent))
		check(t, err)
		wantEqual(t, "code", c.trailers(t)["grpc-status"], "0")
		wantFailure(t, d.await(t, "framed"), "invalid input: ")
	}
}

// HTTP/2 allows padding, but gRPC's parser does not.
func TestPaddedFrameEndsOnlyItsOwnCall(t *testing.T) {
	d := serve(t, "")
	c := beginFramedCall(t, d.address, pb.ProvingEngine_SubmitProof_FullMethodName)
	check(t, c.WriteDataPadded(1, true, prefixedPoSt(10), make([]byte, 200)))
	_, err := c.unsent.WriteTo(c.connection)
	check(t, err)
	for {
		frame, err := c.ReadFrame()
		check(t, err)
		if _, isReset := frame.(*http2.RSTStreamFrame); isReset {
			break
		}
	}
	c.sendPing(t)
	wantFailure(t, d.prove(t, junkPoSt(10)), "invalid input: ")
}

func TestCompressedRequestIsRefused(t *testing.T) {
	d := serve(t, "")
	before := d.procStatus(t, "VmHWM")
	_, err := d.SubmitProof(patient(t), junkPoSt(64*mebibyte), grpc.UseCompressor(gzip.Name))
	wantCode(t, err, codes.Unimplemented)
	d.wantAtMost(t, "VmHWM", before+32)
}
