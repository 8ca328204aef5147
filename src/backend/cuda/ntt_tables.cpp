#include <algorithm>
#include <utility>

#include "backend/cuda/ntt.h"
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

std::vector<Ntt::RootPiece> root_table(size_t size, const Fr& root) {
  std::vector<Ntt::RootPiece> table(size);
  std::vector<Fr> copies(size / Ntt::kPiecesInRoot);
  for (size_t piece = 0; piece < Ntt::kPiecesInRoot; piece += 2) {
    fill_with_powers(copies, Fr(2).pow(96 + 32 * piece), root);
    for (size_t i = 0; i < copies.size(); ++i) {
      const Fr::Limbs limbs = copies[i].limbs();
      table[piece * copies.size() + i] = {limbs[0], limbs[1]};
      table[(piece + 1) * copies.size() + i] = {limbs[2], limbs[3]};
    }
  }
  return table;
}

}  // namespace

void upload(Transfer& transfer, const Ntt& ntt) {
  const auto oriented = [&](const Fr& x) {
    return ntt.direction == Ntt::Direction::to_values ? x : x.inverse();
  };
  for (const Ntt::Pass& pass : ntt.passes) {
    // One matrix is a whole transform over these points.
    const size_t matrices = ntt.domain.size() >> (pass.log_rows + pass.log_stride);
    const Fr shift = oriented(ntt.shift).pow(matrices);
    const Fr root = oriented(ntt.domain.root()).pow(matrices);

    transfer.upload(root_table(pass.roots.size, root.pow(size_t{1} << pass.log_stride)),
                    pass.roots);
    transfer.upload(factor_table(pass.low.size, pass.log_rows, shift, root), pass.low);
    transfer.upload(factor_table(pass.high.size, pass.log_rows, Fr::one(),
                                 root.pow(1 << Ntt::Pass::kLogLowColumns)),
                    pass.high);
  }
}

}  // namespace grotto::cuda
