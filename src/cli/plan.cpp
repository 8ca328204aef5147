#include "backend/plan/memory_plan.h"
#include "base/machine_memory.h"
#include "cli/commands.h"
#include "cli/common_options.h"
#include "cli/report.h"
#include "engine/budget.h"
#include "filecoin/proof_kinds.h"

namespace grotto::cli {
namespace {

Report describe_section(const cuda::SectionPlan& plan) {
  const uint64_t size = point_size(plan.section);
  return {{"section", section_name(plan.section)},
          {"resident_bytes", plan.resident.count * size},
          {"copied_bytes", plan.copied.count * size},
          {"file_bytes", (plan.base_count() - plan.copied.end()) * size},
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
    fmt::print("The witness streams in {} windows.\n", report.at("row_windows").dump());
}

struct ShowPlan {
  std::string id;
  VramOption vram;
  std::optional<Size> memory;
  uint64_t architecture = cuda::Card().architecture;
  uint64_t multiprocessors = cuda::Card().multiprocessors;
  uint64_t batch_jobs = 1;
  bool json = false;

  void declare(Command command) {
    command.required("id", id, kIdHelp);
    vram.declare(command);
    command.option("--memory-limit", memory, "The host memory budget [this machine's memory]");
    command.option("--arch", architecture, "The card's compute capability, without its point [86]");
    command.option("--multiprocessors", multiprocessors,
                   "How many the card has [82, as an RTX 3090]");
    command.option("--max-batch-size", batch_jobs, "Jobs that may share a batch [1]");
    command.flag("--json", json, kJsonHelp);
  }

  void run() const {
    if (!vram.limit)
      throw bad_input("--vram-limit is required: it is the size of the card to plan for");
    check_range("--multiprocessors", multiprocessors, 1, 1024);
    check_range("--max-batch-size", batch_jobs, 1, 1024);
    const CircuitId circuit_id = CircuitId::parse(id);
    const auto tuning = cuda::Tuning::of(
        {static_cast<unsigned>(architecture), static_cast<unsigned>(multiprocessors)});
    const EngineSettings settings{.host_budget = memory ? memory->bytes : memory_limit(),
                                  .device_budget = vram.limit->bytes,
                                  .max_batch_jobs = batch_jobs};
    const KeyPools pools =
        KeyPools::of({{.total_bytes = UINT64_MAX, .context_bytes = tuning.context_bytes}}, settings)
            .front();

    const Circuit circuit = compile_circuit(circuit_id);
    const auto plan =
        cuda::MemoryPlan::choose(circuit, tuning, pools.room_for(circuit_id.kind, settings));
    if (!fits(plan.footprint, pools.capacity_for(circuit_id.kind)))
      throw pools.explain_misfit(circuit_id, plan.footprint);
    const uint64_t working = HostBudget::divide(settings.host_budget - plan.footprint.copy_bytes,
                                                /*keys_live_on_host=*/false)
                                 .working_for(circuit_id.kind);
    if (const uint64_t need = circuit.size_in_bytes() + Witness::size_in_bytes(circuit);
        need > working) {
      throw Error(
          Cause::unsupported,
          "one {} partition needs {} of working memory on the host, and the budget allows {}", id,
          format_size(need), format_size(working));
    }

    Report report{
        {"circuit", id},
        {"sections", Report::array()},
        {"key_bytes", plan.footprint.device_bytes},
        {"workspace_bytes", plan.footprint.workspace_bytes},
        {"context_bytes", tuning.context_bytes},
        {"pinned_bytes", plan.footprint.copy_bytes + plan.footprint.host_bytes},
        {"bus_bytes_per_partition", plan.sections[0].streamed_bytes()},
        {"bus_bytes_per_batch", plan.streamed_bytes() - plan.sections[0].streamed_bytes()},
        {"batch_partitions", plan.batch},
        {"row_windows", plan.row_windows.size()}};
    for (const cuda::SectionPlan& section : plan.sections)
      report["sections"].push_back(describe_section(section));
    json ? print_json(report) : print_plan(report);
  }
};

}  // namespace

void add_plan(Command parent) {
  parent.add<ShowPlan>("plan", "Show how a key would use a card and a host of given sizes");
}

}  // namespace grotto::cli
