#include "backend/cuda/witness_sums.h"

#include "backend/cuda/msm/terms.h"
#include "backend/cuda/quotient/rows.h"

namespace grotto::cuda {
namespace {

using DeviceBatch = std::span<const DeviceWitness>;

template <class Group>
MsmChunk<Group> field_terms(const GatheredBases& gathered, DeviceBatch batch) {
  MsmChunk<Group> all{gathered.bases.holding<Affine<Group>>()};
  for (const DeviceWitness& member : batch)
    all.terms.push_back({member.fields, gathered.positions});
  return all;
}

// Every witness of the batch uses the chunk while it is on the card.
template <class Group>
void add_chunk(const Pipeline& pipeline, const Msm<Group>& msm, const SectionPlan& section,
               const Chunk& chunk, DeviceSpan<uint32_t> positions, DeviceBatch batch) {
  const KeyTables& tables = pipeline.store.memory.tables;
  const DeviceIndexSet with_bases = tables.variables_with_bases.at(section.index())[chunk.words];
  list_field_positions(pipeline.stream(), tables.rows.fields[chunk.words], with_bases, positions);
  pipeline.feed.with_bases(section, chunk.bases, std::array{chunk.bases}, pipeline.checkpoint,
                           [&](DeviceSpan<uint8_t> bases) {
                             MsmChunk<Group> all{
                                 bases.holding<Affine<Group>>(), {}, {{}, with_bases}};
                             for (const DeviceWitness& member : batch) {
                               all.terms.push_back({member.fields[chunk.fields], positions});
                               all.bit_terms.bits.push_back(member.bits[chunk.words]);
                             }
                             msm.add(pipeline.workspace.streams, all);
                           });
}

template <class Group>
void queue_section(const Pipeline& pipeline, Arena arena, const SectionPlan& section,
                   DeviceBatch batch) {
  const MsmMemory memory = section.msm.take_memory(arena);
  const Msm<Group> msm(section.msm, memory, batch.size());
  msm.clear(pipeline.stream());
  if (pipeline.store.plan.carousel) {
    const GatheredBases& gathered = pipeline.store.memory.carousel.gathered.at(section.index());
    msm.add(pipeline.workspace.streams, field_terms<Group>(gathered, batch));
  } else {
    for (const Chunk& chunk : section.chunks)
      add_chunk(pipeline, msm, section, chunk, memory.positions.subspan(0, chunk.fields.count),
                batch);
  }
  msm.fold(pipeline.stream(), [&](size_t member) -> auto& {
    return pipeline.sums.of<Group>(section.index(), member);
  });
}

}  // namespace

void queue_witness_sums(const Pipeline& pipeline, WitnessBatch batch) {
  const Stream& stream = pipeline.stream();
  Arena arena(pipeline.workspace.memory);
  const auto on_device = take_batch(arena, pipeline.store.key.circuit(), batch.size());
  pipeline.free_the_buffers();

  pipeline.place_first_witness(batch[0], on_device[0]);
  pipeline.clock.start();
  for (size_t i = 0; i < batch.size(); ++i) {
    if (i > 0) send(pipeline.transfer, stream, *batch[i], on_device[i]);
    convert_to_integers(stream, on_device[i].fields);
  }
  for (const SectionPlan& section : pipeline.store.plan.witness_sections()) {
    section.in_its_group(
        [&]<class Group>(Group) { queue_section<Group>(pipeline, arena, section, on_device); });
    pipeline.clock.end_stage(section.stage());
  }
  convert_from_integers(stream, on_device[0].fields);
  pipeline.workspace.witness_at_start = batch[0];
}

std::vector<WitnessSums> combine_witness_sums(const MemoryPlan& plan, const RawSums& sums,
                                              size_t batch_size) {
  std::vector<WitnessSums> batch(batch_size);
  for (const SectionPlan& section : plan.witness_sections())
    sums.add_to(batch, section.index(), section, section.msm);
  return batch;
}

}  // namespace grotto::cuda
