#include "backend/cuda/pipeline.h"

#include "backend/cuda/msm/terms.h"

namespace grotto::cuda {

Pipeline::Pipeline(Arena& arena, const Circuit& circuit, const MemoryPlan& plan)
    : circuit_(circuit),
      plan_(plan),
      rows_(DeviceCircuit::take(arena, circuit)),
      quotient_(arena, plan.sections[0].msm.tuning.tile, circuit.domain()),
      h_msm_(plan.sections[0].msm),
      l_{plan.sections[1], DeviceIndexSet::take(arena, circuit.variable_count())},
      a_{plan.sections[2], DeviceIndexSet::take(arena, circuit.variable_count())},
      b_{plan.sections[3], DeviceIndexSet::take(arena, circuit.variable_count())} {}

void Pipeline::upload(Transfer& transfer) const {
  rows_.upload(transfer, circuit_);
  quotient_.upload(transfer);
  l_.with_bases.upload(transfer, variables_with_bases(circuit_, Section::l));
  a_.with_bases.upload(transfer, variables_with_bases(circuit_, Section::a));
  b_.with_bases.upload(transfer, variables_with_bases(circuit_, Section::b_g2));
}

void Pipeline::queue(const Run& run, const Witness& witness, WitnessBatch batch) const {
  queue_quotient_sum(run, witness);
  if (batch.empty()) return;

  const Stream& stream = run.lanes.main();
  Arena arena(run.workspace);
  std::vector<DeviceWitness> on_device;
  for (const Witness* member : batch) {
    // The quotient has left its own witness in the first place, unless it came in windows.
    const bool is_there = on_device.empty() && member == &witness && plan_.row_windows.size() == 1;
    on_device.push_back(DeviceWitness::take(arena, circuit_, circuit_.fields.count()));
    if (!is_there) on_device.back().send(run.transfer, stream, *member);
    convert_to_integers(stream, on_device.back().fields);
  }
  queue_query(run, arena, l_, on_device, run.sums.l);
  run.clock.end_stage("msm-l");
  queue_query(run, arena, a_, on_device, run.sums.a);
  run.clock.end_stage("msm-a");
  queue_query(run, arena, b_, on_device, run.sums.b);
  run.clock.end_stage("msm-b");
}

void Pipeline::queue_quotient_sum(const Run& run, const Witness& witness) const {
  const Stream& stream = run.lanes.main();
  Arena arena(run.workspace);
  const auto on_device =
      DeviceWitness::take(arena, circuit_, circuit_.input_count + plan_.widest_row_window());
  const auto h = arena.take<Fr>(circuit_.domain().size());
  Arena in_quotient = arena;
  const auto spare = in_quotient.take<Fr>(h.size);
  run.feed.offer_memory_after(in_quotient.used());

  on_device.send(run.transfer, stream, witness);
  run.clock.start();
  const auto evaluate_all_rows = [&](const RowVectors& vectors) {
    for (const RowWindow& window : plan_.row_windows) {
      if (plan_.row_windows.size() > 1) {
        run.transfer.send(stream, std::span(witness.fields).subspan(window.fields.first),
                          on_device.fields.subspan(circuit_.input_count, window.fields.count));
      }
      evaluate_rows(stream, rows_, on_device, window, vectors);
    }
  };
  quotient_.run(stream, evaluate_all_rows, h, spare);
  run.clock.end_stage("quotient");

  const Buckets<G1> buckets = h_msm_.take_buckets(arena);
  const DeviceSpan<uint8_t> scratch = h_msm_.take_scratch(arena);
  run.feed.offer_memory_after(arena.used());
  stream.fill(buckets.bytes(), 0);
  for (const Chunk& chunk : plan_.sections[0].chunks) {
    run.feed.with_bases(plan_.sections[0], chunk, [&](DeviceSpan<uint8_t> bases) {
      h_msm_.add(run.lanes, {bases.holding<Affine<G1>>(), {h[chunk.fields]}}, buckets, scratch);
    });
  }
  h_msm_.fold(stream, buckets, run.sums.h[0]);
  run.clock.end_stage("msm-h");
}

// Every witness of the batch uses each chunk while it is on the card.
template <class Group>
void Pipeline::queue_query(const Run& run, Arena arena, const Query<Group>& query,
                           std::span<const DeviceWitness> batch,
                           const PinnedArray<FoldedBuckets<Group>>& sums) const {
  const Stream& stream = run.lanes.main();
  const auto all_positions = arena.take<uint32_t>(query.plan.msm.shape.chunk_terms);
  const DeviceSpan<uint8_t> scratch = query.msm.take_scratch(arena);
  std::vector<Buckets<Group>> buckets;
  while (buckets.size() < batch.size())
    stream.fill(buckets.emplace_back(query.msm.take_buckets(arena)).bytes(), 0);

  for (const Chunk& chunk : query.plan.chunks) {
    const DeviceIndexSet with_bases = query.with_bases[chunk.words];
    const auto positions = all_positions.subspan(0, chunk.fields.count);
    list_field_positions(stream, rows_.fields[chunk.words], with_bases, positions);
    run.feed.with_bases(query.plan, chunk, [&](DeviceSpan<uint8_t> bases) {
      for (size_t i = 0; i < batch.size(); ++i) {
        const MsmChunk<Group> work{bases.holding<Affine<Group>>(),
                                   {batch[i].fields[chunk.fields], positions},
                                   {batch[i].bits[chunk.words], with_bases}};
        query.msm.add(run.lanes, work, buckets[i], scratch);
      }
    });
  }
  for (size_t i = 0; i < batch.size(); ++i) query.msm.fold(stream, buckets[i], sums[i]);
}

Evaluation Pipeline::combine(const RawSums& sums, size_t batch_size) const {
  Evaluation evaluation{.h = h_msm_.combine(sums.h[0])};
  for (size_t i = 0; i < batch_size; ++i) {
    evaluation.batch.push_back({.a = a_.msm.combine(sums.a[i]),
                                .b = b_.msm.combine(sums.b[i]),
                                .l = l_.msm.combine(sums.l[i])});
  }
  return evaluation;
}

}  // namespace grotto::cuda
