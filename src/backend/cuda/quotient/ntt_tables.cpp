#include <algorithm>
#include <utility>

#include "backend/cuda/quotient/ntt.h"
#include "base/parallel.h"

namespace grotto::cuda {
namespace {

void fill_with_powers(std::span<Fr> powers, Fr first, const Fr& step) {
  for (Fr& power : powers) power = std::exchange(first, first * step);
}

// table[row][column] = (first · step^column)^e, where e is the row's bit-reversed number.
std::vector<Fr> factor_table(size_t size, unsigned log_rows, const Fr& first, const Fr& step) {
  std::vector<Fr> table(size);
  const size_t columns = size >> log_rows;
  parallel_for(size_t{1} << log_rows, [&](size_t row) {
    const uint32_t e = reverse_bits(row, log_rows);
    fill_with_powers(std::span(table).subspan(row * columns, columns), first.pow(e), step.pow(e));
  });
  return table;
}

// `root` has twice as many powers as the table has slots.
std::vector<TwiddleTable::Piece> twiddle_table(const Fr& root) {
  std::vector<TwiddleTable::Piece> table(TwiddleTable::kSize);
  for (uint32_t slot = 1; slot < TwiddleTable::kSlots; ++slot) {
    const uint32_t quarter = std::bit_floor(slot);
    const Fr w = root.pow(size_t{slot - quarter} * (TwiddleTable::kSlots / 2 / quarter));
    const auto pieces = std::span(table).subspan(TwiddleTable::first_piece(slot));
    for (uint32_t power = 1; power <= 3; ++power) {
      Fr shifted = w.pow(power) * Fr::power_of_two(32);
      for (uint32_t piece = 0; piece < TwiddleTable::kPiecesInRoot; piece += 2) {
        shifted *= Fr::power_of_two(64);
        const Fr::Limbs copy = shifted.limbs();
        pieces[TwiddleTable::piece(power, piece)] = {copy[0], copy[1]};
        pieces[TwiddleTable::piece(power, piece + 1)] = {copy[2], copy[3]};
      }
    }
  }
  return table;
}

}  // namespace

void upload(Transfer& transfer, const Ntt& ntt) {
  const auto oriented = [&](const Fr& x) {
    return ntt.direction == Ntt::Direction::to_values ? x : x.inverse();
  };
  transfer.upload(
      twiddle_table(oriented(Domain::covering(size_t{2} * TwiddleTable::kSlots).root())),
      ntt.roots);
  for (const Ntt::Pass& pass : ntt.passes) {
    // One matrix is a whole transform over these points.
    const size_t matrices = ntt.domain.size() >> (pass.log_rows + pass.log_stride);
    const Fr shift = oriented(ntt.shift).pow(matrices);
    const Fr root = oriented(ntt.domain.root()).pow(matrices);

    transfer.upload(factor_table(pass.low.size, pass.log_rows, shift, root), pass.low);
    transfer.upload(factor_table(pass.high.size, pass.log_rows, Fr::one(),
                                 root.pow(1 << Ntt::Pass::kLogLowColumns)),
                    pass.high);
  }
}

}  // namespace grotto::cuda
