// Each request gets the proof of its own payload. In cuzk, the first job with an id answers all.

package daemon

import (
	"bytes"
	"testing"

	pb "grotto/tests/daemon/cuzkpb"
)

func TestTwentyWindowPoStsWithOneIDGetTwentyRightAnswers(t *testing.T) {
	d := serve(t, "")
	partitions := challenged(t, "window", window, 20*sectorsPerPartition)
	calls := make([]*call, len(partitions))
	for k := range partitions {
		partitions[k] = curioWindowPoSt(partitions[k])
		wantEqual(t, "request_id", partitions[k].RequestId, partitions[0].RequestId)
		calls[k] = d.startProving(patient(t), partitions[k])
	}
	for k, partition := range partitions {
		wantProof(t, partition, calls[k].result(t))
	}
	wantEqual(t, "proofs completed", d.status(t).TotalProofsCompleted, 20)

	// The oracle would have noticed a mix-up.
	fail(t, verify(t, verifyArgs(t, partitions[0], calls[1].result(t).Proof)...))
}

func TestEqualPayloadsAreProvedSeparately(t *testing.T) {
	d := serve(t, "")
	r := sample(t, "wpost-2k", "twin")
	first, second := d.startProving(patient(t), r), d.startProving(patient(t), r)
	wantProof(t, r, first.result(t))
	wantProof(t, r, second.result(t))
	if bytes.Equal(first.result(t).Proof, second.result(t).Proof) {
		t.Error("both requests got the same bytes")
	}
}

func TestAwaitProofFollowsAResubmission(t *testing.T) {
	d := serve(t, "")
	d.submit(t, &request{RequestId: "retried", ProofKind: pb.ProofKind_WINDOW_POST_PARTITION})
	wantStatus(t, d.await(t, "retried"), pb.AwaitProofResponse_FAILED)

	retry := sample(t, "wpost-2k", "retried")
	d.submit(t, retry)
	wantProof(t, retry, d.await(t, "retried"))
}
