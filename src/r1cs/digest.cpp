#include "r1cs/digest.h"

#include <algorithm>

#include "base/crypto.h"

namespace grotto {
namespace {

class FlatWriter {
 public:
  explicit FlatWriter(const Circuit& circuit) : circuit_(circuit) {
    for (const Fr& value : circuit.coefficients) coefficients_.push_back(value.to_bytes());
  }

  ByteView flatten(const Placement& placement) {
    const Block& block = circuit_.blocks[placement.block];
    bytes_.clear();
    for (uint32_t row = 0; row < block.row_count(); ++row) {
      for (const Matrix matrix : {Matrix::a, Matrix::b, Matrix::c}) {
        write_terms(placement, block.row(row, matrix));
      }
    }
    return bytes_;
  }

 private:
  void write_terms(const Placement& placement, std::span<const Term> terms) {
    constexpr uint32_t kFirstAux = 0x80000000;
    sorted_.clear();
    for (const Term& term : terms) {
      const uint32_t variable = circuit_.variable(placement, term);
      const bool is_input = variable < circuit_.input_count;
      sorted_.emplace_back(is_input ? variable : kFirstAux + variable - circuit_.input_count,
                           term.coefficient);
    }
    std::ranges::sort(sorted_);

    append(bytes_, little_endian(static_cast<uint32_t>(sorted_.size())));
    for (const auto& [variable, coefficient] : sorted_) {
      append(bytes_, little_endian(variable));
      append(bytes_, coefficients_[coefficient]);
    }
  }

  const Circuit& circuit_;
  std::vector<Bytes32> coefficients_;
  std::vector<std::pair<uint32_t, uint32_t>> sorted_;
  Bytes bytes_;
};

}  // namespace

Bytes matrix_digest(const Circuit& circuit, const Progress& progress) {
  Hasher hasher = Hasher::sha256();
  FlatWriter writer(circuit);
  for (const Placement& placement : circuit.placements) {
    progress(placement.first_row, circuit.constraint_count());
    if (&placement != &circuit.placements.back()) hasher.update(writer.flatten(placement));
  }
  for (const uint64_t count :
       {circuit.constraint_count(), circuit.input_count, circuit.aux_count}) {
    hasher.update(little_endian(count));
  }
  return hasher.finish();
}

}  // namespace grotto
