#include "sectors/readers.h"

#include <algorithm>
#include <deque>
#include <map>
#include <thread>

#include "base/parallel.h"
#include "base/pool.h"

namespace grotto::sectors {

using Cores = Pool<size_t>;

// One read on its own thread. The readers' mutex guards all that changes in it.
struct Readers::Running final : ReadWatch {
  Running(Readers& readers, Read read, size_t index, std::shared_ptr<Cores> cores)
      : readers(readers),
        read(std::move(read)),
        index(index),
        cores(std::move(cores)),
        thread([this] { work(); }) {}

  void waiting_for(const std::string& what) override {
    const std::scoped_lock lock(readers.mutex_);
    awaited = what;
    deadline = Clock::now() + readers.limit_;
  }

  void compute(const std::function<void()>& work) override {
    {
      const std::scoped_lock lock(readers.mutex_);
      deadline = Clock::time_point::max();
    }
    const Cores::Loan core = cores->borrow();
    work();
  }

  bool is_hung() const { return !has_ended && Clock::now() >= deadline; }

  std::string describe_hang() const {
    return fmt::format("{}: no answer within {:g} s", awaited, to_seconds(readers.limit_));
  }

  void work() {
    try {
      result.value = read.run(*this);
    } catch (const Error& error) {
      if (error.cause() != Cause::bad_input) failure = std::current_exception();
      result.fault = error.what();
    } catch (...) {
      failure = std::current_exception();
    }
    const std::scoped_lock lock(readers.mutex_);
    has_ended = true;
    readers.read_ended_.notify_all();
  }

  Readers& readers;
  Read read;
  size_t index;
  std::shared_ptr<Cores> cores;
  std::string awaited = read.name;
  Clock::time_point deadline = Clock::now() + readers.limit_;
  bool has_ended = false;
  ReadResult result;  // This and the failure are the thread's own until it has ended.
  std::exception_ptr failure;
  std::jthread thread;
};

// The reads of one call to `run`.
class Readers::Batch {
 public:
  Batch(Readers& readers, std::vector<Read> reads)
      : readers_(readers), reads_(std::move(reads)), results_(reads_.size()) {
    for (size_t core = 0; core < thread_count(); ++core) cores_->add(core);

    const std::scoped_lock lock(readers_.mutex_);
    std::erase_if(readers_.left_behind_, [](const auto& running) { return running->has_ended; });
    std::map<std::pair<std::string_view, std::string_view>, const Running*> still_hung;
    for (const auto& running : readers_.left_behind_) {
      if (!running->is_hung()) continue;
      still_hung[{running->read.source, running->read.name}] = running.get();
      ++sources_[running->read.source].unanswered;
    }
    // Asking again for what still hangs would only cost another thread.
    for (size_t i = 0; i < reads_.size(); ++i) {
      const auto earlier = still_hung.find({reads_[i].source, reads_[i].name});
      if (earlier == still_hung.end()) {
        sources_[reads_[i].source].waiting.push_back(i);
      } else {
        finish(i, {.fault = earlier->second->describe_hang()});
      }
    }
  }

  Batch(const Batch&) = delete;
  Batch& operator=(const Batch&) = delete;

  ~Batch() {
    const std::scoped_lock lock(readers_.mutex_);
    readers_.left_behind_.splice(readers_.left_behind_.end(), running_);
  }

  std::vector<ReadResult> run(const Progress& progress) && {
    while (finished_ < results_.size()) {
      {
        std::unique_lock lock(readers_.mutex_);
        start_more();
        if (!running_.empty()) {
          readers_.read_ended_.wait_for(lock, std::chrono::milliseconds(50), [&] {
            return std::ranges::any_of(running_, &Running::has_ended);
          });
        }
        collect();
      }
      progress(finished_, results_.size());
    }
    return std::move(results_);
  }

 private:
  struct Source {
    std::deque<size_t> waiting;
    size_t running = 0;
    size_t unanswered = 0;
  };

  void finish(size_t index, ReadResult result) {
    results_[index] = std::move(result);
    ++finished_;
  }

  // The sources take turns, so that a slow one does not fill every place.
  void start_more() {
    for (bool has_started = true; std::exchange(has_started, false);) {
      for (auto& [name, source] : sources_) has_started |= start_next(name, source);
    }
  }

  bool start_next(const std::string& name, Source& source) {
    if (source.unanswered >= kMostUnanswered) {
      for (const size_t index : std::exchange(source.waiting, {}))
        finish(index, {.fault = name + " has stopped answering"});
    }
    if (source.waiting.empty() || source.running == kAtOncePerSource || running_.size() == kAtOnce)
      return false;
    const size_t index = source.waiting.front();
    running_.push_back(
        std::make_unique<Running>(readers_, std::move(reads_[index]), index, cores_));
    source.waiting.pop_front();
    ++source.running;
    return true;
  }

  void collect() {
    for (auto next = running_.begin(); next != running_.end();) {
      const auto place = next++;
      Running& running = **place;
      Source& source = sources_[running.read.source];
      if (running.has_ended) {
        if (running.failure) std::rethrow_exception(running.failure);
        --source.running;
        source.unanswered = 0;
        finish(running.index, std::move(running.result));
        running_.erase(place);
      } else if (running.is_hung()) {
        --source.running;
        ++source.unanswered;
        finish(running.index, {.fault = running.describe_hang()});
        readers_.left_behind_.splice(readers_.left_behind_.end(), running_, place);
      }
    }
  }

  Readers& readers_;
  std::vector<Read> reads_;
  std::vector<ReadResult> results_;
  size_t finished_ = 0;
  std::shared_ptr<Cores> cores_ = std::make_shared<Cores>();
  std::map<std::string, Source> sources_;
  std::list<std::unique_ptr<Running>> running_;
};

Readers::Readers(Clock::duration limit) : limit_(limit) {}

Readers::~Readers() = default;

bool Readers::is_idle() const {
  const std::scoped_lock lock(mutex_);
  return std::ranges::all_of(left_behind_, &Running::has_ended);
}

std::vector<ReadResult> Readers::run(std::vector<Read> reads, const Progress& progress) {
  return Batch(*this, std::move(reads)).run(progress);
}

std::string Readers::run_one(Read read) {
  ReadResult result = std::move(run({std::move(read)})[0]);
  if (result.fault) throw bad_input("{}", *result.fault);
  return std::move(result.value);
}

}  // namespace grotto::sectors
