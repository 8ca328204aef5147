#include "backend/cuda/quotient/ntt.h"
#include "backend/cuda/quotient/rows.h"
#include "filecoin/proof_kinds.h"
#include "harness.h"

namespace grotto::cuda {
namespace {

constexpr size_t kCheckedValues = 1 << 16;

// One evaluation on the coset and one interpolation from it, so half the time is one transform's.
void ntt_pair(benchmark::State& state) {
  const Domain domain = Domain::covering(size_t{1} << state.range(0));
  const OnDevice memory([&](Arena& arena) {
    return std::pair{
        std::array{
            Ntt::take(arena, domain, Domain::coset_shift(), Ntt::Direction::to_values),
            Ntt::take(arena, domain, Domain::coset_shift(), Ntt::Direction::to_coefficients)},
        arena.take<Fr>(domain.size())};
  });
  const auto& transforms = memory.parts.first;
  const DeviceSpan<Fr> data = memory.parts.second;
  Transfer transfer(32 * kMiB, Urgency::normal);
  for (const Ntt& ntt : transforms) upload(transfer, ntt);
  const auto input = random_integers(domain.size());
  transfer.upload(input, data);

  Fr factor = Fr::one();
  time_on_device(state, transfer.stream(), [&] {
    for (const Ntt& ntt : transforms) transform(transfer.stream(), ntt, data);
    factor *= Fr(domain.size());
  });
  const auto expected = [&](const Fr::Limbs& limbs) { return std::bit_cast<Fr>(limbs) * factor; };
  expect(state, std::ranges::equal(transfer.download(data.subspan(0, kCheckedValues)),
                                   std::span(input).first(kCheckedValues), {}, {}, expected));
}

// Both vectors of one porep-32g partition. The first row of every block is checked.
void rows(benchmark::State& state) {
  const CircuitId id = CircuitId::parse("porep-32g");
  const Circuit circuit = compile_circuit(id);
  const Witness witness =
      generate_witness(circuit, decode_request(make_sample(id, {})).partitions[0].synthesis);
  const OnDevice memory([&](Arena& arena) {
    const size_t size = circuit.domain().size();
    return std::tuple{DeviceCircuit::take(arena, circuit),
                      DeviceWitness::take(arena, circuit, circuit.fields.count()),
                      cut_rows(circuit, SIZE_MAX).front(),
                      RowVectors{arena.take<Fr>(size), arena.take<Fr>(size)}};
  });
  const auto& [matrices, values, band, vectors] = memory.parts;
  Transfer transfer(32 * kMiB, Urgency::normal);
  upload(transfer, circuit, matrices);
  send(transfer, transfer.stream(), witness, values);

  time_on_device(state, transfer.stream(), [&] {
    std::apply([&](const auto&... parts) { evaluate_rows(transfer.stream(), parts...); },
               memory.parts);
  });
  for (const Placement& placement : circuit.placements) {
    for (const auto& [vector, matrix] :
         {std::pair(vectors.a, Matrix::a), std::pair(vectors.b, Matrix::b)}) {
      const Block& block = circuit.blocks[placement.block];
      if (block.row_count() == 0) continue;
      const Fr expected = witness.evaluate(circuit, placement, block.row(0, matrix));
      if (transfer.download(vector.subspan(placement.first_row, 1))[0] != expected)
        return expect(state, false);
    }
  }
}

}  // namespace

void add_quotient_benchmarks() {
  add_benchmark("ntt_pair", ntt_pair)->DenseRange(20, 27);
  add_benchmark("rows", rows);
}

}  // namespace grotto::cuda
