#include <google/protobuf/util/json_util.h>

#include "base/bytes.h"
#include "base/error.h"
#include "cli/client.h"
#include "cli/commands.h"

namespace grotto::cli {
namespace {

// The lines are cuzk-bench's, for the scripts that read them.
void print_status(const cuzk::v1::GetStatusResponse& status) {
  fmt::print(
      "=== cuzk daemon status ===\nuptime:           {}s\nproofs completed: {}\nproofs failed:    "
      "{}\n",
      status.uptime_seconds(), status.total_proofs_completed(), status.total_proofs_failed());
  fmt::print("pinned memory:    {} / {} bytes\n", status.pinned_memory_bytes(),
             status.pinned_memory_limit_bytes());

  if (!status.gpus().empty()) fmt::print("\nGPUs:\n");
  for (const auto& gpu : status.gpus()) {
    std::string job = gpu.current_job_id().substr(0, 8);
    std::ranges::replace_if(job, [](unsigned char c) { return std::isprint(c) == 0; }, '?');
    fmt::print(
        "  [{}] {} — {} MiB / {} MiB VRAM — {}\n", gpu.ordinal(), gpu.name(),
        gpu.vram_free_bytes() / kMiB, gpu.vram_total_bytes() / kMiB,
        job.empty() ? "idle" : fmt::format("proving {} ({})", gpu.current_proof_kind(), job));
  }
  if (!status.loaded_srs().empty()) fmt::print("\nLoaded SRS:\n");
  for (const auto& key : status.loaded_srs()) {
    fmt::print("  {} (tier={}, size={} bytes, refs={})\n", key.circuit_id(),
               static_cast<int>(key.tier()), key.size_bytes(), key.ref_count());
  }
  if (!status.queues().empty()) fmt::print("\nQueues:\n");
  for (const auto& queue : status.queues()) {
    fmt::print("  {}: pending={}, in_progress={}\n", queue.proof_kind(), queue.pending(),
               queue.in_progress());
  }
}

struct Status {
  SharedClient client;
  bool json = false;

  void declare(Command command) {
    command.flag("--json", json, "Print the daemon's answer as JSON");
  }

  void run() const {
    const auto status = client->status();
    if (!json) {
      print_status(status);
      return;
    }
    google::protobuf::util::JsonPrintOptions options;
    options.always_print_primitive_fields = true;
    options.preserve_proto_field_names = true;
    std::string text;
    if (!google::protobuf::util::MessageToJsonString(status, &text, options).ok()) {
      throw Error(Cause::system, "the daemon's answer cannot be written as JSON");
    }
    fmt::print("{}\n", text);
  }
};

}  // namespace

void declare_status(Command command, const SharedClient& client) { command.runs<Status>(client); }

}  // namespace grotto::cli
