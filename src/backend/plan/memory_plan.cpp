#include "backend/plan/memory_plan.h"

#include "backend/plan/ring.h"

namespace grotto::cuda {
namespace {

constexpr uint64_t kLeastMsmMemory = 8 * kMiB;

// Of a derived key's rows, 56% have a scalar for an empty sector, and 69% for one with data or for
// SnapDeals. The MSM is shaped for the usual share, and there is room for the scalars of the most.
// A witness with still more takes longer, but no more memory.
constexpr size_t kUsualPercentChanged = 62;
constexpr size_t kMostPercentChanged = 71;

bool skips_unchanged_rows(const KeyShape& shape) { return by_form(shape.form(), false, true); }

size_t room_for_scalars(const KeyShape& shape) {
  const Circuit& circuit = shape.circuit;
  if (!skips_unchanged_rows(shape)) return circuit.domain().size();
  return std::max(circuit.row_count * kMostPercentChanged / 100,
                  ChangedRuns::fewest_scalars(circuit.row_count));
}

uint32_t most_fields_in(const auto& items) {
  return std::ranges::max(items, {}, [](const auto& item) { return item.fields.count; })
      .fields.count;
}

// These two spend the section's part of the allowance for resident bases.
SectionPlan place_quotient(const KeyShape& shape, uint64_t buffer_size, uint64_t& resident_left) {
  const KeySection& section = shape.sections.front();
  const size_t step = ChangedRuns::run_length(shape.circuit.row_count);
  SectionPlan plan{section, {chunk_of_rows({0, section.base_count})}, section.base_count};
  if (section.size() > resident_left) {
    plan.resident_count = resident_left / section.point_size() / step * step;
    const size_t most_bases = buffer_size / section.point_size();
    if (most_bases < step) throw std::logic_error("the buffers are too small for the key");
    plan.chunks = cut_quotient_bases({0, plan.resident_count}, most_bases, step);
    const auto streamed = IndexRange::between(plan.resident_count, section.base_count);
    std::ranges::copy(cut_quotient_bases(streamed, most_bases, step),
                      std::back_inserter(plan.chunks));
  }
  resident_left -= plan.resident_bytes();
  return plan;
}

SectionPlan place_witness_section(const Circuit& circuit, const KeySection& section,
                                  const MemoryPlan& whole, uint64_t& resident_left) {
  size_t most_bases = UINT32_MAX;
  if (whole.carousel) {
    most_bases = whole.carousel->buffer_size / section.point_size();
  } else if (section.size() > resident_left) {
    most_bases = whole.buffer_size / section.point_size();
  }
  const size_t most_words = whole.carousel ? whole.carousel->chunk_words() : SIZE_MAX;
  SectionPlan plan{section, cut_witness_bases(circuit, *section.variables, most_bases, most_words)};
  for (const Chunk& chunk : plan.chunks) {
    if (chunk.bases.end() * section.point_size() <= resident_left)
      plan.resident_count = chunk.bases.end();
  }
  resident_left -= plan.resident_bytes();
  return plan;
}

MsmShape shape_of(const KeyShape& key, const SectionPlan& section, const MemoryPlan& whole) {
  MsmShape shape{.coordinate_size = section.point_size() / 2,
                 .terms = section.chunks.back().fields.end(),
                 .chunk_terms = most_fields_in(section.chunks),
                 .members = section.variables ? whole.batch : 1};
  if (section.variables && whole.carousel) {
    shape.chunk_terms = shape.terms;
  } else if (section.variables) {
    shape.positions = shape.chunk_terms;
    for (const Chunk& chunk : section.chunks)
      shape.chunk_bits = std::max<size_t>(shape.chunk_bits, chunk.bases.count);
  } else if (skips_unchanged_rows(key)) {
    shape.positions = shape.chunk_terms;
    shape.terms = divide_up(shape.terms * kUsualPercentChanged, 100);
    shape.chunk_terms = divide_up(shape.chunk_terms * kUsualPercentChanged, 100);
  }
  return shape;
}

}  // namespace

std::vector<Chunk> SectionPlan::interleaved_chunks() const {
  // How far a chunk is into the resident bases, or into the streamed ones.
  const auto progress = [&](const Chunk& chunk) {
    const auto first = static_cast<double>(chunk.bases.first);
    return chunk.bases.first < resident_count
               ? first / resident_count
               : (first - resident_count) / (base_count - resident_count);
  };
  std::vector<Chunk> interleaved = chunks;
  std::ranges::stable_sort(interleaved, {}, progress);
  return interleaved;
}

QuotientMemory QuotientMemory::take(Arena& arena, const KeyShape& shape, size_t aux_fields) {
  const Circuit& circuit = shape.circuit;
  const auto witness = DeviceWitness::take(arena, circuit, circuit.input_count + aux_fields);
  const auto changed_rows =
      skips_unchanged_rows(shape) ? ChangedRows::take(arena, circuit.row_count) : ChangedRows();
  const auto scalars = arena.take<Fr>(room_for_scalars(shape));
  Arena overlaid = arena;
  const auto vector = overlaid.take<Fr>(circuit.domain().size());
  return {witness, changed_rows, scalars, vector, overlaid.used()};
}

std::vector<DeviceWitness> take_batch(Arena& arena, const Circuit& circuit, size_t count) {
  std::vector<DeviceWitness> batch;
  while (batch.size() < count)
    batch.push_back(DeviceWitness::take(arena, circuit, circuit.fields.count()));
  return batch;
}

uint64_t size_of_batch(const Circuit& circuit, size_t count) {
  return Arena::measure([&](Arena& arena) { take_batch(arena, circuit, count); });
}

uint64_t MemoryPlan::least_workspace(const KeyShape& shape, uint64_t witness_band) {
  const Circuit& circuit = shape.circuit;
  const uint64_t before_msm = Arena::measure([&](Arena& arena) {
    QuotientMemory::take(arena, shape,
                         most_fields_in(cut_rows(circuit, witness_band / sizeof(Fr))));
  });
  return std::max(before_msm, size_of_batch(circuit, 1)) +
         std::max(vector_size(circuit), kLeastMsmMemory);
}

MemoryPlan MemoryPlan::within(const KeyShape& shape, const Tuning& tuning,
                              const Allowance& allowance) {
  const Circuit& circuit = shape.circuit;
  MemoryPlan plan{.row_bands = cut_rows(circuit, allowance.witness_band / sizeof(Fr)),
                  .carousel = allowance.carousel,
                  .batch = is_mostly_bits(circuit) ? allowance.batch : 1,
                  .buffer_size = allowance.buffer / kKiB * kKiB,
                  .ring_piece_size = std::min(kLargestRingPiece, Witness::size_in_bytes(circuit))};
  Footprint& footprint = plan.footprint;
  uint64_t resident_left = allowance.resident;
  plan.sections.push_back(place_quotient(shape, plan.buffer_size, resident_left));
  footprint.streamed_bytes = footprint.streamed_for_each_partition =
      plan.sections[0].streamed_bytes();
  for (const KeySection& section : shape.witness_sections()) {
    plan.sections.push_back(place_witness_section(circuit, section, plan, resident_left));
    const uint64_t streamed = plan.sections.back().streamed_bytes();
    footprint.streamed_bytes += streamed;
    if (streamed > 0) plan.batch = allowance.batch;
  }
  if (plan.carousel) plan.batch = plan.carousel->batch;

  const uint64_t before_quotient_msm = Arena::measure([&](Arena& arena) {
    footprint.workspace_bytes = Arena::align_up(plan.take_quotient_memory(arena, shape).vector_end);
  });
  for (SectionPlan& section : plan.sections) {
    const uint64_t beside_msm =
        (section.variables ? size_of_batch(circuit, plan.batch) : before_quotient_msm) +
        kBuffers * plan.buffer_size;
    const auto msm = MsmRecipe::choose(tuning, shape_of(shape, section, plan),
                                       left_after(allowance.workspace, beside_msm));
    if (!msm) throw std::logic_error("the least working memory has no room for an MSM");
    section.msm = *msm;
    footprint.workspace_bytes =
        std::max(footprint.workspace_bytes, beside_msm + msm->memory_size());
  }

  footprint.device_bytes =
      Arena::measure([&](Arena& arena) { plan.take_key_memory(arena, shape); });
  footprint.host_bytes =
      (kRingPieces + (plan.carousel ? kCarouselRingPieces : 0)) * plan.ring_piece_size;
  return plan;
}

KeyMemory MemoryPlan::take_key_memory(Arena& arena, const KeyShape& shape) const {
  KeyMemory memory{KeyTables::take(arena, shape)};
  if (carousel) memory.carousel = carousel->take_memory(arena, shape);
  for (size_t i = 0; i < kSumCount; ++i)
    memory.resident_bases[i] = arena.take<uint8_t>(sections[i].resident_bytes());
  return memory;
}

QuotientMemory MemoryPlan::take_quotient_memory(Arena& arena, const KeyShape& shape) const {
  return QuotientMemory::take(arena, shape, most_fields_in(row_bands));
}

}  // namespace grotto::cuda
