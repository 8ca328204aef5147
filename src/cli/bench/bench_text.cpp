#include "cli/bench/bench_text.h"

#include "base/bytes.h"

namespace grotto::cli {
namespace {

std::string status_of(const Reply& reply) {
  return cuzk::v1::AwaitProofResponse::Status_Name(reply.result.status());
}

std::string format_range(const Report& times) {
  return fmt::format("avg={:.1f}s min={:.1f}s max={:.1f}s", times["avg"].get<double>(),
                     times["min"].get<double>(), times["max"].get<double>());
}

}  // namespace

void print_result(const Reply& reply) {
  const auto& result = reply.result;
  fmt::print("=== Proof Result ===\nstatus:    {}\njob_id:    {}\n", status_of(reply),
             result.job_id());
  if (!reply.is_proof()) {
    fmt::print("error:     {}\n", result.error_message());
    return;
  }
  fmt::print("timings:   total={} ms (queue={} ms, srs={} ms, synth={} ms, gpu={} ms)\n",
             result.total_ms(), result.queue_wait_ms(), result.srs_load_ms(), result.synthesis_ms(),
             result.gpu_compute_ms());
  fmt::print("wall time: {} ms\n", to_milliseconds(reply.received - reply.sent));
  const ByteView proof = as_bytes(result.proof());
  fmt::print("proof:     {} bytes (hex: {})\n", proof.size(),
             proof.size() > 256 ? to_hex(proof.first(128)) + "..." : to_hex(proof));
}

void print_batch_header(const std::string& type, size_t count, size_t concurrency) {
  fmt::print("=== Batch Benchmark ===\nproof type:  {}\ncount:       {}\nconcurrency: {}\n\n", type,
             count, concurrency);
}

void print_batch_line(const Replies& so_far, size_t count) {
  const Reply& reply = so_far.back();
  fmt::print("  [{}/{}] {} — {:.1f}s (prove={} ms, queue={} ms)\n", so_far.size(), count,
             status_of(reply), reply.seconds(), reply.result.gpu_compute_ms(),
             reply.result.queue_wait_ms());
  std::fflush(stdout);
}

void print_batch_summary(const Report& summary) {
  const double total = summary["total_seconds"];
  const double completed = summary["completed"];
  fmt::print(
      "\n=== Batch Summary ===\ntotal time:    {:.1f}s\ncompleted:     {}\nfailed:        {}\n",
      total, completed, summary["failed"].get<size_t>());
  if (completed == 0) return;
  fmt::print("wall time:     {}\nprove time:    {}\n", format_range(summary["latency_seconds"]),
             format_range(summary["gpu_seconds"]));
  fmt::print("throughput:    {:.3f} proofs/min ({:.1f}s/proof)\n", 60 * completed / total,
             total / completed);
  fmt::print("steady state:  {}\nlatency:       {}\nGPU busy:      {}\n",
             format_steady_rate(summary), format_percentiles(summary), format_busy_share(summary));
  if (const Report& peak = summary["peak_host_bytes"]; !peak.is_null())
    fmt::print("peak memory:   {}\n", format_size(peak));
}

std::string format_percentiles(const Report& summary) {
  const Report& times = summary["latency_seconds"];
  return fmt::format("p50={:.2f}s p90={:.2f}s p99={:.2f}s", times["p50"].get<double>(),
                     times["p90"].get<double>(), times["p99"].get<double>());
}

std::string format_busy_share(const Report& summary) {
  const Report& share = summary["gpu_busy_share"];
  return share.is_null() ? "-" : fmt::format("{:.1f}%", 100 * share.get<double>());
}

std::string format_steady_rate(const Report& summary) {
  const Report& seconds = summary["steady_seconds_per_proof"];
  return seconds.is_null() ? "-" : fmt::format("{:.2f}s/proof", seconds.get<double>());
}

}  // namespace grotto::cli
