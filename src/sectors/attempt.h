#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "base/pool.h"
#include "sectors/read.h"

namespace grotto::sectors {

// One run of a read, on a thread of its own. Its owner calls it with `mutex` held, and hears of its
// end through `ended`. Destroying it waits for that end.
class Attempt final : public ReadWatch {
 public:
  using Cores = Pool<size_t>;

  Attempt(Read read, std::shared_ptr<Cores> cores, std::mutex& mutex,
          std::condition_variable& ended);

  const std::string& source() const { return read_.source; }
  const std::string& awaited() const { return awaited_; }
  bool is_computing() const { return is_computing_; }
  Clock::duration age(Clock::time_point now) const { return now - start_; }
  Clock::duration silence(Clock::time_point now) const {
    return is_computing_ ? Clock::duration() : now - last_sign_;
  }

  bool has_ended() const { return has_ended_; }
  // These two are for when it has ended.
  const std::optional<Error>& fault() const { return fault_; }
  std::string take_value() { return std::move(value_); }

  void abandon() { abandonment_.request_stop(); }

 private:
  void waiting_for(const std::string& what) override;
  void compute(const std::function<void()>& work) override;
  std::stop_token abandonment() const override { return abandonment_.get_token(); }

  void throw_if_abandoned() const;
  void run();

  Read read_;
  std::shared_ptr<Cores> cores_;
  std::mutex& mutex_;
  std::condition_variable& ended_;
  std::stop_source abandonment_;

  std::string awaited_ = read_.name;
  Clock::time_point start_ = Clock::now();
  Clock::time_point last_sign_ = start_;
  bool is_computing_ = false;
  bool has_ended_ = false;
  std::string value_;
  std::optional<Error> fault_;
  std::jthread thread_;
};

}  // namespace grotto::sectors
