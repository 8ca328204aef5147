// Requests, and upstream's verdict on their proofs.

package daemon

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"google.golang.org/protobuf/encoding/protojson"

	pb "grotto/tests/daemon/cuzkpb"
)

// The chain's numbers for the 2 KiB proof types.
const (
	sealInteractive    = "5"
	sealNonInteractive = "15"
	update             = "0"
	windowLegacy       = "5"
	window             = "10"
	winning            = "0"
)

const sectorsPerPartition = 2

func oracle(t *testing.T, args ...string) *exec.Cmd {
	cmd := command(t, reference, args...)
	cmd.Env = append(os.Environ(), "FIL_PROOFS_PARAMETER_CACHE="+keyDir)
	return cmd
}

func readRequest(t *testing.T, path string) *request {
	t.Helper()
	r := new(request)
	check(t, protojson.Unmarshal([]byte(readFile(t, path)), r))
	return r
}

// sealed has upstream `seal` or `update` a real sector.
func sealed(t *testing.T, verb, proofType string) *request {
	t.Helper()
	path := filepath.Join(t.TempDir(), "request.json")
	succeed(t, oracle(t, verb, "--registered-proof", proofType, "-o", path))
	return readRequest(t, path)
}

// challenged has upstream seal real sectors and answer one PoSt challenge, a request a partition.
func challenged(t *testing.T, kind, proofType string, sectors int) (partitions []*request) {
	t.Helper()
	prefix := filepath.Join(t.TempDir(), kind)
	succeed(t, oracle(t, "post", kind, "--registered-proof", proofType, "--sectors", strconv.Itoa(sectors), "-o", prefix))
	for k := 0; k*sectorsPerPartition < sectors; k++ {
		partitions = append(partitions, readRequest(t, fmt.Sprintf("%s-%d.json", prefix, k)))
	}
	return partitions
}

func sampleFile(t *testing.T, circuit string, seed int) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "sample.json")
	succeed(t, command(t, grotto, "sample", circuit, "--seed", strconv.Itoa(seed), "-o", path))
	return path
}

func sample(t *testing.T, circuit, id string) *request {
	t.Helper()
	r := readRequest(t, sampleFile(t, circuit, 0))
	r.RequestId = id
	return r
}

// slowJob is a PoRep, which outlasts everything else that a test does. No test waits for its proof.
func slowJob(t *testing.T, id string) *request {
	t.Helper()
	return sample(t, "porep-2k", id)
}

// verifyArgs gives the oracle's arguments for one partition.
func verifyArgs(t *testing.T, r *request, proof []byte) []string {
	t.Helper()
	text, err := protojson.Marshal(r)
	check(t, err)
	return []string{tempFile(t, "request.json", string(text)), tempFile(t, "proof", string(proof))}
}

func verify(t *testing.T, args ...string) *exec.Cmd {
	return oracle(t, append([]string{"verify"}, args...)...)
}

// wantProof checks that upstream accepts the result as the proof of this very request.
func wantProof(t *testing.T, r *request, got *result) {
	t.Helper()
	wantStatus(t, got, pb.AwaitProofResponse_COMPLETED)
	succeed(t, verify(t, verifyArgs(t, r, got.Proof)...))
}
