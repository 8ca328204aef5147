#include "sectors/read_batch.h"

#include <fmt/ranges.h>

#include "base/parallel.h"

namespace grotto::sectors {
namespace {

constexpr unsigned kFaultsToBelieve = 3;

// A source that was found dead is remembered for this many limits, which by default is a deadline.
constexpr int kLimitsToRememberDeath = 60;

bool is_firm(const Error& fault) {
  return fault.cause() == Cause::bad_input || fault.cause() == Cause::unsupported;
}

bool is_ours(const Error& fault) {
  return fault.cause() != Cause::bad_input && fault.cause() != Cause::host;
}

}  // namespace

ReadBatch::ReadBatch(Readers& readers, std::vector<Alternatives> wanted, const Patience& patience)
    : readers_(readers), patience_(patience), items_(wanted.size()) {
  for (size_t core = 0; core < thread_count(); ++core) cores_->add(core);
  for (size_t i = 0; i < wanted.size(); ++i) {
    for (Read& read : wanted[i]) {
      Source& source = sources_[read.source];
      items_[i].ways.push_back({std::move(read), &items_[i], &source});
    }
  }

  const std::scoped_lock lock(readers_.mutex_);
  std::erase_if(readers_.left_behind_, [](const auto& attempt) { return attempt->has_ended(); });
  for (const auto& attempt : readers_.left_behind_) ++sources_[attempt->source()].threads;
  std::erase_if(readers_.found_dead_, [&](const auto& entry) {
    return (start_ - entry.second) / kLimitsToRememberDeath > patience_.limit;
  });
  for (const auto& [name, when] : readers_.found_dead_) sources_[name].was_found_dead = true;
}

ReadBatch::~ReadBatch() {
  const std::scoped_lock lock(readers_.mutex_);
  for (Running& running : running_) {
    running.attempt->abandon();
    readers_.left_behind_.push_back(std::move(running.attempt));
  }
}

std::vector<ReadResult> ReadBatch::run(const Progress& progress) && {
  using std::chrono::milliseconds;
  const auto tick =
      std::clamp<Clock::duration>(patience_.slow_after / 4, milliseconds(1), milliseconds(50));
  for (Clock::time_point next_tick = start_; finished_ < items_.size();) {
    {
      std::unique_lock lock(readers_.mutex_);
      readers_.attempt_ended_.wait_until(lock, next_tick, [&] {
        return std::ranges::any_of(running_, &Attempt::has_ended, &Running::attempt);
      });
      now_ = Clock::now();
      collect();
      if (now_ >= next_tick) {
        for (Item& item : items_) advance(item);
        next_tick = Clock::now() + tick;
      }
      start_queued();
    }
    progress(finished_, items_.size());
  }
  std::vector<ReadResult> results;
  results.reserve(items_.size());
  for (Item& item : items_) results.push_back(std::move(item.result));
  return results;
}

// After its end, no read of a source is tried again. A source that keeps answering earns more time.
// One that has just cost another call its budget gets less, or a dead disk would use up a deadline
// of many partitions.
Clock::time_point ReadBatch::end_of(const Source& source) const {
  if (source.last_value) {
    return std::clamp(*source.last_value + patience_.grace, start_ + patience_.budget,
                      start_ + patience_.longest);
  }
  return start_ +
         (source.was_found_dead ? std::min(patience_.budget, short_budget()) : patience_.budget);
}

// From then on, reads start without waiting for a place, so that each has its limit before the end.
bool ReadBatch::is_last_call(const Source& source) const {
  return now_ >= std::max(end_of(source) - patience_.limit, start_ + patience_.limit);
}

bool ReadBatch::is_lagging(const Source& source) const {
  return now_ - source.last_value.value_or(start_) >= patience_.slow_after;
}

bool ReadBatch::has_hung(const Attempt& attempt) const {
  return attempt.silence(now_) >= patience_.limit;
}

bool ReadBatch::is_given_up(const Way& way) const {
  if (way.tries == 0 || std::ranges::any_of(way.attempts, &Attempt::is_computing)) return false;
  if (way.firm_faults >= kFaultsToBelieve) return true;
  if (now_ < end_of(*way.source)) return false;
  const Attempt* first = way.first_attempt;
  return first == nullptr || has_hung(*first) ||
         (now_ >= start_ + patience_.longest && first->age(now_) >= patience_.limit);
}

// An alternative is begun when each better one has failed, is slow, or is held up by its source.
bool ReadBatch::may_begin(const Way& way) const {
  if (is_last_call(*way.source)) return true;
  return std::ranges::none_of(way.item->ways, [&](const Way& other) {
    if (const Attempt* first = other.first_attempt)
      return first->is_computing() || first->age(now_) < patience_.slow_after;
    return &other < &way && other.tries == 0 && !is_lagging(*other.source);
  });
}

std::optional<ReadBatch::Reason> ReadBatch::reason_to_start(const Way& way) const {
  if (way.item->is_done) return std::nullopt;
  if (way.tries == 0) return may_begin(way) ? std::optional(kIsUntried) : std::nullopt;
  if (way.firm_faults >= kFaultsToBelieve || now_ < way.next_try || now_ >= end_of(*way.source))
    return std::nullopt;
  if (way.attempts.empty()) return kHasFailed;
  // The silent attempts are left running, since a slow store would be as slow for the next.
  const bool is_silent = std::ranges::all_of(way.attempts, [&](const Attempt* attempt) {
    return attempt->silence(now_) >= patience_.repeat_after;
  });
  return is_silent ? std::optional(kIsSilent) : std::nullopt;
}

void ReadBatch::advance(Item& item) {
  if (item.is_done) return;
  for (Way& way : item.ways) {
    const std::optional<Reason> reason = reason_to_start(way);
    if (!reason) continue;
    // The last call gives each read a first try and a second, and so at most two more threads.
    if (way.tries < 2 && is_last_call(*way.source)) {
      start(way, std::nullopt);
    } else if (!std::exchange(way.is_queued, true)) {
      way.source->waiting[*reason].push_back(&way);
    }
  }
  if (std::ranges::all_of(item.ways, [&](const Way& way) { return is_given_up(way); })) fail(item);
}

// The sources take turns, so that a slow one does not fill every place.
void ReadBatch::start_queued() {
  for (bool has_moved = true; std::exchange(has_moved, false);) {
    for (auto& [name, source] : sources_) {
      for (const Reason reason : {kIsUntried, kHasFailed, kIsSilent})
        has_moved |= start_next(source, reason);
    }
  }
}

// Returns whether the queue has moved.
bool ReadBatch::start_next(Source& source, Reason reason) {
  std::deque<Way*>& waiting = source.waiting[reason];
  if (waiting.empty() || source.places_taken[reason] == Readers::kAtOncePerSource ||
      places_taken_[reason] == Readers::kAtOnce)
    return false;
  Way& way = *waiting.front();
  waiting.pop_front();
  way.is_queued = false;
  if (reason_to_start(way) == reason) start(way, reason);
  return true;
}

void ReadBatch::start(Way& way, std::optional<Reason> place) {
  ++way.tries;
  std::unique_ptr<Attempt> attempt;
  try {
    if (way.source->threads >= Readers::kMostThreadsPerSource)
      throw Error(Cause::overloaded, "{} earlier reads still hang", way.source->threads);
    attempt = std::make_unique<Attempt>(way.read, cores_, readers_.mutex_, readers_.attempt_ended_);
  } catch (const std::runtime_error& error) {
    note_fault(way, Error(Cause::overloaded, "{}: no thread can be spared to read it: {}",
                          way.read.source, error.what()));
    return;
  }
  ++way.source->threads;
  way.attempts.push_back(attempt.get());
  if (way.tries == 1) way.first_attempt = attempt.get();
  running_.push_back({std::move(attempt), &way, place});
  if (!place) return;
  ++way.source->places_taken[*place];
  ++places_taken_[*place];
}

void ReadBatch::collect() {
  std::list<Running> ended;
  for (auto next = running_.begin(); next != running_.end();) {
    const auto running = next++;
    const Attempt& attempt = *running->attempt;
    if (attempt.has_ended() || has_hung(attempt)) free_place(*running);
    if (attempt.has_ended()) ended.splice(ended.end(), running_, running);
  }
  for (const auto& [attempt, way, place] : ended) {
    --way->source->threads;
    std::erase(way->attempts, attempt.get());
    if (way->first_attempt == attempt.get()) way->first_attempt = nullptr;
    if (attempt->fault()) {
      note_fault(*way, *attempt->fault());
    } else {
      succeed(*way, attempt->take_value());
    }
  }
  // Only now, so that no item is given up while its value is still in the list.
  for (const Running& running : ended) advance(*running.way->item);
}

void ReadBatch::free_place(Running& running) {
  if (const std::optional<Reason> place = std::exchange(running.place, std::nullopt)) {
    --running.way->source->places_taken[*place];
    --places_taken_[*place];
  }
}

void ReadBatch::note_fault(Way& way, const Error& fault) {
  way.firm_faults = is_firm(fault) ? way.firm_faults + 1 : 0;
  way.fault = fault;
  way.next_try = now_ + patience_.pause_after(way.tries);
}

void ReadBatch::succeed(Way& way, std::string value) {
  way.source->last_value = now_;
  readers_.found_dead_.erase(way.read.source);
  Item& item = *way.item;
  if (item.is_done) return;
  item.result.value = std::move(value);
  const auto faulty =
      std::ranges::find_if(item.ways, [](const Way& other) { return other.fault.has_value(); });
  if (faulty != item.ways.end()) item.result.setback = faulty->fault->what();
  finish(item);
}

void ReadBatch::fail(Item& item) {
  std::vector<std::string> faults;
  std::map<std::string_view, bool> is_copy_reached;
  for (const Way& way : item.ways) {
    const bool is_believed = way.firm_faults >= kFaultsToBelieve;
    const bool is_silent =
        !way.fault || (!is_believed && !way.attempts.empty() && has_hung(*way.attempts[0]));
    faults.push_back(is_silent
                         ? fmt::format("{}: no answer within {:g} s", way.attempts[0]->awaited(),
                                       to_seconds(patience_.limit))
                         : way.fault->what());
    const bool is_reached = is_silent || !is_ours(*way.fault);
    is_copy_reached[way.read.copy] |= is_reached;
    if (is_reached && !is_believed && !way.source->last_value && patience_.budget > short_budget())
      readers_.found_dead_.emplace(way.read.source, now_);
  }
  item.result.fault = fmt::format("{}", fmt::join(faults, "; "));
  item.result.is_our_trouble =
      std::ranges::any_of(is_copy_reached, [](const auto& copy) { return !copy.second; });
  finish(item);
}

void ReadBatch::finish(Item& item) {
  for (const Way& way : item.ways) std::ranges::for_each(way.attempts, &Attempt::abandon);
  item.is_done = true;
  ++finished_;
}

}  // namespace grotto::sectors
