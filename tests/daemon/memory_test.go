// What requests cost in memory and threads, whatever their size and shape.

package daemon

import (
	"bytes"
	"context"
	"fmt"
	"regexp"
	"runtime"
	"strconv"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protowire"

	pb "grotto/tests/daemon/cuzkpb"
)

// On the CPU, this leaves 94 MiB for sealing requests, 32 for WindowPoSt and 2 for WinningPoSt.
const smallBudget = "memory.total_budget = '1GiB'\n"

const smallBudgetsTurns = 6 // Its quota for arriving requests is 384 MiB.

// procStatus returns a number from the kernel's report on the daemon. Sizes are in MiB.
func (d *daemon) procStatus(t *testing.T, name string) int {
	t.Helper()
	report := readFile(t, fmt.Sprintf("/proc/%d/status", d.cmd.Process.Pid))
	match := regexp.MustCompile(name + `:\s+(\d+)( kB)?`).FindStringSubmatch(report)
	value, err := strconv.Atoi(match[1])
	check(t, err)
	if match[2] != "" {
		return value / 1024
	}
	return value
}

func (d *daemon) wantAtMost(t *testing.T, name string, most int) {
	t.Helper()
	got := d.procStatus(t, name)
	t.Logf("%s is %d", name, got)
	if got > most {
		t.Errorf("%s is %d, want at most %d", name, got, most)
	}
}

// verbatim sends bytes as the message, and ignores the reply.
type verbatim struct{}

func (verbatim) Name() string                  { return "proto" }
func (verbatim) Marshal(v any) ([]byte, error) { return v.([]byte), nil }
func (verbatim) Unmarshal([]byte, any) error   { return nil }

func (c *client) send(ctx context.Context, method string, message []byte) error {
	return c.conn.Invoke(ctx, method, message, nil, grpc.ForceCodec(verbatim{}), grpc.MaxCallSendMsgSize(len(message)))
}

func bytesField(number protowire.Number, contents []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(nil, number, protowire.BytesType), contents)
}

func kindField(kind pb.ProofKind) []byte { return []byte{2 << 3, byte(kind)} }

func forEachTransport(t *testing.T, config string, test func(*testing.T, *daemon, *client)) {
	for name, address := range map[string]string{"TCP": "127.0.0.1:0", "Unix socket": tempSocket(t)} {
		t.Run(name, func(t *testing.T) {
			d := start(t, serveCommand(t, address, config))
			test(t, d, d.client)
		})
	}
	t.Run("TLS", func(t *testing.T) {
		token := fmt.Sprintf("token_file = %q", tempFile(t, "token", testToken))
		d := serveTLS(t, certify(t, "authority", nil, time.Hour), config, token)
		test(t, d.daemon, d.dialAs(t, nil, testToken))
	})
}

func TestOversizedMessageIsToldTheLimit(t *testing.T) {
	oversized := make([]byte, 257*mebibyte)
	forEachTransport(t, "", func(t *testing.T, d *daemon, c *client) {
		for _, method := range []string{pb.ProvingEngine_Prove_FullMethodName, pb.ProvingEngine_GetStatus_FullMethodName} {
			wantCode(t, c.send(patient(t), method, oversized), codes.ResourceExhausted, "larger than max")
		}
		c.status(t)
	})
}

// gRPC cancels calls of its own choosing if their turns do not really hold them.
func TestEveryTurnHoldsTheLargestRealRequest(t *testing.T) {
	post := junkPoSt(56 * mebibyte)
	d := serve(t, "memory.total_budget = '2GiB'")
	var calls []*call
	for range 12 {
		calls = append(calls, d.startProving(patient(t), post))
	}
	for _, whole := range calls {
		wantCode(t, whole.wait(), codes.Unimplemented, "the request needs 56.0 MiB")
	}
}

func TestOversizedMessageIsRefusedWithinTheQuota(t *testing.T) {
	oversized := make([]byte, 1_200_000_000)
	for _, method := range []string{pb.ProvingEngine_Prove_FullMethodName, pb.ProvingEngine_GetStatus_FullMethodName} {
		forEachTransport(t, smallBudget, func(t *testing.T, d *daemon, c *client) {
			wantCode(t, c.send(patient(t), method, oversized), codes.ResourceExhausted)
			d.wantAtMost(t, "VmHWM", 512)
			c.status(t)
		})
	}
}

func TestBurstsStayWithinTheQueuesShareAndAreGivenBack(t *testing.T) {
	junk := bytesField(10, bytes.Repeat([]byte("x"), 50_000_000))
	porep := bytesField(1, append(kindField(pb.ProofKind_POREP_SEAL_COMMIT), junk...))
	forEachTransport(t, smallBudget, func(t *testing.T, d *daemon, c *client) {
		before := d.procStatus(t, "VmRSS")
		for range 2 {
			errors := make(chan error, 32)
			for range cap(errors) {
				go func() { errors <- c.send(patient(t), pb.ProvingEngine_Prove_FullMethodName, porep) }()
			}
			wantFailure(t, c.prove(t, junkPoSt(mebibyte)), "invalid input: ")
			counts := map[codes.Code]int{}
			for range cap(errors) {
				counts[status.Code(<-errors)]++
			}
			if counts[codes.OK] == 0 || counts[codes.OK]+counts[codes.ResourceExhausted] != cap(errors) {
				t.Errorf("got the codes %v, want some let in and the rest told to try again", counts)
			}
		}
		d.wantAtMost(t, "VmHWM", before+512)
		eventually(t, "the memory is given back", func() bool {
			return d.procStatus(t, "VmRSS") < before+32 && d.metric(t, "grotto_host_reserved_bytes") == 0
		})
	})
}

// junkPoSt is let in like any WinningPoSt of its size, and then fails quickly.
func junkPoSt(size int) *request {
	return &request{ProofKind: pb.ProofKind_WINNING_POST, VanillaProofs: [][]byte{make([]byte, size)}}
}

func TestTinyFieldsCostLittleMoreThanTheirSize(t *testing.T) {
	const size = 16
	repeat := func(field []byte) []byte { return bytes.Repeat(field, size*mebibyte/len(field)) }
	emptyProofs := append(kindField(pb.ProofKind_WINDOW_POST_PARTITION), repeat(bytesField(11, nil))...)
	unknown := repeat(bytesField(15, nil))
	d := serve(t, "")
	before := d.procStatus(t, "VmHWM")

	for _, c := range []struct {
		method   string
		message  []byte
		mentions string
	}{
		{"SubmitProof", emptyProofs, "more than 65536 vanilla_proofs"},
		{"Prove", bytesField(1, emptyProofs), "more than 65536 vanilla_proofs"},
		{"Prove", repeat(bytesField(1, bytes.Repeat(bytesField(11, nil), 50))), "more than 65536 vanilla_proofs"},
		{"Prove", repeat(bytesField(1, nil)), "fields"},
		{"Prove", bytesField(1, unknown), "fields"},
		{"SubmitProof", bytesField(22, unknown), "randomness is far too long"},
		{"AwaitProof", unknown, "fields"},
		{"CancelProof", unknown, "fields"},
		{"GetStatus", unknown, "fields"},
		{"GetMetrics", unknown, "fields"},
		{"PreloadSRS", unknown, "fields"},
		{"EvictSRS", unknown, "fields"},
	} {
		t.Run(c.method, func(t *testing.T) {
			wantCode(t, d.send(patient(t), "/cuzk.v1.ProvingEngine/"+c.method, c.message), codes.InvalidArgument, c.mentions)
		})
	}
	check(t, d.send(patient(t), "/grpc.health.v1.Health/Check", unknown))
	wantCode(t, d.send(patient(t), reflectionMethod, unknown), codes.InvalidArgument, "far too long")
	d.wantAtMost(t, "VmHWM", before+4*size)
}

func TestLargeMessagesAreParsedAsSmallOnesAre(t *testing.T) {
	d := serve(t, "")
	for _, size := range []int{10, 100_000} {
		// An unknown field comes first, and the kind last.
		post := append(bytesField(15, make([]byte, size)), bytesField(11, []byte("junk"))...)
		post = append(post, bytesField(1, []byte(fmt.Sprint(size)))...)
		post = append(post, kindField(pb.ProofKind_WINNING_POST)...)
		check(t, d.send(patient(t), pb.ProvingEngine_SubmitProof_FullMethodName, post))
		wantFailure(t, d.await(t, fmt.Sprint(size)), "invalid input: ")

		wantCode(t, d.send(patient(t), pb.ProvingEngine_SubmitProof_FullMethodName, post[:size]), codes.Internal)
		wantCode(t, d.send(patient(t), pb.ProvingEngine_Prove_FullMethodName, bytesField(1, post[:size])), codes.Internal)
	}
}

func TestWaitingCallsHoldNoThreads(t *testing.T) {
	const each = 60
	d := serve(t, "pipeline.max_gpu_queue_depth = 1")
	slow := slowJob(t, "slow")
	d.submit(t, slow)
	d.awaitStart(t)
	before := d.procStatus(t, "Threads")

	ctx, hangUp := context.WithCancel(patient(t))
	defer hangUp()
	awaited := make(chan *result, each)
	for range each {
		go func() {
			got, _ := d.AwaitProof(patient(t), &pb.AwaitProofRequest{JobId: "slow"})
			awaited <- got
		}()
	}
	slow.RequestId = "waiting"
	for range each {
		go d.PreloadSRS(ctx, &pb.PreloadSrsRequest{CircuitId: "snap-2k"})
		d.startProving(ctx, slow)
	}
	d.awaitLoad(t, 1+each)
	// gRPC's own pool may grow to two threads for each core.
	d.wantAtMost(t, "Threads", before+each/2+2*runtime.NumCPU())

	hangUp()
	d.awaitLoad(t, 1)
	d.cancel(t, "slow")
	for range each {
		wantStatus(t, <-awaited, pb.AwaitProofResponse_CANCELLED)
	}
}
