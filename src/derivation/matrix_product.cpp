#include "derivation/matrix_product.h"

#include <algorithm>

namespace grotto::derivation {
namespace {

// sums[target] += coefficient · points[point]
struct Summand {
  static constexpr uint32_t kAddendFlag = 0x80000000;

  uint32_t target;
  uint32_t point;
  uint32_t coefficient;
};

// A block's terms, column by column. Targets are wires, and points are the block's rows, or
// kAddendFlag with an own variable for that variable's addend.
std::vector<Summand> transposed(const Block& block, Matrix matrix) {
  std::vector<Summand> summands;
  summands.reserve(block.variable_count());
  for (uint32_t wire = 0; wire < block.variable_count(); ++wire)
    summands.push_back({wire, Summand::kAddendFlag | wire, Term::kUnitCoefficient});
  for (uint32_t row = 0; row < block.row_count(); ++row) {
    for (const Term& term : block.row(row, matrix))
      summands.push_back({term.wire, row, term.coefficient});
  }
  std::ranges::stable_sort(summands, {}, &Summand::target);
  return summands;
}

// Placements own consecutive rows and variables, so a run of them reads and writes one range of
// each. They share only what is wired to their ports, and those sums are added afterwards.
class TransposedProduct {
 public:
  TransposedProduct(Crew& crew, const Circuit& circuit, Matrix matrix)
      : crew_(crew), circuit_(circuit), by_port_(circuit.ports.size()) {
    for (const Block& block : circuit.blocks) by_block_.push_back(transposed(block, matrix));
  }

  // Runs of placements that about fill a batch.
  std::vector<std::span<const Placement>> runs() const {
    std::vector<std::span<const Placement>> runs;
    size_t room = 0;
    for (const Placement& placement : circuit_.placements) {
      const Block& block = circuit_.blocks[placement.block];
      const size_t size =
          std::max<size_t>(by_block_[placement.block].size(), block.row_count()) + block.port_count;
      if (size > room) {
        runs.emplace_back(&placement, 0);
        room = crew_.sizes().batch_points;
      }
      runs.back() = {runs.back().data(), runs.back().size() + 1};
      room = left_after(room, size);
    }
    return runs;
  }

  void add_run(PointBatch& batch, std::span<const Placement> run, const Source<Base>& weights,
               const Source<Base>& addends, const ScratchFile& result) {
    const Placement& first = run.front();
    const Block& last = circuit_.blocks[run.back().block];
    const uint32_t rows = run.back().first_row + last.row_count() - first.first_row;
    const uint32_t own = run.back().first_variable + last.variable_count() - first.first_variable;
    const uint32_t ports = run.back().first_port + last.port_count - first.first_port;

    LargeArray<Base> points(rows + own);
    read_in_parallel(weights, first.first_row, std::span(points).first(rows));
    read_in_parallel(addends, first.first_variable, std::span(points).last(own));

    std::vector<Summand> summands;
    summands.reserve(crew_.sizes().batch_points);
    for (const Placement& placement : run) {
      const uint32_t row = placement.first_row - first.first_row;
      const uint32_t variable = placement.first_variable - first.first_variable;
      const uint32_t port = own + placement.first_port - first.first_port;
      for (const auto& [wire, point, coefficient] : by_block_[placement.block]) {
        const bool is_port = (wire & Term::kPortFlag) != 0;
        const bool is_addend = (point & Summand::kAddendFlag) != 0;
        summands.push_back({is_port ? port + (wire ^ Term::kPortFlag) : variable + wire,
                            is_addend ? rows + variable + wire : row + point, coefficient});
      }
    }

    LargeArray<Base> sums(own + ports);
    const size_t length = crew_.sizes().batch_points;
    for (size_t i = 0; i < summands.size(); i += length) {
      add_batch(batch, std::span(summands).subspan(i, std::min(length, summands.size() - i)),
                points, sums);
    }
    result.write(first.first_variable, std::span(sums).first(own));
    std::ranges::copy(std::span(sums).last(ports), &by_port_[first.first_port]);
  }

  void add_ports(const ScratchFile& result) const {
    const auto variable_of = [&](uint32_t port) { return circuit_.ports[port]; };
    std::vector<uint32_t> ports;
    for (uint32_t port = 0; port < by_port_.size(); ++port) {
      if (!by_port_[port].is_infinity()) ports.push_back(port);
    }
    std::ranges::sort(ports, {}, variable_of);

    parallel_ranges(circuit_.variable_count(), 1 << 8, [&](size_t begin, size_t end) {
      auto port = std::ranges::lower_bound(ports, begin, {}, variable_of);
      const auto stop = std::ranges::lower_bound(ports, end, {}, variable_of);
      if (port == stop) return;
      std::vector<Base> sums(end - begin);
      result.read(begin, std::span(sums));
      while (port != stop) {
        const uint32_t variable = variable_of(*port);
        Point<G1> sum = sums[variable - begin];
        for (; port != stop && variable_of(*port) == variable; ++port) sum += by_port_[*port];
        sums[variable - begin] = sum.affine();
      }
      result.write(begin, std::span(sums));
    });
  }

 private:
  // The summands of one target are neighbours.
  void add_batch(PointBatch& batch, std::span<const Summand> summands, std::span<const Base> points,
                 std::span<Base> sums) {
    LargeArray<Base> gathered(summands.size());
    LargeArray<Fr> scalars(summands.size());
    parallel_ranges(summands.size(), 1 << 12, [&](size_t begin, size_t end) {
      for (size_t i = begin; i < end; ++i) {
        gathered[i] = points[summands[i].point];
        scalars[i] = circuit_.coefficients[summands[i].coefficient];
      }
    });
    std::vector<uint32_t> ends;
    for (size_t i = 1; i <= summands.size(); ++i) {
      if (i == summands.size() || summands[i].target != summands[i - 1].target) ends.push_back(i);
    }
    batch.load(gathered);
    batch.multiply(scalars);
    batch.store_sums(ends, std::span(gathered).first(ends.size()));

    // The first target may have had summands in the batch before.
    gathered[0] = (Point(gathered[0]) + sums[summands[0].target]).affine();
    parallel_ranges(ends.size(), 1 << 12, [&](size_t begin, size_t end) {
      for (size_t i = begin; i < end; ++i) sums[summands[ends[i] - 1].target] = gathered[i];
    });
    crew_.report(summands.size() * Cost::kMatrixTerm);
  }

  Crew& crew_;
  const Circuit& circuit_;
  std::vector<std::vector<Summand>> by_block_;
  LargeArray<Base> by_port_;
};

}  // namespace

void add_transposed(Crew& crew, const Circuit& circuit, Matrix matrix, const Source<Base>& weights,
                    const Source<Base>& addends, const ScratchFile& result) {
  std::vector<Base> inputs(circuit.input_count);  // No placement owns them.
  addends(0, inputs);
  result.write(0, std::span(inputs));

  TransposedProduct product(crew, circuit, matrix);
  const auto runs = product.runs();
  crew.share(runs.size(), [&](PointBatch& batch, size_t i) {
    product.add_run(batch, runs[i], weights, addends, result);
  });
  product.add_ports(result);
}

uint64_t cost_of_transposed(const Circuit& circuit, Matrix matrix) {
  std::vector<uint64_t> by_block;
  for (const Block& block : circuit.blocks) {
    uint64_t& terms = by_block.emplace_back(block.variable_count());
    for (uint32_t row = 0; row < block.row_count(); ++row) terms += block.row(row, matrix).size();
  }
  uint64_t terms = 0;
  for (const Placement& placement : circuit.placements) terms += by_block[placement.block];
  return terms * Cost::kMatrixTerm;
}

}  // namespace grotto::derivation
