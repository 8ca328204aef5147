// Every request, and every moment of it, is accounted for.

package daemon

import (
	"context"
	"fmt"
	"math"
	"testing"
	"time"

	pb "grotto/tests/daemon/cuzkpb"
)

const withShortQueue = "scheduler.max_queued_jobs = 2\n"

// loseJobs has one PoRep of each sort end without a proof, on a daemon started withShortQueue.
func (d *daemon) loseJobs(t *testing.T) {
	t.Helper()
	slow := slowJob(t, "late")
	wantStatus(t, d.prove(t, &request{ProofKind: slow.ProofKind, RequestId: "empty"}), pb.AwaitProofResponse_FAILED)
	d.submit(t, slowJob(t, "unwanted"))
	ctx, cancel := context.WithTimeout(patient(t), 3*time.Second)
	defer cancel()
	late := d.startProving(ctx, slow)
	d.awaitLoad(t, 2)
	_, err := d.SubmitProof(patient(t), slow)
	wantError(t, err, "the queue is full")
	wantError(t, late.wait(), "DeadlineExceeded")
	d.awaitLoad(t, 1)
	d.cancel(t, "unwanted")
}

func TestEveryRequestThatIsNotProvedIsCounted(t *testing.T) {
	d := serve(t, withShortQueue)
	d.loseJobs(t)
	for _, result := range []string{"failed", "cancelled", "timed_out", "refused"} {
		wantEqual(t, result, d.metric(t, fmt.Sprintf(`grotto_jobs_unproved_total{proof_kind="porep_c2",result=%q}`, result)), 1)
	}
}

// proveTogether sends WindowPoSts at once, so that most of them wait.
func (d *daemon) proveTogether(t *testing.T, count int) (results []*result) {
	t.Helper()
	var calls []*call
	for _, r := range samples(t, count) {
		calls = append(calls, d.startProving(patient(t), r))
	}
	for _, waiter := range calls {
		results = append(results, waiter.result(t))
	}
	return results
}

func samples(t *testing.T, count int) (requests []*request) {
	for i := range count {
		requests = append(requests, sample(t, "wpost-2k", fmt.Sprint("post-", i)))
	}
	return requests
}

func TestTheQueueStageIsTheWaitThatCallersAreTold(t *testing.T) {
	d := serve(t, "")
	told := 0.0
	for _, got := range d.proveTogether(t, 6) {
		told += float64(got.QueueWaitMs) / 1000
	}
	const labels = `{proof_kind="window_post",stage="queue"}`
	wantEqual(t, "count", d.metric(t, "grotto_stage_seconds_count"+labels), 6)
	if sum := d.metric(t, "grotto_stage_seconds_sum"+labels); math.Abs(sum-told) > 0.006 {
		t.Errorf("the metric has %.3f s, and the callers were told %.3f s", sum, told)
	}
}
