#include "backend/plan/plan_choice.h"

namespace grotto::cuda {
namespace {

constexpr uint64_t kLeastBuckets = 2 * kMiB;
constexpr uint64_t kLeastBand = 64 * kMiB;
constexpr std::array kCarouselBuffers{96 * kMiB, 24 * kMiB};  // The first that fits is taken.

// Left free by a sealing key, so that a WindowPoSt can stream beside it and evict nothing.
constexpr uint64_t kRoomForPost = 256 * kMiB;

// A plan that moves more bytes must be quicker by this much, since a forecast is only rough.
constexpr double kWorthMoreBytes = 0.97;

// The ways to divide a card's memory between the workspace and resident bases.
class Allowances {
 public:
  Allowances(const KeyShape& shape, const Tuning& tuning, const Room& room,
             uint64_t shared_workspace)
      : shape_(shape),
        tuning_(tuning),
        room_(room),
        shared_(shared_workspace),
        vector_(vector_size(shape.circuit)),
        ample_(4 * vector_),
        with_whole_witness_(MemoryPlan::least_workspace(shape, UINT64_MAX)),
        free_(left_after(room.device_bytes, Arena::measure([&](Arena& arena) {
                           KeyTables::take(arena, shape);
                           // Each section of resident bases may be padded to the arena's alignment.
                           for (size_t i = 0; i < kSumCount; ++i) arena.take<uint8_t>(1);
                         }))) {}

  // Those that keep more bases on the card come first.
  std::vector<Allowance> worth_trying() const {
    const uint64_t bases = shape_.size_of_bases();
    const uint64_t least = std::max(with_whole_witness_, shared_);
    if (bases + least <= free_) {
      return {{.workspace = free_ - bases,
               .resident = bases,
               .batch = batch_within(std::min(free_ - bases, ample_))}};
    }
    if (!is_mostly_bits(shape_.circuit)) return {streaming_through_workspace()};
    for (const uint64_t buffer : kCarouselBuffers) {
      const auto carousel = CarouselPlan::of(shape_, tuning_, buffer, room_.carousel_seats,
                                             batch_within(with_whole_witness_));
      const uint64_t size =
          Arena::measure([&](Arena& arena) { carousel.take_memory(arena, shape_); });
      if (size + least <= free_) return beside(carousel, free_ - size, least);
    }
    return {streaming_through_workspace()};
  }

 private:
  // A batch's witnesses may take a quarter of the workspace.
  size_t batch_within(uint64_t workspace) const {
    return std::clamp<size_t>(workspace / 4 / (size_of_batch(shape_.circuit, 1) + kLeastBuckets), 1,
                              room_.job_partitions);
  }

  // Every partition reads the quotient's section, so in the first of these it has all the memory
  // that the workspace can spare. The others trade some of it for a quicker MSM.
  std::vector<Allowance> beside(const CarouselPlan& carousel, uint64_t free, uint64_t least) const {
    const uint64_t quotient = shape_.sections.front().size();
    const uint64_t most = std::max(least, std::min(ample_, left_after(free, kRoomForPost)));
    // A WindowPoSt needs two vectors, so no room is kept for it beside a smaller workspace.
    const auto usable_with = [&](uint64_t workspace) {
      return left_after(free, workspace >= 2 * vector_ ? kRoomForPost : 0);
    };
    std::vector<Allowance> allowances;
    uint64_t workspace = std::clamp(left_after(free, quotient + kRoomForPost), least, most);
    for (;; workspace = std::min(most, workspace + vector_ / 2)) {
      const uint64_t resident = left_after(usable_with(workspace), workspace);
      const uint64_t for_msm = workspace - with_whole_witness_ + vector_;
      allowances.push_back({.workspace = workspace,
                            .resident = resident,
                            .buffer = resident < quotient ? for_msm / 6 : 0,
                            .carousel = carousel});
      if (workspace == most) return allowances;
    }
  }

  // Each base is read once for a batch, so working memory comes first until it is ample.
  Allowance streaming_through_workspace() const {
    const uint64_t least = MemoryPlan::least_workspace(shape_, kLeastBand);
    const uint64_t usable = left_after(free_, room_.urgency == Urgency::normal ? kRoomForPost : 0);
    const uint64_t workspace = std::max(least, std::min(usable, std::max(ample_, shared_)));
    const bool keeps_witness_whole = with_whole_witness_ + vector_ / 2 <= workspace;
    return {.workspace = workspace,
            .witness_band = keeps_witness_whole ? UINT64_MAX : kLeastBand,
            .resident = left_after(usable, std::max(workspace, shared_)),
            .buffer = (workspace - std::max(vector_, size_of_batch(shape_.circuit, 1))) / 8,
            .batch = batch_within(workspace)};
  }

  const KeyShape& shape_;
  const Tuning& tuning_;
  const Room& room_;
  uint64_t shared_;
  uint64_t vector_;
  uint64_t ample_;  // A larger workspace would hardly speed the MSMs up.
  uint64_t with_whole_witness_;
  uint64_t free_;  // Beside the key's tables.
};

}  // namespace

MemoryPlan choose_plan(const KeyShape& shape, const Tuning& tuning, const Room& room,
                       uint64_t shared_workspace, const std::function<Rates()>& rates) {
  const std::vector<Allowance> allowances =
      Allowances(shape, tuning, room, shared_workspace).worth_trying();
  MemoryPlan best = MemoryPlan::within(shape, tuning, allowances.front());
  if (allowances.size() == 1) return best;

  const auto seconds_with = [&, measured = rates()](const MemoryPlan& plan) {
    const Forecast forecast = Forecast::of(plan, shape, room, measured, kSectorWithData);
    return forecast.alone + forecast.sustained;
  };
  for (const Allowance& allowance : std::span(allowances).subspan(1)) {
    MemoryPlan plan = MemoryPlan::within(shape, tuning, allowance);
    if (seconds_with(plan) < kWorthMoreBytes * seconds_with(best)) best = std::move(plan);
  }
  return best;
}

}  // namespace grotto::cuda
