#pragma once

#include "engine/device_status.h"
#include "engine/job.h"

namespace grotto {

// Names a job. The label is the caller's text, and need not be unique.
struct JobTag {
  JobId id = 0;
  std::string label;
  ProofKind kind = ProofKind::porep;
};

namespace stage {
inline constexpr std::string_view kQueue = "queue";  // From arrival until decoding begins.
inline constexpr std::string_view kDecode = "decode";
inline constexpr std::string_view kCompile = "compile";
inline constexpr std::string_view kWitness = "witness";
inline constexpr std::string_view kLoadKey = "load-key";
inline constexpr std::string_view kUpload = "upload";  // And the wait behind the partition before.
inline constexpr std::string_view kDevice = "device";  // All of the back end's own stages.
inline constexpr std::string_view kVerify = "verify";
}  // namespace stage

struct StageRecord {
  JobTag job;
  Span span;
  std::optional<size_t> partition;
  std::optional<size_t> device;  // An index into the engine's devices.
  bool is_device_work = false;   // A stage of the back end's, timed on the device.
  uint64_t bus_bytes = 0;        // Sent to the device, in stage::kDevice.
};

// Hears what the engine does, from any of its threads. It must be quick, and not call the engine.
class Observer {
 public:
  virtual ~Observer() = default;

  virtual void stage_ended(const StageRecord& /*record*/) {}
  virtual void key_load_progressed(uint64_t /*done*/, uint64_t /*total*/) {}
  virtual void partition_proved(const JobTag& /*job*/, size_t /*done*/, size_t /*total*/) {}
  virtual void retried(const JobTag& /*job*/, size_t /*device*/, const Error& /*error*/) {}
  virtual void job_ended(const JobTag& /*job*/, const Outcome& /*outcome*/) {}
  virtual void device_faulted(size_t /*device*/, Fault /*fault*/) {}
  virtual void service_changed(size_t /*device*/, const DeviceStatus& /*status*/) {}
};

class Observers {
 public:
  Observers(std::vector<Observer*> observers) : observers_(std::move(observers)) {}

  template <class Method, class... Args>
  void tell(Method method, const Args&... args) const {
    for (Observer* observer : observers_) (observer->*method)(args...);
  }

 private:
  std::vector<Observer*> observers_;
};

}  // namespace grotto
