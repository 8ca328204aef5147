// Jobs that end early, and results that are not kept for ever. cuzk has none of this.

package daemon

import (
	"context"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pb "grotto/tests/daemon/cuzkpb"
)

const cancelledPoReps = `grotto_jobs_cancelled_total{proof_kind="porep_c2"}`

func TestCancelProof(t *testing.T) {
	d := serve(t, "pipeline.max_gpu_queue_depth = 1")
	d.submit(t, slowJob(t, "running"))
	middle := slowJob(t, "middle")
	for range 3 {
		d.submit(t, middle)
	}
	waiter := d.startProving(patient(t), slowJob(t, "queued"))
	d.awaitLoad(t, 5)
	d.awaitStart(t)

	wantEqual(t, "was_running of a queued job", d.cancel(t, "queued"), false)
	wantStatus(t, waiter.result(t), pb.AwaitProofResponse_CANCELLED)
	d.cancel(t, "middle")
	wantEqual(t, "load once all three jobs of one id are cancelled", load(d.status(t)), 1)

	wantEqual(t, "was_running of a running job", d.cancel(t, "running"), true)
	wantStatus(t, d.await(t, "running"), pb.AwaitProofResponse_CANCELLED)
	wantEqual(t, "was_running a second time", d.cancel(t, "running"), false)
	wantEqual(t, "was_running of an unknown job", d.cancel(t, "unknown"), false)

	wantEqual(t, "load", load(d.status(t)), 0)
	wantEqual(t, "cancelled jobs", d.metric(t, cancelledPoReps), 5)
	wantEqual(t, "failed jobs", d.status(t).TotalProofsFailed, 0)
}

func TestAwaitTimeoutLeavesTheJobRunning(t *testing.T) {
	d := serve(t, "")
	d.submit(t, slowJob(t, "slow"))

	got, err := d.AwaitProof(patient(t), &pb.AwaitProofRequest{JobId: "slow", TimeoutMs: 20})
	check(t, err)
	wantStatus(t, got, pb.AwaitProofResponse_TIMEOUT)
	wantEqual(t, "job_id", got.JobId, "slow")
	wantEqual(t, "load", load(d.status(t)), 1)
}

func TestAbandonedProveFreesItsWork(t *testing.T) {
	wantFreed := func(t *testing.T, d *daemon) {
		t.Helper()
		d.awaitLoad(t, 0)
		wantEqual(t, "cancelled jobs", d.metric(t, cancelledPoReps), 1)
		wantEqual(t, "proofs completed", d.status(t).TotalProofsCompleted, 0)
	}

	t.Run("the call is cancelled", func(t *testing.T) {
		d := serve(t, withStatusPages)
		ctx, hangUp := context.WithCancel(patient(t))
		abandoned := d.startProving(ctx, slowJob(t, "abandoned"))
		d.awaitStart(t)
		held := d.statusPage(t).bytesBesideKeys()
		hangUp()
		wantCode(t, abandoned.wait(), codes.Canceled)
		wantFreed(t, d)
		eventually(t, "its memory is given back", func() bool { return d.statusPage(t).bytesBesideKeys() < held })
	})

	t.Run("the connection closes", func(t *testing.T) {
		d := serve(t, "")
		caller := dial(t, d.address)
		caller.startProving(patient(t), slowJob(t, "abandoned"))
		d.awaitLoad(t, 1)
		check(t, caller.conn.Close())
		wantFreed(t, d)
	})

	t.Run("the deadline passes", func(t *testing.T) {
		d := serve(t, "")
		r := slowJob(t, "abandoned")
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		wantCode(t, d.startProving(ctx, r).wait(), codes.DeadlineExceeded)
		wantFreed(t, d)
	})
}

// Curio retries under the same id, so giving up one call must not take the other with it.
func TestHangingUpSparesAnotherCallWithTheSameID(t *testing.T) {
	d := serve(t, "")
	r := slowJob(t, "porep-1000-1")
	ctx, hangUp := context.WithCancel(patient(t))
	d.startProving(ctx, r)
	d.awaitLoad(t, 1)
	d.startProving(patient(t), r)
	d.awaitLoad(t, 2)

	hangUp()
	eventually(t, "a job is cancelled", func() bool { return d.metric(t, cancelledPoReps) > 0 })
	got, err := d.AwaitProof(patient(t), &pb.AwaitProofRequest{JobId: r.RequestId, TimeoutMs: 100})
	check(t, err)
	wantStatus(t, got, pb.AwaitProofResponse_TIMEOUT)
	wantEqual(t, "load", load(d.status(t)), 1)
}

func TestResultsExpireAndUnfinishedJobsDoNot(t *testing.T) {
	d := serve(t, `daemon.result_ttl = "1s"`)
	d.submit(t, slowJob(t, "unfinished"))
	d.submit(t, &request{RequestId: "finished", ProofKind: pb.ProofKind_WINNING_POST})
	wantStatus(t, d.await(t, "finished"), pb.AwaitProofResponse_FAILED)

	lookUp := func(id string) error {
		_, err := d.AwaitProof(patient(t), &pb.AwaitProofRequest{JobId: id, TimeoutMs: 1})
		return err
	}
	eventually(t, "the result expires", func() bool { return status.Code(lookUp("finished")) == codes.NotFound })
	wantCode(t, lookUp("unfinished"), codes.OK)
}
