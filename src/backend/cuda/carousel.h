#pragma once

#include "backend/cuda/keys/base_feed.h"
#include "backend/cuda/raw_sums.h"
#include "base/pool.h"

namespace grotto::cuda {

// Streams the chunks of L, A and B round and round, for as long as any batch rides. A batch boards
// at whichever chunk is next, adds up the bases under its bits, and leaves after one whole turn. So
// all the batches share one reading of the key, and none waits for another to arrive or to end.
//
// It has no thread: whichever rider finds it standing still moves it on by one chunk, for them all.
class Carousel {
 public:
  explicit Carousel(const BaseStore& store);

  // Rides for one turn, after waiting for a seat. If `checkpoint` throws, only this batch leaves.
  void add_bit_sums(WitnessBatch batch, const Checkpoint& checkpoint, BatchSums& sums);

 private:
  struct Stop {
    const SectionPlan* section;
    const Chunk* chunk;
  };

  struct Seat {
    DeviceSpan<uint8_t> buckets;
    RawSums sums;
    Event ride_ended;
  };

  struct Rider {
    std::vector<SharedWitness> batch;
    Pool<Seat>::Loan seat;
    size_t stops_left;  // The mover writes these two under the mutex.
    std::exception_ptr failure;

    // The sections that it has been through, with an MSM for each. The first comes again at the end
    // if it boarded in the middle of it.
    std::vector<const SectionPlan*> legs;
    uint64_t bus_bytes = 0;

    bool is_done() const { return stops_left == 0 || failure != nullptr; }
  };

  // The mover's list keeps a rider's witnesses and seat, even if it leaves in mid-move.
  using Riders = std::vector<std::shared_ptr<Rider>>;

  void ride(const std::shared_ptr<Rider>& rider, const Checkpoint& checkpoint);
  void leave(const std::shared_ptr<Rider>& rider);
  void move_on(std::unique_lock<std::mutex>& lock);

  void visit(const Stop& stop, const Riders& riders);
  std::vector<DeviceSpan<uint64_t>> send_bits(const Chunk& chunk, const Riders& riders);
  template <class Group>
  void add_for(Rider& rider, const Stop& stop, const MsmChunk<Group>& chunk) const;

  const BaseStore& store_;
  const CarouselPlan& plan_;
  const CarouselMemory& memory_;
  std::vector<Stop> stops_;
  PointDecoder decoder_;
  Pool<Seat> seats_;

  std::mutex mutex_;
  std::condition_variable moved_;
  Riders riders_;
  bool is_moving_ = false;

  // Only the mover uses these.
  size_t moves_ = 0;
  Transfer transfer_;
  // Its kernels are short, and at a quotient's priority each would wait for a whole long one.
  StreamPair streams_{Urgency::high};
  std::optional<BaseFeed> feed_;  // While there are riders.
  std::array<Event, 2> bits_used_;
  Event bits_arrived_;
};

}  // namespace grotto::cuda
