#include "backend/plan/memory_plan.h"

namespace grotto::cuda {
namespace {

constexpr uint64_t kLeastMsmMemory = 8 * kMiB;
constexpr uint64_t kLeastBuckets = 2 * kMiB;
constexpr uint64_t kLeastBand = 64 * kMiB;
constexpr uint64_t kLargestRingPiece = 32 * kMiB;
constexpr size_t kMostPartitionsInJob = 16;

// Of a derived key's rows, about this many have a scalar. It is 56 for an empty sector, and 69 for
// one with data or for SnapDeals. A witness with more takes more passes, not more memory.
constexpr size_t kUsualPercentChanged = 62;

// Left free by a sealing key, so that a WindowPoSt can stream beside it and evict nothing.
constexpr uint64_t kRoomForPost = 256 * kMiB;

uint64_t vector_size(const Circuit& circuit) { return circuit.domain().size() * sizeof(Fr); }

uint32_t most_fields_in(const auto& items) {
  return std::ranges::max(items, {}, [](const auto& item) { return item.fields.count; })
      .fields.count;
}

uint64_t size_of_batch(const Circuit& circuit, size_t count) {
  return Arena::measure([&](Arena& arena) { take_batch(arena, circuit, count); });
}

uint64_t least_workspace(const KeyShape& shape, uint64_t band_size) {
  const Circuit& circuit = shape.circuit;
  const uint64_t before_msm = Arena::measure([&](Arena& arena) {
    QuotientMemory::take(arena, shape, most_fields_in(cut_rows(circuit, band_size / sizeof(Fr))));
  });
  return std::max(before_msm, size_of_batch(circuit, 1)) +
         std::max(vector_size(circuit), kLeastMsmMemory);
}

// Spends the section's part of the allowance for resident bases.
SectionPlan place_section(const Circuit& circuit, const KeySection& section, uint64_t buffer_size,
                          uint64_t& resident_left) {
  const size_t most_bases =
      section.size() <= resident_left ? UINT32_MAX : buffer_size / section.point_size();
  SectionPlan plan{section, section.variables
                                ? cut_witness_bases(circuit, *section.variables, most_bases)
                                : cut_quotient_bases(section.base_count, most_bases)};
  for (const Chunk& chunk : plan.chunks) {
    if (chunk.bases.end() * section.point_size() <= resident_left)
      plan.resident_count = chunk.bases.end();
  }
  resident_left -= plan.resident_bytes();
  return plan;
}

MsmShape shape_of(const SectionPlan& plan, size_t batch) {
  MsmShape shape{.coordinate_size = plan.point_size() / 2,
                 .terms = plan.chunks.back().fields.end(),
                 .chunk_terms = most_fields_in(plan.chunks)};
  if (plan.variables) {
    shape.members = batch;
    shape.positions = shape.chunk_terms;
    for (const Chunk& chunk : plan.chunks)
      shape.chunk_bits = std::max<size_t>(shape.chunk_bits, chunk.bases.count);
  } else if (plan.file == KeyForm::derived) {
    shape.positions = shape.chunk_terms;
    shape.terms = shape.terms * kUsualPercentChanged / 100;
    shape.chunk_terms = shape.chunk_terms * kUsualPercentChanged / 100;
  }
  return shape;
}

// A batch's witnesses may take a quarter of the workspace.
size_t batch_within(uint64_t workspace, const Circuit& circuit, const Room& room) {
  return std::clamp<size_t>(workspace / 4 / (size_of_batch(circuit, 1) + kLeastBuckets), 1,
                            room.batch_jobs * kMostPartitionsInJob);
}

Allowance allowance_for(const KeyShape& shape, const Tuning& tuning, const Room& room,
                        uint64_t shared_workspace) {
  const Circuit& circuit = shape.circuit;
  const uint64_t tables = Arena::measure([&](Arena& arena) {
    KeyTables::take(arena, shape, tuning.tile);
    // Each section of resident bases may be padded to the arena's alignment.
    for (size_t i = 0; i < kSumCount; ++i) arena.take<uint8_t>(1);
  });
  const uint64_t free = left_after(room.device_bytes, tables);
  const uint64_t bases = shape.size_of_bases();
  const uint64_t with_whole_witness = least_workspace(shape, UINT64_MAX);
  const uint64_t ample = 4 * vector_size(circuit);  // More would hardly speed the MSMs up.
  if (bases + std::max(with_whole_witness, shared_workspace) <= free) {
    return {.workspace = free - bases,
            .witness_band = UINT64_MAX,
            .resident = bases,
            .batch = batch_within(std::min(free - bases, ample), circuit, room)};
  }

  // Working memory comes before resident bases, until it is ample.
  const uint64_t least = least_workspace(shape, kLeastBand);
  const uint64_t usable = left_after(free, room.urgency == Urgency::normal ? kRoomForPost : 0);
  const uint64_t workspace = std::max(least, std::min(usable, std::max(ample, shared_workspace)));
  const uint64_t witness = size_of_batch(circuit, 1);
  const bool keeps_witness_whole = with_whole_witness + vector_size(circuit) / 2 <= workspace;
  return {.workspace = workspace,
          .witness_band = keeps_witness_whole ? UINT64_MAX : kLeastBand,
          .resident = left_after(usable, std::max(workspace, shared_workspace)),
          .buffer = (workspace - std::max(vector_size(circuit), witness)) / 8,
          .batch = batch_within(workspace, circuit, room)};
}

}  // namespace

QuotientMemory QuotientMemory::take(Arena& arena, const KeyShape& shape, size_t aux_fields) {
  const Circuit& circuit = shape.circuit;
  const auto witness = DeviceWitness::take(arena, circuit, circuit.input_count + aux_fields);
  ChangedRows changed_rows;
  if (shape.form() == KeyForm::derived) {
    changed_rows = {DeviceIndexSet::take(arena, circuit.row_count),
                    arena.take<uint32_t>(ChangedRows::kMostChunks)};
  }
  const auto h = arena.take<Fr>(circuit.domain().size());
  Arena overlaid = arena;
  const auto spare = overlaid.take<Fr>(h.size);
  return {witness, changed_rows, h, spare, overlaid.used()};
}

std::vector<DeviceWitness> take_batch(Arena& arena, const Circuit& circuit, size_t count) {
  std::vector<DeviceWitness> batch;
  while (batch.size() < count)
    batch.push_back(DeviceWitness::take(arena, circuit, circuit.fields.count()));
  return batch;
}

MemoryPlan MemoryPlan::choose(const KeyShape& shape, const Tuning& tuning, const Room& room,
                              uint64_t shared_workspace) {
  return within(shape, tuning, allowance_for(shape, tuning, room, shared_workspace));
}

MemoryPlan MemoryPlan::within(const KeyShape& shape, const Tuning& tuning,
                              const Allowance& allowance) {
  const Circuit& circuit = shape.circuit;
  const bool is_mostly_bits = circuit.fields.count() < circuit.variable_count() / 4;
  MemoryPlan plan{.row_bands = cut_rows(circuit, allowance.witness_band / sizeof(Fr)),
                  .batch = is_mostly_bits ? allowance.batch : 1,
                  .buffer_size = allowance.buffer / kKiB * kKiB,
                  .ring_piece_size = std::min(kLargestRingPiece, Witness::size_in_bytes(circuit))};
  Footprint& footprint = plan.footprint;
  uint64_t resident_left = allowance.resident;
  for (const KeySection& section : shape.sections) {
    plan.sections.push_back(place_section(circuit, section, plan.buffer_size, resident_left));
    const uint64_t streamed = plan.sections.back().streamed_bytes();
    footprint.streamed_bytes += streamed;
    if (section.variables && streamed > 0) plan.batch = allowance.batch;
  }
  if (plan.sections.front().chunks.size() > ChangedRows::kMostChunks)
    throw std::logic_error("the buffers are too small for the key");

  const uint64_t before_quotient_msm = Arena::measure([&](Arena& arena) {
    footprint.workspace_bytes = Arena::align_up(plan.take_quotient_memory(arena, shape).spare_end);
  });
  for (SectionPlan& section : plan.sections) {
    const uint64_t beside_msm =
        (section.variables ? size_of_batch(circuit, plan.batch) : before_quotient_msm) +
        kBuffers * plan.buffer_size;
    const auto msm = MsmRecipe::choose(tuning, shape_of(section, plan.batch),
                                       left_after(allowance.workspace, beside_msm));
    if (!msm) throw std::logic_error("the least working memory has no room for an MSM");
    section.msm = *msm;
    footprint.workspace_bytes =
        std::max(footprint.workspace_bytes, beside_msm + msm->memory_size());
  }

  footprint.device_bytes =
      Arena::measure([&](Arena& arena) { plan.take_key_memory(arena, shape); });
  footprint.host_bytes = kRingPieces * plan.ring_piece_size;
  return plan;
}

KeyMemory MemoryPlan::take_key_memory(Arena& arena, const KeyShape& shape) const {
  KeyMemory memory{KeyTables::take(arena, shape, sections.front().msm.tuning.tile)};
  for (size_t i = 0; i < kSumCount; ++i)
    memory.resident_bases[i] = arena.take<uint8_t>(sections[i].resident_bytes());
  return memory;
}

QuotientMemory MemoryPlan::take_quotient_memory(Arena& arena, const KeyShape& shape) const {
  return QuotientMemory::take(arena, shape, most_fields_in(row_bands));
}

}  // namespace grotto::cuda
