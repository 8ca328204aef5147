#include "backend/plan/chunks.h"

#include <ranges>

namespace grotto::cuda {
namespace {

uint32_t rank_of_word(const IndexSet& set, size_t word) {
  return word < set.word_ranks().size() ? set.word_ranks()[word] : set.count();
}

IndexRange hull(const IndexRange& x, const IndexRange& y) {
  if (x.count == 0 || y.count == 0) return x.count == 0 ? y : x;
  return IndexRange::between(std::min(x.first, y.first), std::max(x.end(), y.end()));
}

IndexRange fields_read_by(const Circuit& circuit, const Placement& placement) {
  const Block& block = circuit.blocks[placement.block];
  const auto rank = [&](uint32_t variable) {
    return variable < circuit.variable_count() ? circuit.fields.rank(variable)
                                               : circuit.fields.count();
  };
  IndexRange read = IndexRange::between(
      std::max(rank(placement.first_variable), circuit.input_count),
      std::max(rank(placement.first_variable + block.variable_count()), circuit.input_count));
  for (const uint32_t variable :
       std::span(circuit.ports).subspan(placement.first_port, block.port_count)) {
    if (variable >= circuit.input_count && circuit.fields.contains(variable))
      read = hull(read, {rank(variable), 1});
  }
  return read;
}

}  // namespace

Chunk chunk_of_rows(IndexRange rows) {
  return {rows, rows, IndexRange::between(rows.first / 64, divide_up(rows.end(), 64))};
}

std::vector<Chunk> cut_quotient_bases(IndexRange rows, size_t most_bases, size_t step) {
  std::vector<Chunk> chunks;
  if (rows.count == 0) return chunks;
  const size_t length = step * evened(divide_up(rows.count, step), most_bases / step);
  for (const IndexRange range : ranges_of(rows.count, length))
    chunks.push_back(chunk_of_rows({rows.first + range.first, range.count}));
  return chunks;
}

std::vector<Chunk> cut_witness_bases(const Circuit& circuit, const IndexSet& with_bases,
                                     size_t most_bases, size_t most_words) {
  const size_t word_count = with_bases.words().size();
  const size_t length = std::min(most_bases, evened(with_bases.count(), most_bases) + 64);
  std::vector<Chunk> chunks;
  for (size_t first = 0, end = 0; first < word_count; first = end) {
    const uint32_t first_base = rank_of_word(with_bases, first);
    const auto words = std::views::iota(first, first + std::min(most_words, word_count - first));
    const auto fits = [&](size_t word) {
      return rank_of_word(with_bases, word + 1) - first_base <= length;
    };
    end = first + (std::ranges::partition_point(words, fits) - words.begin());
    chunks.push_back({IndexRange::between(first_base, rank_of_word(with_bases, end)),
                      IndexRange::between(rank_of_word(circuit.fields, first),
                                          rank_of_word(circuit.fields, end)),
                      IndexRange::between(first, end)});
  }
  return chunks;
}

std::vector<RowBand> cut_rows(const Circuit& circuit, size_t most_fields) {
  const IndexRange all_fields = IndexRange::between(circuit.input_count, circuit.fields.count());
  if (all_fields.count <= most_fields)
    return {{IndexRange::between(0, circuit.domain().size()), all_fields}};

  std::vector<RowBand> bands(1);
  for (const Placement& placement : circuit.placements) {
    const IndexRange read = fields_read_by(circuit, placement);
    if (hull(bands.back().fields, read).count >
        std::max<size_t>(most_fields, bands.back().fields.count))
      bands.push_back({.rows = {placement.first_row, 0}});
    bands.back().rows.count += circuit.blocks[placement.block].row_count();
    bands.back().fields = hull(bands.back().fields, read);
  }
  bands.back().rows = IndexRange::between(bands.back().rows.first, circuit.domain().size());
  return bands;
}

}  // namespace grotto::cuda
