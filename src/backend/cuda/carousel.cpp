#include "backend/cuda/carousel.h"

namespace grotto::cuda {

Carousel::Carousel(const BaseStore& store)
    : store_(store),
      plan_(store.plan.carousel.value()),
      memory_(store.memory.carousel),
      decoder_(store.key, memory_.bad_points),
      transfer_(store.plan.ring_piece_size, Urgency::normal, kCarouselRingPieces) {
  for (const SectionPlan& section : store.plan.witness_sections()) {
    for (const Chunk& chunk : section.chunks) stops_.push_back({&section, &chunk});
  }
  for (const DeviceSpan<uint8_t>& buckets : memory_.buckets)
    seats_.add({buckets, RawSums(plan_.batch), {}});
}

void Carousel::add_bit_sums(WitnessBatch batch, const Checkpoint& checkpoint, BatchSums& sums) {
  const Clock::time_point start = Clock::now();
  const auto rider =
      std::make_shared<Rider>(Rider{{batch.begin(), batch.end()}, seats_.borrow(), stops_.size()});
  try {
    ride(rider, checkpoint);
  } catch (...) {
    leave(rider);
    throw;
  }
  leave(rider);

  const Seat& seat = *rider->seat;
  seat.ride_ended.wait();
  decoder_.check(seat.sums.bad_points());
  for (size_t leg = 0; leg < rider->legs.size(); ++leg) {
    const SectionPlan& section = *rider->legs[leg];
    seat.sums.add_to(sums.members, leg, section, plan_.msms.at(section.index()));
  }
  sums.use.bus_bytes += rider->bus_bytes;
  sums.use.ride = {"stream-key", start, Clock::now()};
}

void Carousel::ride(const std::shared_ptr<Rider>& rider, const Checkpoint& checkpoint) {
  std::unique_lock lock(mutex_);
  riders_.push_back(rider);
  while (!rider->is_done()) {
    is_moving_ ? moved_.wait(lock) : move_on(lock);
    lock.unlock();
    checkpoint();
    lock.lock();
  }
  if (rider->failure) std::rethrow_exception(rider->failure);
}

// The last to leave sees the queued work out, so that the key can be unloaded at any time after.
void Carousel::leave(const std::shared_ptr<Rider>& rider) {
  const std::scoped_lock lock(mutex_);
  std::erase(riders_, rider);
  if (!riders_.empty()) return;
  finish_quietly({&transfer_.stream(), &streams_[1], &streams_.main()});
  feed_.reset();
}

// A move fails only by the key's files or the card, which all the riders depend on.
void Carousel::move_on(std::unique_lock<std::mutex>& lock) {
  Riders aboard = riders_;
  std::erase_if(aboard, [](const auto& rider) { return rider->is_done(); });
  is_moving_ = true;
  lock.unlock();

  std::exception_ptr failure;
  try {
    visit(stops_[moves_ % stops_.size()], aboard);
    ++moves_;
  } catch (...) {
    failure = std::current_exception();
    finish_quietly({&transfer_.stream(), &streams_[1], &streams_.main()});
  }

  lock.lock();
  for (const auto& rider : aboard) {
    --rider->stops_left;
    rider->failure = failure;
  }
  is_moving_ = false;
  moved_.notify_all();
}

void Carousel::visit(const Stop& stop, const Riders& riders) {
  if (!feed_)
    feed_.emplace(store_, transfer_, streams_.main(), decoder_).take_buffers(memory_.buffers);
  const SectionPlan& section = *stop.section;
  const Chunk& chunk = *stop.chunk;
  const DeviceIndexSet with_bases =
      store_.memory.tables.variables_with_bases.at(section.index())[chunk.words];
  const uint64_t sent_before = transfer_.bytes_sent();

  const std::vector<DeviceSpan<uint64_t>> bits = send_bits(chunk, riders);
  feed_->with_bases(
      section, chunk.bases, std::array{chunk.bases}, [] {},
      [&](DeviceSpan<uint8_t> bases) {
        auto next = bits.begin();
        for (const auto& rider : riders) {
          const auto own = std::exchange(next, next + std::ssize(rider->batch));
          section.in_its_group([&]<class Group>(Group) {
            add_for<Group>(*rider, stop,
                           {bases.holding<Affine<Group>>(), {}, {{own, next}, with_bases}});
          });
        }
      });
  bits_used_.at(moves_ % 2).record(streams_.main());
  riders.front()->bus_bytes += transfer_.bytes_sent() - sent_before;
}

// The card has no room for every rider's bits, so those under a chunk cross the bus with it.
std::vector<DeviceSpan<uint64_t>> Carousel::send_bits(const Chunk& chunk, const Riders& riders) {
  std::vector<uint64_t> words;
  std::vector<DeviceSpan<uint64_t>> places;
  const DeviceSpan<uint64_t> room = memory_.bits.at(moves_ % 2);
  for (const auto& rider : riders) {
    for (const SharedWitness& member : rider->batch) {
      places.push_back(room.subspan(words.size(), chunk.words.count));
      const auto first = member->bits.words().begin() + chunk.words.first;
      words.insert(words.end(), first, first + chunk.words.count);
    }
  }
  bits_used_.at(moves_ % 2).wait();
  transfer_.send(transfer_.stream(), words, room.subspan(0, words.size()));
  bits_arrived_.record(transfer_.stream());
  bits_arrived_.hold_up(streams_.main());
  return places;
}

template <class Group>
void Carousel::add_for(Rider& rider, const Stop& stop, const MsmChunk<Group>& chunk) const {
  const Stream& stream = streams_.main();
  const Seat& seat = *rider.seat;
  const MsmRecipe& recipe = plan_.msms.at(stop.section->index());
  Arena arena(memory_.for_msm);
  MsmMemory memory = recipe.take_memory(arena);
  memory.pattern_buckets = seat.buckets;
  const Msm<Group> msm(recipe, memory, rider.batch.size());

  if (rider.legs.empty() || rider.legs.back() != stop.section) {
    rider.legs.push_back(stop.section);
    msm.clear(stream);
  }
  msm.add(streams_, chunk);

  const bool ends_ride = rider.stops_left == 1;
  if (ends_ride || stop.chunk == &stop.section->chunks.back()) {
    msm.fold(stream, [&](size_t member) -> auto& {
      return seat.sums.of<Group>(rider.legs.size() - 1, member);
    });
  }
  if (ends_ride) {
    decoder_.report(stream, seat.sums.bad_points());
    seat.ride_ended.record(stream);
  }
}

}  // namespace grotto::cuda
