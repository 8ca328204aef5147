// Priority, the queue's limit, and what GetStatus says about the load.

package daemon

import (
	"fmt"
	"testing"

	"google.golang.org/grpc/codes"

	pb "grotto/tests/daemon/cuzkpb"
)

func TestWinningPoStOvertakesARunningPoRep(t *testing.T) {
	d := serve(t, "")
	post := curioWinningPoSt(challenged(t, "winning", winning, 1)[0])
	d.preload(t, "winning-2k")
	d.submit(t, slowJob(t, "sealing"))
	d.awaitProgress(t, "the PoRep is on the device", func(s *pb.GetStatusResponse) bool {
		return s.Gpus[0].CurrentJobId == "sealing"
	})

	got := d.prove(t, post)
	after := d.status(t)
	wantProof(t, post, got)
	wantEqual(t, "proofs completed", after.TotalProofsCompleted, 1)
	wantEqual(t, "the job on the device", after.Gpus[0].CurrentJobId, "sealing")
	wantEqual(t, "its kind", after.Gpus[0].CurrentProofKind, "porep-c2")
}

func TestQueuePositionFollowsPriorityThenArrival(t *testing.T) {
	d := serve(t, "")
	r := slowJob(t, "sealing")
	for _, c := range []struct {
		priority pb.Priority
		position uint32
	}{
		{pb.Priority_LOW, 0},
		{pb.Priority_NORMAL, 0},
		{pb.Priority_PRIORITY_UNSPECIFIED, 1}, // A PoRep's default is NORMAL.
		{99, 2},                               // So is a number out of range.
		{pb.Priority_LOW, 4},
		{pb.Priority_HIGH, 0},
	} {
		r.Priority = c.priority
		wantEqual(t, fmt.Sprint("position at priority ", c.priority), d.submit(t, r).QueuePosition, c.position)
	}
}

func TestGetStatusShowsTheLoad(t *testing.T) {
	d := serve(t, "pipeline.max_gpu_queue_depth = 1")
	idle := d.status(t)
	wantEqual(t, "load when idle", load(idle), 0)

	const jobs = 6
	r := slowJob(t, "sealing")
	for range jobs {
		d.submit(t, r)
	}
	d.awaitStart(t)
	busy := d.status(t)
	wantEqual(t, "load", load(busy), jobs)
	if len(busy.Queues) != 1 || busy.Queues[0].ProofKind != "porep-c2" ||
		busy.Queues[0].Pending == 0 || busy.Queues[0].InProgress == 0 {
		t.Errorf("got the queues %v, want porep-c2 with jobs both pending and in progress", busy.Queues)
	}
	if busy.PinnedMemoryBytes <= idle.PinnedMemoryBytes || busy.PinnedMemoryBytes > busy.PinnedMemoryLimitBytes {
		t.Errorf("reserved memory went from %d to %d of %d",
			idle.PinnedMemoryBytes, busy.PinnedMemoryBytes, busy.PinnedMemoryLimitBytes)
	}
	wantEqual(t, "cuzk_queue_depth is above 0", d.metric(t, "cuzk_queue_depth") > 0, true)
}

func TestFullQueueRefusesSealingAndAdmitsPoSt(t *testing.T) {
	d := serve(t, "scheduler.max_queued_jobs = 2")
	extra, snap := slowJob(t, "extra"), sample(t, "snap-2k", "snap")
	posts := []*request{sample(t, "wpost-2k", "window"), sample(t, "winning-2k", "winning")}
	d.submit(t, slowJob(t, "first"))
	d.submit(t, slowJob(t, "second"))

	_, err := d.SubmitProof(patient(t), extra)
	wantCode(t, err, codes.ResourceExhausted, "try again: ", "limit of 2")
	wantCode(t, d.startProving(patient(t), snap).wait(), codes.ResourceExhausted)
	wantEqual(t, "refusals", d.metric(t, `grotto_jobs_refused_total{proof_kind="porep_c2"}`), 1)

	d.cancel(t, "second")
	d.submit(t, extra) // Into the place that has come free.

	for _, post := range posts {
		d.submit(t, post)
	}
	wantProof(t, posts[0], d.await(t, "window"))
}
