#include "backend/cuda/key_pipeline.h"

#include "backend/cuda/bases.h"
#include "backend/cuda/msm/terms.h"

namespace grotto::cuda {
namespace {

template <class Group>
void copy_back(const Stream& stream, DeviceSpan<Xyzz<Group>> sums,
               RawSums::OfSection<Group>& result) {
  stream.copy(sums.bytes(), {reinterpret_cast<uint8_t*>(&result), sizeof(result)});
}

}  // namespace

template <class Group>
KeyPipeline::Query<Group>::Query(Arena& arena, const Circuit& circuit, Section section,
                                 size_t scratch_limit)
    : section(section),
      bases(arena.take<Affine<Group>>(KeyLayout::of(circuit).count(section))),
      with_bases(DeviceIndexSet::take(arena, circuit.variable_count())),
      msm(circuit.fields.count(), scratch_limit),
      masked_sum(with_bases.words.size, scratch_limit),
      sums(arena.take<Xyzz<Group>>(Msm<Group>::kMostSums + 1)) {}

KeyPipeline::KeyPipeline(Arena& arena, const Circuit& circuit, size_t msm_scratch_limit)
    : circuit_(circuit),
      rows_(DeviceCircuit::take(arena, circuit)),
      quotient_(arena, circuit.domain()),
      h_bases_(arena.take<Affine<G1>>(KeyLayout::of(circuit).count(Section::h))),
      h_msm_(circuit.domain().size(), msm_scratch_limit),
      h_sums_(arena.take<Xyzz<G1>>(Msm<G1>::kMostSums)),
      l_(arena, circuit, Section::l, msm_scratch_limit),
      a_(arena, circuit, Section::a, msm_scratch_limit),
      b_(arena, circuit, Section::b_g2, msm_scratch_limit),
      h_(arena.take<Fr>(circuit.domain().size())),
      positions_(arena.take<uint32_t>(std::max<size_t>(h_.size, circuit.fields.count()))),
      scratch_(arena.take<uint8_t>(
          std::max({h_.size * sizeof(Fr), h_msm_.scratch_size(), l_.scratch_size(),
                    a_.scratch_size(), b_.scratch_size()}))) {}

void KeyPipeline::upload(Transfer& transfer, const KeyFile& file, const Progress& progress) const {
  rows_.upload(transfer, circuit_);
  quotient_.upload(transfer);

  // The sums are copied back whole, though an MSM writes only as many as it has rows of buckets.
  for (const auto sums : {h_sums_.bytes(), l_.sums.bytes(), a_.sums.bytes(), b_.sums.bytes()}) {
    transfer.stream().fill(sums, 0);
  }

  const DeviceSpan<uint32_t> flag = positions_.subspan(0, 1);
  const auto upload_query = [&](const auto& query) {
    query.with_bases.upload(transfer, variables_with_bases(circuit_, query.section));
    load_bases(transfer, file, query.section, query.bases, flag, progress);
  };
  load_bases(transfer, file, Section::h, h_bases_, flag, progress);
  upload_query(l_);
  upload_query(a_);
  upload_query(b_);
}

void KeyPipeline::run(const Stream& stream, const DeviceWitness& witness, RawSums& result,
                      const StageQueued& queued) const {
  quotient_.run(stream, rows_, witness, h_, Arena(scratch_).take<Fr>(h_.size));
  queued("quotient");

  const MsmTerms h_terms{h_, positions_.subspan(0, h_.size)};
  list_quotient_positions(stream, h_terms.positions);
  h_msm_.run(stream, h_terms, h_bases_, scratch_, h_sums_);
  copy_back(stream, h_sums_, result.h);
  queued("msm-h");

  convert_to_integers(stream, witness.fields);
  run_query(stream, l_, witness, result.l);
  queued("msm-l");
  run_query(stream, a_, witness, result.a);
  queued("msm-a");
  run_query(stream, b_, witness, result.b);
  queued("msm-b");
}

template <class Group>
void KeyPipeline::run_query(const Stream& stream, const Query<Group>& query,
                            const DeviceWitness& witness, RawSums::OfSection<Group>& result) const {
  const MsmTerms terms{witness.fields, positions_.subspan(0, witness.fields.size)};
  list_field_positions(stream, rows_.fields, query.with_bases, terms.positions);
  query.msm.run(stream, terms, query.bases, scratch_, query.sums);
  query.masked_sum.run(stream, witness.bits, query.with_bases, query.bases, scratch_,
                       query.sums.subspan(Msm<Group>::kMostSums, 1));
  copy_back(stream, query.sums, result);
}

KeySums KeyPipeline::combine(const RawSums& sums) const {
  const auto total = [](const auto& query, const auto& raw) {
    return query.msm.combine(raw.under_fields) + raw.under_bits.to_point();
  };
  return {.a = total(a_, sums.a),
          .b = total(b_, sums.b),
          .l = total(l_, sums.l),
          .h = h_msm_.combine(sums.h.under_fields)};
}

}  // namespace grotto::cuda
