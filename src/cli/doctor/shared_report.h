#pragma once

#include <filesystem>

#include "cli/report.h"
#include "engine/jobs/job.h"
#include "service/config/config.h"

namespace grotto::cli {

// What `doctor --report` writes, for an operator to publish. It is built from a fixed list of
// fields, so that it holds no path, address, token, user name or card serial number.
class SharedReport {
 public:
  void add_machine(const Config& config, const Backends& backends);
  void add_additions(const DeviceInfo& device, const cuda::AdditionTimes& times);
  void add_key(const CircuitId& id, bool is_official, KeyForm form);
  void add_key_fault(const CircuitId& id, const Error& error);
  void add_proof(const CircuitId& id, const DeviceInfo& device, const Timings& timings);
  void add_failure(const CircuitId& id, const DeviceInfo& device, const Error& error);
  void add_self_test(const DeviceInfo& device, bool has_passed);

  void write(const std::filesystem::path& path, size_t problems) const;

 private:
  Report machine_ = Report::object();
  Report keys_ = Report::object();
};

}  // namespace grotto::cli
