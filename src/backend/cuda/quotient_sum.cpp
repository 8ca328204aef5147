#include "backend/cuda/quotient_sum.h"

#include "backend/cuda/msm/terms.h"
#include "backend/cuda/quotient/derivative.h"
#include "backend/cuda/quotient/quotient.h"

namespace grotto::cuda {
namespace {

class QuotientWork : Pipeline {
 public:
  QuotientWork(const Pipeline& pipeline, const Witness& witness, Arena arena)
      : Pipeline(pipeline),
        witness_(witness),
        section_(store.plan.sections.front()),
        memory_(store.plan.take_quotient_memory(arena, store.key.shape())),
        msm_memory_(section_.msm.take_memory(arena)) {}

  const DeviceWitness& place_of_witness() const { return memory_.witness; }

  size_t queue(const QuotientNtts& ntts) const {
    const auto evaluate_all_rows = [&](const RowVectors& vectors) {
      for_each_band([&](const RowBand& band) {
        evaluate_rows(stream(), store.memory.tables.rows, memory_.witness, band, vectors);
      });
    };
    queue_round(
        0,
        [&] { find_quotient(stream(), ntts, evaluate_all_rows, memory_.scalars, memory_.vector); },
        [&](const Chunk& chunk) {
          add(chunk.bases, std::array{chunk.bases}, {memory_.scalars[chunk.fields]});
        });
    return 1;
  }

  // The host must know which rows have scalars before it can queue their sorting, or move their
  // bases. It learns that while the card is busy with the first derivative.
  size_t queue(const DerivativeTables& tables) const {
    const ChangedRows& changed = memory_.changed_rows;
    const Derivative derivative{stream(),
                                store.memory.tables.rows,
                                tables,
                                memory_.witness,
                                [&](const auto& queue_rows) { for_each_band(queue_rows); },
                                memory_.vector,
                                changed.set};
    derivative.subtract_reference();
    count_runs(stream(), changed);
    const Event counted;
    counted.record(stream());
    derivative.differentiate();

    counted.wait();
    checkpoint();
    const ChangedRuns runs(transfer.download(changed.for_each_run), store.key.circuit().row_count);
    transfer.upload(runs.ranks(), changed.for_each_run);
    rank_words(stream(), changed);

    const std::vector<IndexRange> rounds = runs.rounds(memory_.scalars.size);
    for (size_t round = 0; round < rounds.size(); ++round) {
      if (round > 0) {
        derivative.subtract_reference();
        derivative.differentiate();
      }
      queue_round(
          round, [&] { derivative.find_scalars(rounds[round], memory_.scalars); },
          [&](const Chunk& chunk) { add_changed_rows(runs, rounds[round], chunk); });
    }
    return rounds.size();
  }

 private:
  void for_each_band(const std::function<void(const RowBand&)>& queue_rows) const {
    for (const RowBand& band : store.plan.row_bands) {
      if (store.plan.row_bands.size() > 1) {
        transfer.send(
            stream(), std::span(witness_.fields).subspan(band.fields.first),
            memory_.witness.fields.subspan(store.key.circuit().input_count, band.fields.count));
      }
      queue_rows(band);
    }
  }

  Msm<G1> msm() const { return {section_.msm, msm_memory_}; }

  void queue_round(size_t round, const std::function<void()>& find_scalars,
                   const std::function<void(const Chunk&)>& add_chunk) const {
    // Unless the vector reaches the buffers, the first bases cross the bus during the NTTs.
    const bool fetches_early = memory_.vector_end <= store.plan.buffers_offset();
    if (fetches_early) free_the_buffers();
    find_scalars();
    clock.end_stage("quotient");
    if (!fetches_early) free_the_buffers();

    msm().clear(stream());
    for (const Chunk& chunk : section_.interleaved_chunks()) add_chunk(chunk);
    msm().fold(stream(),
               [&](size_t /*member*/) -> auto& { return sums.of<G1>(section_.index(), round); });
    clock.end_stage(section_.stage());
  }

  void add_changed_rows(const ChangedRuns& runs, IndexRange round, const Chunk& chunk) const {
    const IndexRange rows = chunk.bases.overlap(round);
    const IndexRange ranks = runs.ranks_of(rows);
    if (ranks.count == 0) return;
    const auto positions = msm_memory_.positions.subspan(0, ranks.count);
    list_members(stream(), memory_.changed_rows.set[chunk_of_rows(rows).words], positions);
    add(rows, runs.used_within(rows),
        {memory_.scalars.subspan(ranks.first - runs.ranks_of(round).first, ranks.count),
         positions});
  }

  void add(IndexRange rows, std::span<const IndexRange> needed, const MsmTerms& terms) const {
    feed.with_bases(section_, rows, needed, checkpoint, [&](DeviceSpan<uint8_t> bases) {
      msm().add(workspace.streams, {bases.holding<Affine<G1>>(), {terms}});
    });
  }

  const Witness& witness_;
  const SectionPlan& section_;
  QuotientMemory memory_;
  MsmMemory msm_memory_;
};

}  // namespace

size_t queue_quotient_sum(const Pipeline& pipeline, const SharedWitness& witness) {
  const QuotientWork work(pipeline, *witness, Arena(pipeline.workspace.memory));
  pipeline.place_first_witness(witness, work.place_of_witness());
  if (pipeline.store.plan.row_bands.size() == 1) pipeline.workspace.witness_at_start = witness;
  pipeline.clock.start();
  return std::visit([&](const auto& tables) { return work.queue(tables); },
                    pipeline.store.memory.tables.for_scalars);
}

Point<G1> combine_quotient_sum(const BaseStore& store, const RawSums& sums, size_t rounds) {
  const SectionPlan& section = store.plan.sections.front();
  Point<G1> sum;
  for (size_t round = 0; round < rounds; ++round)
    sum += Msm<G1>::combine(section.msm, sums.of<G1>(section.index(), round));
  switch (store.key.shape().form()) {
    case KeyForm::plain:
      return sum;
    case KeyForm::derived:
      break;
  }
  return Derivative::scale(store.key.circuit().domain()).inverse() * sum + store.key.constant();
}

}  // namespace grotto::cuda
