#include "backend/plan/carousel_plan.h"

namespace grotto::cuda {

FieldBases FieldBases::of(const Circuit& circuit, const KeySection& section) {
  FieldBases found{.positions = std::vector(circuit.fields.count(), kNoBase)};
  uint32_t gathered = 0;
  for (size_t word = 0; word < circuit.fields.words().size(); ++word) {
    uint64_t both = circuit.fields.words()[word] & section.variables->words()[word];
    for (; both != 0; both &= both - 1) {
      const size_t variable = 64 * word + std::countr_zero(both);
      extend(found.runs, {section.variables->rank(variable), 1});
      found.positions[circuit.fields.rank(variable)] = gathered++;
    }
  }
  return found;
}

CarouselPlan CarouselPlan::of(const KeyShape& shape, Tuning tuning, uint64_t buffer_size,
                              size_t seats, size_t batch) {
  tuning.affine_batch = 0;  // A chunk is too short for affine additions to pay.
  CarouselPlan plan{seats, batch, buffer_size};
  for (const KeySection& section : shape.witness_sections()) {
    const MsmShape bits{.coordinate_size = section.point_size() / 2,
                        .chunk_bits = buffer_size / section.point_size(),
                        .members = batch};
    plan.msms.at(section.index()) = MsmRecipe::choose(tuning, bits, SIZE_MAX).value();
  }
  return plan;
}

CarouselMemory CarouselPlan::take_memory(Arena& arena, const KeyShape& shape) const {
  CarouselMemory memory;
  size_t msm_size = 0;
  size_t buckets_size = 0;
  for (const KeySection& section : shape.witness_sections()) {
    memory.gathered.at(section.index()) = {
        arena.take<uint8_t>(section.field_base_count * section.point_size()),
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
