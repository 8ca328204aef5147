// deploy/haproxy.cfg, in the distribution's HAProxy, in front of two daemons.

package daemon

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"

	pb "grotto/tests/daemon/cuzkpb"
)

type fleet struct {
	*client // Of the one address that Curio would know.
	daemons [2]*daemon
	admin   string
}

// startFleet changes only the addresses and the user in the configuration that we ship.
func startFleet(t *testing.T) *fleet {
	f := &fleet{admin: filepath.Dir(strings.TrimPrefix(tempSocket(t), "unix://"))}
	config := readFile(t, "../../deploy/haproxy.cfg")
	replace := func(pattern, text string) {
		expression := regexp.MustCompile(pattern)
		if !expression.MatchString(config) {
			t.Fatalf("no %q in the configuration", pattern)
		}
		config = expression.ReplaceAllLiteralString(config, text)
	}
	servers := ""
	for i := range f.daemons {
		d := serve(t, withStatusPages)
		_, statusPort, _ := strings.Cut(d.httpAddress(t), ":")
		servers += fmt.Sprintf("    server prover%d %s port %s\n", i+1, d.address, statusPort)
		f.daemons[i] = d
	}
	replace(`(    server prover\d \S+ port \d+\n)+`, servers)
	replace(`bind \S+`, "bind fd@3")
	replace(`stats socket \S+`, "stats socket "+f.admin)
	replace(`user haproxy\s+group haproxy`, "")

	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	check(t, err)
	defer listener.Close()
	socket, err := listener.File()
	check(t, err)
	defer socket.Close()

	var log strings.Builder
	haproxy := command(t, "/usr/sbin/haproxy", "-db", "-f", tempFile(t, "haproxy.cfg", config))
	haproxy.ExtraFiles, haproxy.Stdout, haproxy.Stderr = []*os.File{socket}, &log, &log
	check(t, haproxy.Start())
	t.Cleanup(func() {
		haproxy.Wait()
		if t.Failed() {
			t.Logf("HAProxy's log:\n%s", &log)
		}
	})
	f.client = dial(t, listener.Addr().String())
	f.status(t)
	for i := range f.daemons {
		f.awaitStat(t, i, "check_status", "L7OK")
	}
	return f
}

func (f *fleet) tell(t *testing.T, line string) string {
	t.Helper()
	conn, err := net.Dial("unix", f.admin)
	check(t, err)
	defer conn.Close()
	fmt.Fprintln(conn, line)
	reply, err := io.ReadAll(conn)
	check(t, err)
	return strings.TrimSpace(string(reply))
}

func (f *fleet) setState(t *testing.T, daemon int, state string) {
	t.Helper()
	for _, backend := range []string{"grotto", "paused"} {
		wantEqual(t, "reply", f.tell(t, fmt.Sprintf("set server %s/prover%d state %s", backend, daemon+1, state)), "")
	}
}

func (f *fleet) awaitStat(t *testing.T, daemon int, column, want string) {
	t.Helper()
	eventually(t, fmt.Sprintf("%s of prover%d is %s", column, daemon+1, want), func() bool {
		// Of every proxy (-1), the servers (4).
		rows := strings.Split(f.tell(t, "show stat -1 4 -1"), "\n")
		return strings.Split(rows[daemon+1], ",")[slices.Index(strings.Split(rows[0], ","), column)] == want
	})
}

// restart is a daemon at the addresses of one that has exited.
func (f *fleet) restart(t *testing.T, daemon int) {
	old := f.daemons[daemon]
	f.daemons[daemon] = start(t, serveCommand(t, old.address, fmt.Sprintf("daemon.status_listen = %q", old.httpAddress(t))))
}

// hold opens a Prove call and keeps back its request, so the call lasts as long as a test likes.
func (f *fleet) hold(t *testing.T) grpc.ClientStream {
	t.Helper()
	held, err := f.conn.NewStream(patient(t), &grpc.StreamDesc{}, pb.ProvingEngine_Prove_FullMethodName)
	check(t, err)
	return held
}

func release(t *testing.T, held grpc.ClientStream, r *request) *result {
	t.Helper()
	var response pb.ProveResponse
	check(t, held.SendMsg(&pb.ProveRequest{Submit: r}))
	check(t, held.RecvMsg(&response))
	return response.Result
}

func TestFleetSendsEachCallToTheDaemonWithFewest(t *testing.T) {
	f, r := startFleet(t), sample(t, "wpost-2k", "")
	f.setState(t, 1, "drain")
	held := f.hold(t)
	f.awaitStat(t, 0, "scur", "1")
	f.setState(t, 1, "ready")

	// Taking turns would give one of these to the busy daemon.
	for range 2 {
		wantProof(t, r, f.prove(t, r))
		f.awaitStat(t, 1, "scur", "0")
	}
	wantProof(t, r, release(t, held, r))
	wantEqual(t, "proofs of the first", f.daemons[0].status(t).TotalProofsCompleted, 1)
	wantEqual(t, "proofs of the second", f.daemons[1].status(t).TotalProofsCompleted, 2)
}

func TestFleetSpreadsHundredsOfCallsFromOneConnection(t *testing.T) {
	const callsEach = 128
	f, r := startFleet(t), sample(t, "wpost-2k", "")
	for range 2 * callsEach {
		f.hold(t)
	}
	for i := range f.daemons {
		f.awaitStat(t, i, "scur", strconv.Itoa(callsEach))
	}
	wantProof(t, r, f.prove(t, r))
}

func TestFleetPassesOnLargeRequestsAndHangUps(t *testing.T) {
	f := startFleet(t)
	f.setState(t, 1, "drain")
	large := &request{ProofKind: pb.ProofKind_POREP_SEAL_COMMIT, VanillaProof: make([]byte, 52*mebibyte)}
	wantFailure(t, f.prove(t, large), "invalid input: ", "malformed JSON")

	ctx, hangUp := context.WithCancel(patient(t))
	f.startProving(ctx, slowJob(t, "abandoned"))
	f.daemons[0].awaitStart(t)
	hangUp()
	wantEqual(t, "its end", f.daemons[0].awaitLog(t, `"abandoned" was (\w+)`)[1], "cancelled")
}

// The steps of docs/fleets.md, under a caller that never pauses.
func TestFleetLosesNoRequestInARollingRestart(t *testing.T) {
	f, r := startFleet(t), sample(t, "wpost-2k", "")
	ctx, stop := context.WithCancel(patient(t))
	var traffic sync.WaitGroup
	defer traffic.Wait()
	defer stop()
	traffic.Go(func() {
		for ctx.Err() == nil && !t.Failed() {
			response, err := f.Prove(t.Context(), &pb.ProveRequest{Submit: r})
			if response.GetResult().GetStatus() != pb.AwaitProofResponse_COMPLETED {
				t.Errorf("a request was lost: %v {%v}", err, response)
			}
		}
	})

	for i := range f.daemons {
		eventually(t, "it is proving", func() bool { return load(f.daemons[i].status(t)) > 0 })
		f.setState(t, i, "drain")
		f.awaitStat(t, i, "scur", "0")
		check(t, f.daemons[i].cmd.Process.Signal(syscall.SIGTERM))
		wantEqual(t, "exit code", f.daemons[i].awaitExit(t), 0)
		f.awaitStat(t, i, "status", "DOWN")
		f.restart(t, i)
		f.setState(t, i, "ready")
		f.awaitStat(t, i, "status", "UP")
		f.daemons[i].awaitLog(t, "was proved")
	}
}

func TestFleetPassesOverAPausedDaemonButDeliversPoStsWhenAllArePaused(t *testing.T) {
	f, r := startFleet(t), sample(t, "wpost-2k", "")
	succeed(t, f.daemons[0].tool(t, "pause"))
	f.awaitStat(t, 0, "status", "DOWN")
	for range 4 {
		wantFailure(t, f.prove(t, &request{ProofKind: pb.ProofKind_POREP_SEAL_COMMIT}), "invalid input: ")
	}
	wantEqual(t, "sealing calls at the other", f.daemons[1].status(t).TotalProofsFailed, 4)

	succeed(t, f.daemons[1].tool(t, "pause"))
	f.awaitStat(t, 1, "status", "DOWN")
	wantProof(t, r, f.prove(t, r))

	succeed(t, f.daemons[0].tool(t, "resume"))
	f.awaitStat(t, 0, "status", "UP")
}

func TestFleetGoesOnWhenADaemonIsKilled(t *testing.T) {
	f, r := startFleet(t), sample(t, "wpost-2k", "")
	f.setState(t, 1, "drain")
	ctx, hangUp := context.WithCancel(patient(t))
	interrupted := f.startProving(ctx, slowJob(t, "interrupted"))
	f.daemons[0].awaitStart(t)
	f.setState(t, 1, "ready")
	// So that the next calls find HAProxy still taking it for alive.
	wantEqual(t, "reply", f.tell(t, "disable health grotto/prover1"), "")

	f.daemons[0].kill(t)
	// Over a connection that it has used before, HAProxy asks gRPC to send the call again.
	eventually(t, "the call fails or moves", func() bool {
		select {
		case <-interrupted.done:
			wantCode(t, interrupted.err, codes.Unavailable)
			return true
		default:
			return load(f.daemons[1].status(t)) == 1
		}
	})
	hangUp()
	for _, call := range []*call{f.startProving(patient(t), r), f.startProving(patient(t), r)} {
		wantProof(t, r, call.result(t))
	}

	wantEqual(t, "reply", f.tell(t, "enable health grotto/prover1"), "")
	f.awaitStat(t, 0, "status", "DOWN")
}
