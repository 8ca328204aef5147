// The HTTP pages.

package daemon

import (
	"net/http"
	"strconv"
	"strings"
	"testing"

	pb "grotto/tests/daemon/cuzkpb"
)

// statusPage holds the values of /status that the tests look at.
type statusPage struct {
	Memory struct {
		UsedBytes uint64 `json:"used_bytes"`
	}
	Allocations struct {
		SRS []struct{ Bytes uint64 }
	}
	Synthesis struct {
		MaxConcurrent int `json:"max_concurrent"`
	}
	Pipelines []struct {
		JobID           string `json:"job_id"`
		ProofKind       string `json:"proof_kind"`
		TotalPartitions int    `json:"total_partitions"`
	}
	Counters struct {
		TotalCompleted  int            `json:"total_completed"`
		TotalFailed     int            `json:"total_failed"`
		CompletedByKind map[string]int `json:"completed_by_kind"`
		FailedByKind    map[string]int `json:"failed_by_kind"`
	}
}

func (p statusPage) bytesBesideKeys() uint64 {
	bytes := p.Memory.UsedBytes
	for _, key := range p.Allocations.SRS {
		bytes -= key.Bytes
	}
	return bytes
}

func (d *daemon) statusPage(t *testing.T) statusPage {
	t.Helper()
	_, body := d.get(t, "/status")
	return decode[statusPage](t, body)
}

// wantKeys checks the keys of the object at a path such as "pipelines.0". Their values may be null.
func wantKeys(t *testing.T, value any, path string, keys ...string) {
	t.Helper()
	for step := range strings.SplitSeq(path, ".") {
		if object, ok := value.(map[string]any); ok && step != "" {
			value = object[step]
		} else if list, ok := value.([]any); ok {
			if index, _ := strconv.Atoi(step); index < len(list) {
				value = list[index]
			}
		}
	}
	object, _ := value.(map[string]any)
	for _, key := range keys {
		if _, ok := object[key]; !ok {
			t.Errorf("%q has no key %s: %v", path, key, value)
		}
	}
}

func TestStatusPages(t *testing.T) {
	d := serve(t, withStatusPages)
	wantStatus(t, d.prove(t, sample(t, "wpost-2k", "")), pb.AwaitProofResponse_COMPLETED)
	wantStatus(t, d.prove(t, &request{ProofKind: pb.ProofKind_SNAP_DEALS_UPDATE}), pb.AwaitProofResponse_FAILED)

	t.Run("healthz", func(t *testing.T) {
		response, body := d.get(t, "/healthz")
		wantEqual(t, "code", response.StatusCode, http.StatusOK)
		wantEqual(t, "body", body, "ok\n")
	})

	t.Run("another path", func(t *testing.T) {
		response, _ := d.get(t, "/nothing")
		wantEqual(t, "code", response.StatusCode, http.StatusNotFound)
	})

	t.Run("metrics", func(t *testing.T) {
		response, text := d.get(t, "/metrics")
		wantText(t, response.Header.Get("Content-Type"), "text/plain")
		for series, want := range map[string]float64{
			`cuzk_proofs_completed_total`:                                          1,
			`cuzk_proofs_failed_total`:                                             1,
			`cuzk_proofs_completed{proof_kind="window_post"}`:                      1,
			`cuzk_proofs_completed{proof_kind="porep_c2"}`:                         0,
			`cuzk_proofs_failed{proof_kind="snap_update"}`:                         1,
			`cuzk_proofs_failed{proof_kind="winning_post"}`:                        0,
			`cuzk_proof_duration_seconds_count{proof_kind="window_post"}`:          1,
			`cuzk_queue_depth`:                                                     0,
			`cuzk_running_jobs`:                                                    0,
			`grotto_retries_total{device="0"}`:                                     0,
			`grotto_stage_seconds_count{proof_kind="window_post",stage="witness"}`: 1,
			`grotto_stage_seconds_count{proof_kind="window_post",stage="verify"}`:  1,
		} {
			wantEqual(t, series, metricIn(t, text, series), want)
		}
		for _, series := range []string{
			`cuzk_proof_duration_seconds_sum{proof_kind="window_post"}`, `cuzk_uptime_seconds`, `cuzk_gpu_workers`,
			`grotto_host_budget_bytes`, `grotto_host_memory_peak_bytes`, `grotto_device_busy_seconds_total{device="0"}`,
		} {
			wantEqual(t, series+" is above 0", metricIn(t, text, series) > 0, true)
		}
		wantText(t, text, "# TYPE cuzk_proofs_completed_total counter",
			"# TYPE cuzk_proof_duration_seconds summary", "# TYPE cuzk_queue_depth gauge")
	})

	t.Run("status", func(t *testing.T) {
		const id = `porep "quoted" [1 2]`
		d.submit(t, slowJob(t, id))
		d.awaitStart(t)
		response, body := d.get(t, "/status")
		wantEqual(t, "Content-Type", response.Header.Get("Content-Type"), "application/json")
		wantEqual(t, "Access-Control-Allow-Origin", response.Header.Get("Access-Control-Allow-Origin"), "*")

		document := decode[any](t, body)
		for path, keys := range map[string]string{
			"":                         "uptime_secs",
			"memory":                   "total_bytes used_bytes available_bytes",
			"synthesis":                "max_concurrent active",
			"pipelines.0":              "job_id proof_kind started_secs_ago total_partitions partitions_done",
			"pipelines.0.partitions.0": "index state synth_ms gpu_ms",
			"gpu_workers.0":            "worker_id gpu_ordinal state current_job current_partition busy_secs",
			"allocations":              "srs pce",
			"allocations.srs.0":        "circuit_id bytes last_used_secs_ago evictable",
			"counters":                 "total_completed total_failed completed_by_kind failed_by_kind queue_depth",
			"buffers":                  "synth_in_flight provers_in_flight aux_in_flight shells_in_flight pending_handles",
		} {
			wantKeys(t, document, path, strings.Fields(keys)...)
		}

		page := decode[statusPage](t, body)
		if len(page.Pipelines) != 1 {
			t.Fatalf("want one pipeline in %s", body)
		}
		wantEqual(t, "job_id", page.Pipelines[0].JobID, id)
		wantEqual(t, "proof_kind", page.Pipelines[0].ProofKind, "porep-c2")
		wantEqual(t, "total_partitions", page.Pipelines[0].TotalPartitions, 1)
		wantEqual(t, "total_completed", page.Counters.TotalCompleted, 1)
		wantEqual(t, "total_failed", page.Counters.TotalFailed, 1)
		wantEqual(t, "completed window-post", page.Counters.CompletedByKind["window-post"], 1)
		wantEqual(t, "failed snap-update", page.Counters.FailedByKind["snap-update"], 1)
	})
}
