#include "cli/doctor/shared_report.h"

#include <gnu/libc-version.h>

#include <fstream>

#include "backend/cuda/cuda_backend.h"
#include "base/os/file.h"
#include "base/os/machine_limits.h"
#include "base/parallel.h"
#include "service/build_info.h"

namespace grotto::cli {
namespace {

// The rest of the first line of a kernel's file that starts with `label`, or else null.
Report kernel_fact(const char* path, std::string_view label = "") {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(label)) return line.substr(label.size());
  }
  return nullptr;
}

// An error's own text may name files and users, so only whose fault it was is given.
std::string_view kind_of_fault(const Error& error) {
  switch (error.cause()) {
    case Cause::bad_key:
    case Cause::bad_derived_key:
      return "the key file is missing, forbidden, damaged or not official";
    case Cause::unreadable_key:
      return "the key file cannot be read";
    case Cause::unsupported:
      return "the key does not fit the card or the memory budget";
    case Cause::device:
      return "the device failed, or the proof did not verify";
    case Cause::device_full:
      return "another process holds the card's memory";
    default:
      return "the host ran short of a resource";
  }
}

double rounded_seconds(Clock::duration time) {
  return static_cast<double>(to_milliseconds(time)) / 1e3;
}

}  // namespace

void SharedReport::add_machine(const Config& config, const Backends& backends) {
  machine_ = {{"cpu", kernel_fact("/proc/cpuinfo", "model name\t: ")},
              {"threads", thread_count()},
              {"memory_bytes", memory_limit()},
              {"host_budget_bytes", config.engine.host_budget},
              {"glibc", gnu_get_libc_version()},
              {"driver", kernel_fact("/sys/module/nvidia/version")},
              {"cuda", cuda::describe_versions()},
              {"cards", Report::object()}};
  for (const DeviceInfo& card : describe(backends)) {
    if (!card.is_gpu()) continue;
    machine_["cards"][card.label()] = {{"name", card.name},
                                       {"memory_bytes", card.total_bytes},
                                       {"budget_bytes", config.engine.budget_on(card)}};
  }
}

void SharedReport::add_self_test(const DeviceInfo& device, bool has_passed) {
  machine_["cards"][device.label()]["passed_self_test"] = has_passed;
}

void SharedReport::add_additions(const DeviceInfo& device, const cuda::AdditionTimes& times) {
  Report& additions = machine_["cards"][device.label()]["additions"];
  additions["best"] = name_of(times.best());
  for (const cuda::Additions kind : cuda::kAllAdditions)
    additions["trial_seconds"][std::string(name_of(kind))] =
        times.seconds.at(static_cast<size_t>(kind));
}

void SharedReport::add_key(const CircuitId& id, bool is_official, KeyForm form) {
  keys_[id.name()] = {
      {"official", is_official}, {"key_form", form_name(form)}, {"proofs", Report::array()}};
}

void SharedReport::add_key_fault(const CircuitId& id, const Error& error) {
  keys_[id.name()]["fault"] = kind_of_fault(error);
}

void SharedReport::add_proof(const CircuitId& id, const DeviceInfo& device,
                             const Timings& timings) {
  keys_[id.name()]["proofs"].push_back({{"device", device.label()},
                                        {"verified", true},
                                        {"total_seconds", rounded_seconds(timings.total)},
                                        {"key_load_seconds", rounded_seconds(timings.key_load)},
                                        {"witness_seconds", rounded_seconds(timings.synthesis)},
                                        {"device_seconds", rounded_seconds(timings.device)}});
}

void SharedReport::add_failure(const CircuitId& id, const DeviceInfo& device, const Error& error) {
  keys_[id.name()]["proofs"].push_back(
      {{"device", device.label()}, {"verified", false}, {"fault", kind_of_fault(error)}});
}

void SharedReport::write(const std::filesystem::path& path, size_t problems) const {
  const Report whole{
      {"grotto", build_version()}, {"problems", problems}, {"machine", machine_}, {"keys", keys_}};
  const std::string text = whole.dump(2, ' ', false, Report::error_handler_t::replace) + '\n';
  in_context(path.string(), [&] { write_file(path, as_bytes(text)); });
}

}  // namespace grotto::cli
