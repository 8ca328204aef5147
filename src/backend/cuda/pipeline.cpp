#include "backend/cuda/pipeline.h"

#include "backend/cuda/msm/terms.h"
#include "backend/cuda/quotient.h"

namespace grotto::cuda {

void upload(Transfer& transfer, const ProvingKey& key, const KeyTables& tables) {
  const KeyShape& shape = key.shape();
  upload(transfer, shape.circuit, tables.rows);
  if (shape.form() == KeyForm::plain) {
    upload(transfer, std::get<QuotientNtts>(tables.for_scalars));
  } else {
    upload(transfer, key.read_reference(), std::get<DerivativeTables>(tables.for_scalars));
  }
  for (size_t i = 0; i < kSumCount; ++i) {
    if (const auto& variables = shape.sections[i].variables)
      upload(transfer, *variables, tables.variables_with_bases[i]);
  }
}

// A partition's two calls usually follow one another, and a WindowPoSt's witness takes 4 GiB, so
// the first leaves it at the start of the workspace for the second.
void Pipeline::place_first_witness(const SharedWitness& witness, const DeviceWitness& place) const {
  if (std::exchange(workspace.witness_at_start, {}).lock() != witness)
    send(transfer, workspace.streams.main(), *witness, place);
}

void Pipeline::queue_quotient_sum(const SharedWitness& witness) const {
  const Stream& stream = workspace.streams.main();
  const MemoryPlan& plan = store.plan;
  const Circuit& circuit = store.key.circuit();
  const SectionPlan& section = plan.sections.front();
  Arena arena(workspace.memory);
  const QuotientMemory memory = plan.take_quotient_memory(arena, store.key.shape());
  const MsmMemory msm_memory = section.msm.take_memory(arena);

  // Unless the second vector reaches the buffers, the first bases cross the bus during the NTTs.
  const bool fetches_early = memory.spare_end <= plan.buffers_offset();
  if (fetches_early) feed.take_buffers(workspace.memory);

  const bool is_whole = plan.row_bands.size() == 1;
  place_first_witness(witness, memory.witness);
  clock.start();
  const ForEachBand for_each_band = [&](const auto& queue_rows) {
    for (const RowBand& band : plan.row_bands) {
      if (!is_whole) {
        transfer.send(stream, std::span(witness->fields).subspan(band.fields.first),
                      memory.witness.fields.subspan(circuit.input_count, band.fields.count));
      }
      queue_rows(band);
    }
  };
  std::visit([&](const auto& tables) { queue_scalars(tables, memory, for_each_band); },
             store.memory.tables.for_scalars);
  clock.end_stage("quotient");
  if (is_whole) workspace.witness_at_start = witness;
  if (!fetches_early) feed.take_buffers(workspace.memory);

  const Msm<G1> msm(section.msm, msm_memory);
  msm.clear(stream);
  for (size_t i = 0; i < section.chunks.size(); ++i) {
    const MsmTerms terms = queue_terms(memory, msm_memory, i);
    feed.with_bases(section, section.chunks[i], checkpoint, [&](DeviceSpan<uint8_t> bases) {
      msm.add(workspace.streams, {bases.holding<Affine<G1>>(), {terms}});
    });
  }
  msm.fold(stream, [&](size_t member) -> auto& { return sums.of<G1>(section, member); });
  clock.end_stage(section.stage());
}

void Pipeline::queue_scalars(const QuotientNtts& ntts, const QuotientMemory& memory,
                             const ForEachBand& for_each_band) const {
  const Stream& stream = workspace.streams.main();
  const auto evaluate_all_rows = [&](const RowVectors& vectors) {
    for_each_band([&](const RowBand& band) {
      evaluate_rows(stream, store.memory.tables.rows, memory.witness, band, vectors);
    });
  };
  find_quotient(stream, ntts, evaluate_all_rows, memory.h, memory.spare);
}

// The host must know how many rows have scalars before it can queue their sorting. It learns that
// while the card is busy with the transforms.
void Pipeline::queue_scalars(const DerivativeTables& tables, const QuotientMemory& memory,
                             const ForEachBand& for_each_band) const {
  const Stream& stream = workspace.streams.main();
  const auto& [changed, counts] = memory.changed_rows;
  const Derivative derivative{stream,        store.memory.tables.rows, tables,       memory.witness,
                              for_each_band, {memory.h, memory.spare}, changed.words};
  derivative.subtract_reference();

  const std::vector<Chunk>& chunks = store.plan.sections.front().chunks;
  stream.fill(counts.bytes(), 0);
  for (size_t i = 0; i < chunks.size(); ++i)
    rank_members(stream, changed[chunks[i].words], counts.subspan(i, 1));
  stream.copy(counts.bytes(), bytes_of(std::span(sums.changed_rows())));
  const Event counted;
  counted.record(stream);

  derivative.find_scalars();
  counted.wait();
}

MsmTerms Pipeline::queue_terms(const QuotientMemory& memory, const MsmMemory& msm,
                               size_t chunk) const {
  const Chunk& range = store.plan.sections.front().chunks[chunk];
  if (store.key.shape().form() == KeyForm::plain) return {memory.h[range.fields]};

  const uint32_t count = sums.changed_rows().at(chunk);
  if (count > range.bases.count) throw Error(Cause::device, "the GPU miscounted the rows");
  const auto rows = msm.positions.subspan(0, count);
  list_members(workspace.streams.main(), memory.changed_rows.set[range.words], rows);
  return {memory.h[range.fields], rows, /*is_selection=*/true};
}

void Pipeline::queue_witness_sums(WitnessBatch batch) const {
  const Stream& stream = workspace.streams.main();
  Arena arena(workspace.memory);
  const auto on_device = take_batch(arena, store.key.circuit(), batch.size());
  feed.take_buffers(workspace.memory);

  place_first_witness(batch[0], on_device[0]);
  clock.start();
  for (size_t i = 0; i < batch.size(); ++i) {
    if (i > 0) send(transfer, stream, *batch[i], on_device[i]);
    convert_to_integers(stream, on_device[i].fields);
  }
  for (const SectionPlan& section : store.plan.sections) {
    if (!section.variables) continue;
    section.in_its_group(
        [&]<class Group>(Group) { queue_section<Group>(arena, section, on_device); });
    clock.end_stage(section.stage());
  }
  convert_from_integers(stream, on_device[0].fields);
  workspace.witness_at_start = batch[0];
}

// Every witness of the batch uses each chunk while it is on the card.
template <class Group>
void Pipeline::queue_section(Arena arena, const SectionPlan& section,
                             std::span<const DeviceWitness> batch) const {
  const Stream& stream = workspace.streams.main();
  const KeyTables& tables = store.memory.tables;
  const MsmMemory memory = section.msm.take_memory(arena);
  const Msm<Group> msm(section.msm, memory, batch.size());
  msm.clear(stream);

  for (const Chunk& chunk : section.chunks) {
    const DeviceIndexSet with_bases =
        tables.variables_with_bases.at(static_cast<size_t>(section.sum))[chunk.words];
    const auto positions = memory.positions.subspan(0, chunk.fields.count);
    list_field_positions(stream, tables.rows.fields[chunk.words], with_bases, positions);
    feed.with_bases(section, chunk, checkpoint, [&](DeviceSpan<uint8_t> bases) {
      MsmChunk<Group> all{bases.holding<Affine<Group>>(), {}, {{}, with_bases}};
      for (const DeviceWitness& member : batch) {
        all.terms.push_back({member.fields[chunk.fields], positions});
        all.bit_terms.bits.push_back(member.bits[chunk.words]);
      }
      msm.add(workspace.streams, all);
    });
  }
  msm.fold(stream, [&](size_t member) -> auto& { return sums.of<Group>(section, member); });
}

Point<G1> combine_quotient_sum(const BaseStore& store, const RawSums& sums) {
  const SectionPlan& section = store.plan.sections.front();
  const Point<G1> sum = Msm<G1>::combine(section.msm, sums.of<G1>(section, 0));
  if (section.file == KeyForm::plain) return sum;
  return Derivative::scale(store.key.circuit().domain()).inverse() * sum + store.key.constant();
}

std::vector<WitnessSums> combine_witness_sums(const MemoryPlan& plan, const RawSums& sums,
                                              size_t batch_size) {
  std::vector<WitnessSums> batch(batch_size);
  for (const SectionPlan& section : plan.sections) {
    if (!section.variables) continue;
    section.in_its_group([&]<class Group>(Group) {
      for (size_t i = 0; i < batch_size; ++i)
        batch[i].set(section.sum, Msm<Group>::combine(section.msm, sums.of<Group>(section, i)));
    });
  }
  return batch;
}

}  // namespace grotto::cuda
