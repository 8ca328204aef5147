#include "backend/plan/memory_plan.h"

#include <functional>
#include <numeric>

namespace grotto::cuda {
namespace {

constexpr uint64_t kForAlignment = 64 * kKiB;
constexpr uint64_t kLeastScratch = 8 * kMiB;
constexpr uint64_t kLeastBuckets = 2 * kMiB;
constexpr uint64_t kLeastWindow = 64 * kMiB;
constexpr uint64_t kLargestRingPiece = 32 * kMiB;
constexpr size_t kMostPartitionsInJob = 16;

// Left free by a sealing key, so that a WindowPoSt can stream beside it and evict nothing.
constexpr uint64_t kRoomForPost = 256 * kMiB;

uint64_t vector_size(const Circuit& circuit) { return circuit.domain().size() * sizeof(Fr); }

uint64_t size_of_bases(const Circuit& circuit) {
  const KeyLayout layout = KeyLayout::of(circuit);
  uint64_t size = 0;
  for (const Section section : MemoryPlan::kSections) size += layout.size(section);
  return size;
}

// At least what the rows, four sets of variables and three NTTs' factors take.
uint64_t size_of_tables(const Circuit& circuit) {
  uint64_t size = circuit.coefficients.size() * sizeof(Fr) +
                  circuit.placements.size() * sizeof(Placement) +
                  circuit.ports.size() * sizeof(uint32_t);
  for (const Block& block : circuit.blocks) {
    for (uint32_t row = 0; row < block.row_count(); ++row)
      size += (block.shortest_a(row).size() + block.row(row, Matrix::b).size()) * sizeof(Term) +
              2 * sizeof(uint32_t);
  }
  const uint64_t index_set = circuit.fields.words().size() * (sizeof(uint64_t) + sizeof(uint32_t));
  const uint64_t ntt = std::min(3 * vector_size(circuit), 24 * kMiB) + 128 * kKiB;
  return size + 4 * index_set + 3 * ntt + kForAlignment;
}

uint32_t widest(const auto& items) {
  return std::ranges::max(items, {}, [](const auto& item) { return item.fields.count; })
      .fields.count;
}

uint64_t size_of_witness(const Circuit& circuit, uint32_t aux_fields) {
  return circuit.fields.words().size() * sizeof(uint64_t) +
         uint64_t{circuit.input_count + aux_fields} * sizeof(Fr) + kKiB;
}

uint64_t size_of_whole_witness(const Circuit& circuit) {
  return size_of_witness(circuit, circuit.fields.count() - circuit.input_count);
}

uint64_t least_workspace(const Circuit& circuit, uint64_t window) {
  const uint64_t scratch = std::max(vector_size(circuit), kLeastScratch) + kForAlignment;
  const uint64_t in_quotient =
      size_of_witness(circuit, widest(cut_rows(circuit, window / sizeof(Fr))));
  return std::max(in_quotient + vector_size(circuit), size_of_whole_witness(circuit)) + scratch;
}

// The whole chunks from base `first` on that `bytes` pays for.
IndexRange take_chunks(const SectionPlan& plan, uint32_t first, uint64_t& bytes) {
  IndexRange taken{first, 0};
  for (const Chunk& chunk : plan.chunks) {
    const uint64_t size = uint64_t{chunk.bases.count} * point_size(plan.section);
    if (chunk.bases.first < first) continue;
    if (size > bytes) break;
    bytes -= size;
    taken.count += chunk.bases.count;
  }
  return taken;
}

// Spends the section's part of the allowance.
SectionPlan place_section(const Circuit& circuit, Section section, Allowance& left) {
  const bool is_resident = KeyLayout::of(circuit).size(section) <= left.resident;
  const size_t most_bases = is_resident ? UINT32_MAX : left.buffer / point_size(section);
  SectionPlan plan{
      .section = section,
      .chunks =
          section == Section::h
              ? cut_quotient_bases(circuit, most_bases)
              : cut_witness_bases(circuit, variables_with_bases(circuit, section), most_bases)};
  plan.resident = take_chunks(plan, 0, left.resident);
  plan.copied = take_chunks(plan, plan.resident.end(), left.host_copy);
  return plan;
}

MsmShape shape_of(const SectionPlan& plan) {
  MsmShape shape{point_size(plan.section) / 2, plan.chunks.back().fields.end(),
                 widest(plan.chunks)};
  for (const Chunk& chunk : plan.chunks) {
    if (chunk.words.count > 0)
      shape.chunk_bits = std::max<size_t>(shape.chunk_bits, chunk.bases.count);
  }
  return shape;
}

Allowance allowance_for(const Circuit& circuit, const Room& room, uint64_t shared_workspace) {
  const uint64_t free = left_after(room.device_bytes, size_of_tables(circuit));
  const uint64_t bases = size_of_bases(circuit);
  const uint64_t with_whole_witness = least_workspace(circuit, UINT64_MAX);
  if (bases + std::max(with_whole_witness, shared_workspace) <= free)
    return {.workspace = free - bases, .witness_window = UINT64_MAX, .resident = bases};

  // Working memory comes before resident bases, until more of it would hardly speed the MSMs up.
  const uint64_t least = least_workspace(circuit, kLeastWindow);
  const uint64_t usable = left_after(free, room.urgency == Urgency::normal ? kRoomForPost : 0);
  const uint64_t workspace =
      std::max(least, std::min(usable, std::max(4 * vector_size(circuit), shared_workspace)));
  const uint64_t scratch =
      workspace - std::max(vector_size(circuit), size_of_whole_witness(circuit));
  const bool keeps_witness_whole = with_whole_witness + vector_size(circuit) / 2 <= workspace;
  return {
      .workspace = workspace,
      .witness_window = keeps_witness_whole ? UINT64_MAX : kLeastWindow,
      .resident = left_after(usable, std::max(workspace, shared_workspace)),
      .buffer = scratch / 8,
      .host_copy = room.copy_bytes,
      .batch = std::clamp<size_t>(workspace / 4 / (size_of_whole_witness(circuit) + kLeastBuckets),
                                  1, room.batch_jobs * kMostPartitionsInJob)};
}

}  // namespace

MemoryPlan MemoryPlan::choose(const Circuit& circuit, const Tuning& tuning, const Room& room,
                              uint64_t shared_workspace) {
  return within(circuit, tuning, allowance_for(circuit, room, shared_workspace));
}

MemoryPlan MemoryPlan::within(const Circuit& circuit, const Tuning& tuning,
                              const Allowance& allowance) {
  MemoryPlan plan{.row_windows = cut_rows(circuit, allowance.witness_window / sizeof(Fr)),
                  .batch = 1,
                  .buffer_size = allowance.buffer / kKiB * kKiB};
  Allowance left = allowance;
  left.buffer = plan.buffer_size;
  for (size_t i = 0; i < kSections.size(); ++i) {
    const SectionPlan& section = plan.sections[i] = place_section(circuit, kSections[i], left);
    if (section.section != Section::h && section.streamed_bytes() > 0) plan.batch = allowance.batch;
  }

  const uint64_t up_to_h =
      size_of_witness(circuit, plan.widest_row_window()) + vector_size(circuit);
  uint64_t workspace = up_to_h + vector_size(circuit) + kForAlignment;
  for (SectionPlan& section : plan.sections) {
    const bool is_h = section.section == Section::h;
    const size_t batch = is_h ? 1 : plan.batch;
    const uint64_t beside_msm = (is_h ? up_to_h
                                      : batch * size_of_whole_witness(circuit) +
                                            widest(section.chunks) * sizeof(uint32_t)) +
                                kBuffers * plan.buffer_size + kForAlignment;
    const auto msm = MsmPlan::choose(tuning, shape_of(section),
                                     left_after(allowance.workspace, beside_msm), batch);
    if (!msm) throw std::logic_error("the least working memory has no room for an MSM");
    section.msm = *msm;
    workspace = std::max(workspace, beside_msm + msm->scratch_size() + batch * msm->buckets_size());
  }

  plan.ring_piece_size = std::min(kLargestRingPiece, Witness::size_in_bytes(circuit));
  plan.footprint = {.device_bytes = size_of_tables(circuit) + allowance.resident - left.resident,
                    .workspace_bytes = workspace,
                    .host_bytes = kRingPieces * plan.ring_piece_size,
                    .copy_bytes = allowance.host_copy - left.host_copy};
  return plan;
}

uint32_t MemoryPlan::widest_row_window() const { return widest(row_windows); }

uint64_t MemoryPlan::streamed_bytes() const {
  return std::transform_reduce(sections.begin(), sections.end(), uint64_t{0}, std::plus(),
                               std::mem_fn(&SectionPlan::streamed_bytes));
}

}  // namespace grotto::cuda
