#include "cli/plan_report.h"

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

Report describe_case(const Expectation::Case& of) {
  return {{"input", of.input},
          {"sustained_seconds", of.forecast.sustained},
          {"alone_seconds", of.forecast.alone},
          {"limited_by", limit_name(of.forecast.limit)},
          {"bus_bytes_alone", static_cast<uint64_t>(of.forecast.bus_bytes)},
          {"disk_bytes_alone", static_cast<uint64_t>(of.forecast.disk_bytes)}};
}

Report describe_rate(double rate, bool is_assumed) {
  return {{"bytes_per_second", static_cast<uint64_t>(rate)}, {"is_assumed", is_assumed}};
}

std::string format_rate(const Report& rate) {
  return fmt::format("{}/s{}", format_size(rate.at("bytes_per_second").get<uint64_t>()),
                     rate.at("is_assumed").get<bool>() ? " (assumed)" : "");
}

}  // namespace

Report describe_plan(const CircuitId& id, const KeyShape& shape, const Hardware& hardware,
                     const EngineSettings& settings) {
  auto [plan, copy_bytes, cases] = Expectation::of(id, shape, hardware, settings);
  const Footprint& size = plan.footprint;
  Report report{{"circuit", id.name()},
                {"key_form", form_name(shape.form())},
                {"card", hardware.name},
                {"sections", Report::array()},
                {"key_bytes", size.device_bytes},
                {"workspace_bytes", size.workspace_bytes},
                {"context_bytes", cuda::Tuning::of(hardware.card).context_bytes},
                {"pinned_bytes", copy_bytes + size.host_bytes},
                {"bus_bytes_per_partition", size.streamed_for_each_partition},
                {"bus_bytes_per_batch", size.streamed_bytes - size.streamed_for_each_partition},
                {"batch_partitions", plan.batch},
                {"carousel_seats", plan.carousel ? plan.carousel->seats : 0},
                {"row_windows", plan.row_bands.size()},
                {"bus", describe_rate(hardware.rates.bus, hardware.is_bus_assumed)},
                {"disk", describe_rate(hardware.rates.disk, hardware.is_disk_assumed)}};
  for (const cuda::SectionPlan& section : plan.sections)
    report["sections"].push_back(describe_section(section, copy_bytes));
  for (const Expectation::Case& each : cases) report["expected"].push_back(describe_case(each));
  return report;
}

void print_layout(const Report& plan) {
  const auto size = [](const Report& of, const char* key) {
    return format_size(of.at(key).get<uint64_t>());
  };
  constexpr auto kRow = "{:<9}{:>12}{:>12}{:>12}{:>8}  {}\n";
  fmt::print(kRow, "section", "on the card", "host copy", "from file", "chunks", "MSM windows");
  for (const Report& section : plan.at("sections")) {
    fmt::print(kRow, section.at("section").get<std::string>(), size(section, "resident_bytes"),
               size(section, "copied_bytes"), size(section, "file_bytes"),
               section.at("chunks").dump(),
               fmt::format("{} of up to {} bits", section.at("windows").dump(),
                           section.at("window_bits").dump()));
  }
  fmt::print("\nGPU:  {} for the key and its tables, {} to work in, {} for CUDA itself\n",
             size(plan, "key_bytes"), size(plan, "workspace_bytes"), size(plan, "context_bytes"));
  fmt::print("Host: {} pinned\n", size(plan, "pinned_bytes"));
  fmt::print("Bus:  {} of bases for each partition, and {} for each batch of up to {}\n",
             size(plan, "bus_bytes_per_partition"), size(plan, "bus_bytes_per_batch"),
             plan.at("batch_partitions").dump());
  if (plan.at("carousel_seats") > 1)
    fmt::print("Up to {} jobs share one reading of L, A and B.\n",
               plan.at("carousel_seats").dump());
  if (plan.at("row_windows") > 1)
    fmt::print("The witness streams in {} bands of rows.\n", plan.at("row_windows").dump());
}

void print_times(std::span<const Report> plans) {
  constexpr auto kRow = "{:<13}{:<9}{:<20}{:>10}{:>10}  {}\n";
  const auto text = [](const Report& of, const char* key) { return of.at(key).get<std::string>(); };
  const auto time = [](const Report& of, const char* key) {
    const auto seconds = of.at(key).get<double>();
    return fmt::format("{:.{}f} s", seconds, seconds < 1 ? 2 : 1);
  };
  fmt::print(kRow, "circuit", "key", "input", "sustained", "alone", "limited by");
  for (const Report& plan : plans) {
    if (plan.contains("error")) {
      fmt::print("{:<13}{}\n", text(plan, "circuit"), text(plan, "error"));
      continue;
    }
    for (const Report& each : plan.at("expected")) {
      fmt::print(kRow, text(plan, "circuit"), text(plan, "key_form"), text(each, "input"),
                 time(each, "sustained_seconds"), time(each, "alone_seconds"),
                 text(each, "limited_by"));
    }
  }
  const auto fitting =
      std::ranges::find_if(plans, [](const Report& plan) { return !plan.contains("error"); });
  if (fitting == plans.end()) return;
  fmt::print("That is for {}, with a bus of {} and keys that are read at {}.\n",
             text(*fitting, "card"), format_rate(fitting->at("bus")),
             format_rate(fitting->at("disk")));
}

}  // namespace grotto::cli
