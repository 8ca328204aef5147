#include "api/message_json.h"
#include "base/bytes.h"
#include "base/error.h"
#include "cli/client.h"
#include "cli/commands.h"
#include "cli/report.h"
#include "service/report/lotus_status.h"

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

void print_miner(std::string_view name, const auto& miner) {
  fmt::print("\nLotus{}:\n", for_miner(name));
  for (const auto& entry : miner.registrations()) {
    fmt::print("  {}: {}registered: {}\n", entry.role(), entry.registered() ? "" : "not ",
               entry.detail());
  }
  fmt::print("  unanswered sealing calls: {}\n  skipped sectors: {}\n", miner.unanswered_calls(),
             miner.skipped_sectors());
}

void print_lotus_status(const v1::LotusStatus& lotus) {
  // An older daemon lists no miners, and the totals are those of its only one.
  if (lotus.miners().empty() || lotus.miners(0).name().empty()) return print_miner("", lotus);
  for (const auto& miner : lotus.miners()) print_miner(miner.name(), miner);
  if (lotus.unclaimed_calls() > 0) {
    fmt::print("\nUnanswered sealing calls of miners that are not connected: {}\n",
               lotus.unclaimed_calls());
  }
}

void print_readiness(const v1::ReadinessReport& readiness) {
  fmt::print("Readiness: {}\n", readiness.ready() ? "ready" : "not ready");
  for (const std::string& obstacle : readiness.obstacles()) fmt::print("  {}\n", obstacle);
  for (const std::string& pause : readiness.pauses()) fmt::print("  {}\n", pause);
  for (const std::string& notice : readiness.notices()) fmt::print("  {}\n", notice);
  if (!readiness.why_on_cpu().empty()) fmt::print("  on the CPU: {}\n", readiness.why_on_cpu());
  if (readiness.development_keys()) fmt::print("  development keys are allowed\n");
  for (const auto& card : readiness.devices()) {
    if (!card.uuid().empty())
      fmt::print("  {}: PCI {}, {}\n", card.label(), card.pci_address(), card.uuid());
  }

  // With no file at all, the reasons for all the circuits are alike, and one will do.
  const auto& circuits = readiness.circuits();
  const bool has_any = std::ranges::any_of(circuits, &v1::ReadinessReport::Circuit::expected);
  for (const auto& circuit : circuits) {
    if (has_any ? !circuit.expected() : circuit.circuit_id() != "winning-32g") continue;
    fmt::print("  {}: {}\n", circuit.circuit_id(), circuit.state());
    if (!circuit.reason().empty())
      fmt::print("    {}\n    to fix it: {}\n", circuit.reason(), circuit.fix());
  }
}

Report report_of(const google::protobuf::Message& message) {
  return Report::parse(message_json(message));
}

struct Status {
  SharedClient client;
  bool json = false;
  bool only_readiness = false;

  void declare(Command command) {
    command.flag("--json", json, "Print the daemon's answer as JSON");
    command.flag("--readiness", only_readiness, "Show only what the daemon can prove");
  }

  void run() const {
    if (!only_readiness) return show_all();
    const auto readiness = client->readiness();
    if (readiness.circuits().empty())
      throw Error(Cause::unsupported, "this daemon does not report its readiness");
    json ? print_json(report_of(readiness)) : print_readiness(readiness);
  }

  // The JSON leaves readiness out, because scripts parse it strictly as cuzk's GetStatusResponse.
  void show_all() const {
    const auto status = client->status();
    const auto lotus = client->lotus_status();
    const bool works_for_lotus = !lotus.registrations().empty();
    if (json) {
      Report report = report_of(status);
      if (works_for_lotus) report["lotus"] = report_of(lotus);
      print_json(report);
    } else {
      print_status(status);
      if (const auto readiness = client->readiness(); !readiness.circuits().empty()) {
        if (!readiness.version().empty())
          fmt::print("\nGrotto {}, commit {}\n", readiness.version(), readiness.commit());
        fmt::print("\n");
        print_readiness(readiness);
      }
      if (works_for_lotus) print_lotus_status(lotus);
    }
  }
};

}  // namespace

void declare_status(Command command, const SharedClient& client) { command.runs<Status>(client); }

}  // namespace grotto::cli
