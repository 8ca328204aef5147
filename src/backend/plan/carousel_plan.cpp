#include "backend/plan/carousel_plan.h"

namespace grotto::cuda {

FieldBases FieldBases::of(const Circuit& circuit, const KeySection& section) {
  constexpr uint32_t kLongestGap = 8;  // It spans the index bits between two Merkle levels.
  FieldBases found{.positions = std::vector(circuit.fields.count(), kNoBase)};
  for (size_t word = 0; word < circuit.fields.words().size(); ++word) {
    uint64_t both = circuit.fields.words()[word] & section.variables->words()[word];
    for (; both != 0; both &= both - 1) {
      const size_t variable = 64 * word + std::countr_zero(both);
      const uint32_t base = section.variables->rank(variable);
      const bool is_near = !found.runs.empty() && base - found.runs.back().end() <= kLongestGap;
      const auto taken = IndexRange::between(is_near ? found.runs.back().end() : base, base + 1);
      extend(found.runs, taken);
      found.count += taken.count;
      found.positions[circuit.fields.rank(variable)] = found.count - 1;
    }
  }
  return found;
}

CarouselPlan CarouselPlan::of(const KeyShape& shape, Tuning tuning, uint64_t buffer_size,
                              size_t seats, size_t batch) {
  tuning.additions = Additions::xyzz;  // A chunk is too short for affine additions to pay.
  CarouselPlan plan{seats, batch, buffer_size};
  for (const KeySection& section : shape.witness_sections()) {
    const MsmShape bits{.coordinate_size = section.point_size() / 2,
                        .chunk_bits = buffer_size / section.point_size(),
                        .members = batch};
    plan.msms.at(section.index()) = MsmRecipe::choose(tuning, bits, SIZE_MAX).value();
    plan.gathered_counts.at(section.index()) = FieldBases::of(shape.circuit, section).count;
  }
  return plan;
}

CarouselMemory CarouselPlan::take_memory(Arena& arena, const KeyShape& shape) const {
  CarouselMemory memory;
  size_t msm_size = 0;
  size_t buckets_size = 0;
  for (const KeySection& section : shape.witness_sections()) {
    memory.gathered.at(section.index()) = {
        arena.take<uint8_t>(gathered_counts.at(section.index()) * section.point_size()),
        arena.take<uint32_t>(shape.circuit.fields.count())};
    Arena counting;
    const MsmMemory msm = msms.at(section.index()).take_memory(counting);
    msm_size = std::max(msm_size, counting.used());
    buckets_size = std::max(buckets_size, msm.pattern_buckets.size);
  }
  memory.buffers = arena.take<uint8_t>(2 * buffer_size);
  for (DeviceSpan<uint64_t>& bits : memory.bits)
    bits = arena.take<uint64_t>(seats * batch * chunk_words());
  memory.for_msm = arena.take<uint8_t>(msm_size);
  while (memory.buckets.size() < seats) memory.buckets.push_back(arena.take<uint8_t>(buckets_size));
  memory.bad_points = arena.take<uint32_t>(kSumCount);
  return memory;
}

}  // namespace grotto::cuda
