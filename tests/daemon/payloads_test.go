// Payloads that cuzk refuses though they are right, or proves though they are wrong.

package daemon

import (
	"testing"

	"google.golang.org/protobuf/proto"

	pb "grotto/tests/daemon/cuzkpb"
)

func TestPartitionIndexAboveZero(t *testing.T) {
	d := serve(t, "")

	t.Run("current type", func(t *testing.T) {
		second := challenged(t, "window", window, 2*sectorsPerPartition)[1]
		wantEqual(t, "partition_index", second.PartitionIndex, 1)
		wantProof(t, second, d.prove(t, second))
	})

	// Here the challenges depend on the index, and upstream verifies only whole deadlines.
	t.Run("legacy type", func(t *testing.T) {
		var args []string
		for _, partition := range challenged(t, "window", windowLegacy, 2*sectorsPerPartition) {
			got := d.prove(t, partition)
			wantStatus(t, got, pb.AwaitProofResponse_COMPLETED)
			args = append(args, verifyArgs(t, partition, got.Proof)...)
		}
		succeed(t, verify(t, args...))
	})
}

func TestNonInteractivePoRepIsRefusedClearly(t *testing.T) {
	got := serve(t, "").prove(t, curioPoRep(sealed(t, "seal", sealNonInteractive)))
	wantFailure(t, got, "not supported: ", "non-interactive PoRep")
}

func TestDamagedPayloadsAreInvalidInput(t *testing.T) {
	d := serve(t, "")
	porep := curioPoRep(sealed(t, "seal", sealInteractive))
	snap := curioProofshareSnap(sealed(t, "update", update))
	windowPoSt := curioWindowPoSt(challenged(t, "window", window, sectorsPerPartition)[0])
	winningPoSt := curioWinningPoSt(challenged(t, "winning", winning, 1)[0])

	// The low byte of a hash, so that the payload still decodes and only a real check can object.
	flip := func(offset int) func(*request) {
		return func(r *request) { r.VanillaProofs[0][offset] ^= 1 }
	}
	const (
		firstSibling     = 4 + 32 + 32 + 8 + 8              // After tag, root, leaf and two counts.
		postFirstSibling = 8 + 32 + 8 + 8 + firstSibling    // After sector id, comm_r and two counts.
		snapFirstSibling = 32 + 8 + 8*32 + 8 + firstSibling // After comm_c, the apex and a count.
	)
	truncate := func(r *request) { r.VanillaProofs[0] = r.VanillaProofs[0][:1000] }
	empty := func(r *request) { r.VanillaProofs = nil }
	otherRandomness := func(r *request) { r.Randomness[0] ^= 1 }

	cases := []struct {
		name   string
		intact *request
		damage func(*request)
	}{
		{"PoRep cut short", porep, func(r *request) { r.VanillaProof = r.VanillaProof[:1000] }},
		{"PoRep of another sector", porep, func(r *request) { r.SectorNumber++ }},
		{"Snap with a wrong hash", snap, flip(snapFirstSibling)},
		{"Snap cut short", snap, truncate},
		{"Snap without partitions", snap, empty},
		{"Snap with another comm_r_new", snap, func(r *request) { r.CommRNew[0] ^= 1 }},
		{"Snap with a short comm_d_new", snap, func(r *request) { r.CommDNew = r.CommDNew[:31] }},
		{"WindowPoSt with a wrong hash", windowPoSt, flip(postFirstSibling)},
		{"WindowPoSt cut short", windowPoSt, truncate},
		{"WindowPoSt without sectors", windowPoSt, empty},
		{"WindowPoSt with other randomness", windowPoSt, otherRandomness},
		{"WinningPoSt with a wrong hash", winningPoSt, flip(postFirstSibling)},
		{"WinningPoSt cut short", winningPoSt, truncate},
		{"WinningPoSt with other randomness", winningPoSt, otherRandomness},
		{"WinningPoSt without randomness", winningPoSt, func(r *request) { r.Randomness = nil }},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			r := proto.CloneOf(c.intact)
			c.damage(r)
			got := d.prove(t, r)
			t.Log(got.ErrorMessage)
			wantFailure(t, got, "invalid input: ")
		})
	}

	wantEqual(t, "proofs failed", d.status(t).TotalProofsFailed, uint64(len(cases)))
	wantEqual(t, "retries", d.metric(t, `grotto_retries_total{device="0"}`), 0)
	wantProof(t, windowPoSt, d.prove(t, windowPoSt))
}
