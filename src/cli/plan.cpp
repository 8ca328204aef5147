#include "backend/plan/memory_plan.h"
#include "base/machine_limits.h"
#include "cli/commands.h"
#include "cli/common_options.h"
#include "cli/derivation_offer.h"
#include "cli/report.h"
#include "engine/host_ledger.h"
#include "engine/key_pools.h"
#include "filecoin/proof_kinds.h"
#include "filecoin/reference_witness.h"

namespace grotto::cli {
namespace {

// The host's copy takes what streams, section by section, as far as `copy_bytes_left` goes.
Report describe_section(const cuda::SectionPlan& plan, uint64_t& copy_bytes_left) {
  const uint64_t copied = std::min(plan.streamed_bytes(), copy_bytes_left);
  copy_bytes_left -= copied;
  return {{"section", plan.name()},
          {"resident_bytes", plan.resident_bytes()},
          {"copied_bytes", copied},
          {"file_bytes", plan.streamed_bytes() - copied},
          {"chunks", plan.chunks.size()},
          {"windows", plan.msm.windows.count},
          {"window_bits", plan.msm.windows.width(0)}};
}

void print_plan(const Report& report) {
  const auto size = [](const Report& of, const char* key) {
    return format_size(of.at(key).get<uint64_t>());
  };
  constexpr auto kRow = "{:<9}{:>12}{:>12}{:>12}{:>8}  {}\n";
  fmt::print(kRow, "section", "on the card", "host copy", "from file", "chunks", "MSM windows");
  for (const Report& section : report.at("sections")) {
    fmt::print(kRow, section.at("section").get<std::string>(), size(section, "resident_bytes"),
               size(section, "copied_bytes"), size(section, "file_bytes"),
               section.at("chunks").dump(),
               fmt::format("{} of up to {} bits", section.at("windows").dump(),
                           section.at("window_bits").dump()));
  }
  fmt::print("\nGPU:  {} for the key and its tables, {} to work in, {} for CUDA itself\n",
             size(report, "key_bytes"), size(report, "workspace_bytes"),
             size(report, "context_bytes"));
  fmt::print("Host: {} pinned\n", size(report, "pinned_bytes"));
  fmt::print("Bus:  {} of bases for each partition, and {} for each batch of up to {}\n",
             size(report, "bus_bytes_per_partition"), size(report, "bus_bytes_per_batch"),
             report.at("batch_partitions").dump());
  if (report.at("row_windows") > 1)
    fmt::print("The witness streams in {} bands of rows.\n", report.at("row_windows").dump());
}

struct ShowPlan {
  std::string id;
  VramOption vram;
  std::optional<Size> memory;
  uint64_t architecture = cuda::Card().architecture;
  uint64_t multiprocessors = cuda::Card().multiprocessors;
  uint64_t batch_jobs = 1;
  bool derived = false;
  bool json = false;

  void declare(Command command) {
    command.required("id", id, kIdHelp);
    vram.declare(command);
    command.option("--memory-limit", memory, "The host memory budget [this machine's memory]");
    command.option("--arch", architecture, "The card's compute capability, without its point [86]");
    command.option("--multiprocessors", multiprocessors,
                   "How many the card has [82, as an RTX 3090]");
    command.option("--max-batch-size", batch_jobs, "Jobs that may share a batch [1]");
    command.flag("--derived", derived, "PoRep and SnapDeals: plan for the derived key");
    command.flag("--json", json, kJsonHelp);
  }

  void run() const {
    if (!vram.limit)
      throw bad_input("--vram-limit is required: it is the size of the card to plan for");
    check_range("--multiprocessors", multiprocessors, 1, 1024);
    check_range("--max-batch-size", batch_jobs, 1, 1024);
    const CircuitId circuit_id = CircuitId::parse(id);
    if (derived) require_derived_key(circuit_id);
    const KeyForm form = derived ? KeyForm::derived : KeyForm::plain;
    const auto tuning = cuda::Tuning::of(
        {static_cast<unsigned>(architecture), static_cast<unsigned>(multiprocessors)});
    const EngineSettings settings{.host_budget = memory ? memory->bytes : memory_limit(),
                                  .device_budget = vram.limit->bytes,
                                  .max_batch_jobs = batch_jobs};
    const KeyPools pools =
        KeyPools::of({{.total_bytes = UINT64_MAX, .context_bytes = tuning.context_bytes}}, settings)
            .front();

    const Circuit circuit = compile_circuit(circuit_id);
    const auto plan = cuda::MemoryPlan::choose(KeyShape::of(circuit, form), tuning,
                                               pools.room_for(circuit_id.kind, settings));
    if (!fits(plan.footprint, pools.capacity_for(circuit_id.kind)))
      throw pools.explain_misfit(circuit_id, plan.footprint);
    const KindPolicy& policy = policy_of(circuit_id.kind);
    uint64_t copy_bytes = policy.copying == Copying::never
                              ? 0
                              : std::min(plan.footprint.streamed_bytes,
                                         HostLedger::most_for_copies(settings.host_budget));
    const uint64_t working =
        HostLedger::Shares::of(settings.host_budget - copy_bytes, /*keys_live_on_host=*/false)
            .working[policy.lane];
    if (const uint64_t need = circuit.size_in_bytes() + Witness::size_in_bytes(circuit);
        need > working) {
      throw Error(
          Cause::unsupported,
          "one {} partition needs {} of working memory on the host, and the budget allows {}", id,
          format_size(need), format_size(working));
    }

    Report report{
        {"circuit", circuit_id.name()},
        {"key_form", form_name(form)},
        {"sections", Report::array()},
        {"key_bytes", plan.footprint.device_bytes},
        {"workspace_bytes", plan.footprint.workspace_bytes},
        {"context_bytes", tuning.context_bytes},
        {"pinned_bytes", copy_bytes + plan.footprint.host_bytes},
        {"bus_bytes_per_partition", plan.sections[0].streamed_bytes()},
        {"bus_bytes_per_batch", plan.footprint.streamed_bytes - plan.sections[0].streamed_bytes()},
        {"batch_partitions", plan.batch},
        {"row_windows", plan.row_bands.size()}};
    for (const cuda::SectionPlan& section : plan.sections)
      report["sections"].push_back(describe_section(section, copy_bytes));
    show(report, circuit_id, circuit);
  }

  void show(Report& report, const CircuitId& circuit_id, const Circuit& circuit) const {
    if (!json) print_plan(report);
    if (has_derived_key(circuit_id.kind) && !derived) {
      const auto offer = DerivationOffer::of(circuit_id, circuit);
      report["deriving"] = {{"percent_saved", offer.percent_saved},
                            {"file_bytes", offer.file_bytes},
                            {"peak_disk_bytes", offer.peak_disk_bytes}};
      if (!json)
        fmt::print("\nThis is the plain key: {}. --derived plans for it.\n", offer.describe());
    }
    if (json) print_json(report);
  }
};

}  // namespace

void add_plan(Command parent) {
  parent.add<ShowPlan>("plan", "Show how a key would use a card and a host of given sizes");
}

}  // namespace grotto::cli
