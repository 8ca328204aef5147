#pragma once

#include <array>
#include <deque>

#include "sectors/readers.h"

namespace grotto::sectors {

// The reads of one call to Readers::run. It decides when each is started, tried again and given up.
class ReadBatch {
 public:
  ReadBatch(Readers& readers, std::vector<Alternatives> wanted, const Patience& patience);
  ReadBatch(const ReadBatch&) = delete;
  ReadBatch& operator=(const ReadBatch&) = delete;
  ~ReadBatch();

  std::vector<ReadResult> run(const Progress& progress) &&;

 private:
  // Why a read waits to be started. Each reason has a queue and places of its own, so that reads
  // which hang keep no other kind from its turn.
  enum Reason : uint8_t { kIsUntried, kHasFailed, kIsSilent, kReasonCount };

  struct Way;

  struct Source {
    std::array<std::deque<Way*>, kReasonCount> waiting;
    std::array<size_t, kReasonCount> places_taken{};
    size_t threads = 0;  // With those that earlier calls left behind.
    std::optional<Clock::time_point> last_value;
    bool was_found_dead = false;
  };

  // One result that is wanted.
  struct Item {
    std::vector<Way> ways;
    ReadResult result;
    bool is_done = false;
  };

  // One alternative of an item.
  struct Way {
    Read read;
    Item* item;
    Source* source;
    std::vector<Attempt*> attempts;    // Those that are running, oldest first.
    Attempt* first_attempt = nullptr;  // While it is running.
    unsigned tries = 0;
    unsigned firm_faults = 0;  // Those that say that trying again will not help.
    std::optional<Error> fault;
    Clock::time_point next_try;
    bool is_queued = false;
  };

  struct Running {
    std::unique_ptr<Attempt> attempt;
    Way* way;
    std::optional<Reason> place;  // It gives its place up when it hangs.
  };

  Clock::duration short_budget() const { return 2 * patience_.limit; }
  Clock::time_point end_of(const Source& source) const;
  bool is_last_call(const Source& source) const;
  bool is_lagging(const Source& source) const;
  bool has_hung(const Attempt& attempt) const;
  bool is_given_up(const Way& way) const;
  bool may_begin(const Way& way) const;
  std::optional<Reason> reason_to_start(const Way& way) const;

  void advance(Item& item);
  void start_queued();
  bool start_next(Source& source, Reason reason);
  void start(Way& way, std::optional<Reason> place);
  void collect();
  void free_place(Running& running);
  void note_fault(Way& way, const Error& fault);
  void succeed(Way& way, std::string value);
  void fail(Item& item);
  void finish(Item& item);

  Readers& readers_;
  Patience patience_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point now_ = start_;
  std::shared_ptr<Attempt::Cores> cores_ = std::make_shared<Attempt::Cores>();
  std::map<std::string, Source> sources_;
  std::vector<Item> items_;
  size_t finished_ = 0;
  std::list<Running> running_;
  std::array<size_t, kReasonCount> places_taken_{};
};

}  // namespace grotto::sectors
