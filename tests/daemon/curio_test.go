// The requests of Curio's tasks, with the fields that it fills and no others.

package daemon

import (
	"fmt"
	"testing"

	pb "grotto/tests/daemon/cuzkpb"
)

func curioPoRep(r *request) *request {
	return &request{
		RequestId:       fmt.Sprintf("porep-%d-%d", r.MinerId, r.SectorNumber),
		ProofKind:       pb.ProofKind_POREP_SEAL_COMMIT,
		SectorSize:      r.SectorSize,
		RegisteredProof: r.RegisteredProof,
		Priority:        pb.Priority_NORMAL,
		VanillaProof:    r.VanillaProof,
		SectorNumber:    r.SectorNumber,
		MinerId:         r.MinerId,
	}
}

// Unlike the ordinary Snap task, proofshare leaves sector_size at 0.
func curioProofshareSnap(r *request) *request {
	const taskID = 77
	return &request{
		RequestId:       fmt.Sprintf("ps-snap-%d-%d-%d", r.MinerId, r.SectorNumber, taskID),
		ProofKind:       pb.ProofKind_SNAP_DEALS_UPDATE,
		RegisteredProof: r.RegisteredProof,
		Priority:        pb.Priority_NORMAL,
		VanillaProofs:   r.VanillaProofs,
		SectorNumber:    r.SectorNumber,
		MinerId:         r.MinerId,
		CommROld:        r.CommROld,
		CommRNew:        r.CommRNew,
		CommDNew:        r.CommDNew,
	}
}

// Every partition of a deadline calls itself 0, so all have one id: "wdpost-1000-0-[246 220 ...]".
func curioWindowPoSt(r *request) *request {
	return &request{
		RequestId:       fmt.Sprintf("wdpost-%d-0-%d", r.MinerId, r.Randomness[:8]),
		ProofKind:       pb.ProofKind_WINDOW_POST_PARTITION,
		SectorSize:      r.SectorSize,
		RegisteredProof: r.RegisteredProof,
		Priority:        pb.Priority_HIGH,
		VanillaProofs:   r.VanillaProofs,
		MinerId:         r.MinerId,
		Randomness:      r.Randomness,
	}
}

func curioWinningPoSt(r *request) *request {
	return &request{
		RequestId:       fmt.Sprintf("winpost-%d-%x", r.MinerId, r.Randomness[:8]),
		ProofKind:       pb.ProofKind_WINNING_POST,
		SectorSize:      r.SectorSize,
		RegisteredProof: r.RegisteredProof,
		Priority:        pb.Priority_CRITICAL,
		VanillaProofs:   r.VanillaProofs,
		MinerId:         r.MinerId,
		Randomness:      r.Randomness,
	}
}

func TestCurioGetsEveryKindOfProof(t *testing.T) {
	d := serve(t, "")
	deadline := challenged(t, "window", window, sectorsPerPartition+1)
	for _, task := range []struct {
		name    string
		request *request
	}{
		{"WinningPoSt", curioWinningPoSt(challenged(t, "winning", winning, 1)[0])},
		{"WindowPoSt", curioWindowPoSt(deadline[0])},
		{"short WindowPoSt partition", curioWindowPoSt(deadline[1])},
		{"PoRep", curioPoRep(sealed(t, "seal", sealInteractive))},
		{"proofshare Snap", curioProofshareSnap(sealed(t, "update", update))},
	} {
		t.Run(task.name, func(t *testing.T) {
			got := d.prove(t, task.request)
			wantProof(t, task.request, got)
			wantEqual(t, "job_id", got.JobId, task.request.RequestId)
			wantEqual(t, "proof bytes", len(got.Proof), 192)
			wantEqual(t, "error_message", got.ErrorMessage, "")
			if got.GpuComputeMs == 0 || got.TotalMs < got.GpuComputeMs {
				t.Errorf("Curio would log total_ms=%d and gpu_compute_ms=%d", got.TotalMs, got.GpuComputeMs)
			}
		})
	}
}
