#pragma once

#include "base/mailbox.h"
#include "engine/devices/device_status.h"
#include "engine/jobs/job.h"

namespace grotto {

// Names a job. The label is the caller's text, and need not be unique.
struct JobTag {
  JobId id = 0;
  std::string label;
  ProofKind kind = ProofKind::porep;
  Origin origin;
};

namespace stage {
// From arrival until work on the witnesses begins. The request is decoded meanwhile.
inline constexpr std::string_view kQueue = "queue";
inline constexpr std::string_view kDecode = "decode";
inline constexpr std::string_view kCompile = "compile";
inline constexpr std::string_view kWitness = "witness";
inline constexpr std::string_view kLoadKey = "load-key";
inline constexpr std::string_view kUpload = "upload";  // Includes waiting for the card.
inline constexpr std::string_view kDevice = "device";  // All of the back end's own stages.
inline constexpr std::string_view kVerify = "verify";
// Only stages that are under way have these two names.
inline constexpr std::string_view kRunning = "running";  // Any of the back end's own stages.
inline constexpr std::string_view kWait = "wait";        // Between two stages.
}  // namespace stage

struct StageRecord {
  JobTag job;
  Span span;
  std::optional<size_t> partition;
  std::optional<size_t> device;  // An index into the engine's devices.
  bool is_device_work = false;   // A stage of the back end's, timed on the device.
  uint64_t bus_bytes = 0;        // Sent to the device, in stage::kDevice.
};

// Hears what the engine does, in order, on a thread that only observers use. One that is stuck
// keeps the others from hearing, but holds up no proof.
class Observer {
 public:
  virtual ~Observer() = default;

  virtual void stage_ended(const StageRecord& /*record*/) {}
  virtual void key_opened(const CircuitId& /*id*/, KeyForm /*form*/, const std::string& /*path*/) {}
  virtual void key_found_damaged(const CircuitId& /*id*/, const Error& /*error*/) {}
  virtual void key_load_progressed(uint64_t /*done*/, uint64_t /*total*/) {}
  virtual void partition_proved(const JobTag& /*job*/, size_t /*done*/, size_t /*total*/) {}
  virtual void retried(const JobTag& /*job*/, size_t /*device*/, const Error& /*error*/) {}
  virtual void job_ended(const JobTag& /*job*/, const Outcome& /*outcome*/) {}
  virtual void device_faulted(size_t /*device*/, Fault /*fault*/) {}
  virtual void service_changed(size_t /*device*/, const DeviceStatus& /*status*/) {}
  virtual void remarked(const std::string& /*message*/) {}
  virtual void warned(const std::string& /*message*/) {}
};

using News = std::function<void(Observer&)>;

template <class Method, class... Args>
News news_of(Method method, const Args&... args) {
  return [=](Observer& observer) { (observer.*method)(args...); };
}

class Observers {
 public:
  explicit Observers(std::vector<Observer*> observers) : observers_(std::move(observers)) {}

  // Never waits. If the observers have been stuck for long, the news is dropped.
  void tell(News news) {
    mailbox_.post([this, news = std::move(news)] {
      for (Observer* observer : observers_) news(*observer);
    });
  }

  // Waits until they have heard all that has been told, unless they are stuck.
  void catch_up() const { mailbox_.catch_up(); }

 private:
  static constexpr size_t kMostUnheard = 20'000;

  std::vector<Observer*> observers_;
  Mailbox mailbox_{kMostUnheard};
};

}  // namespace grotto
