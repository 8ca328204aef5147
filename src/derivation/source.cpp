#include "derivation/source.h"

namespace grotto::derivation {
namespace {

template <class Operation>
Source<Fr> entrywise(Source<Fr> x, Source<Fr> y, Operation operation) {
  return [x = std::move(x), y = std::move(y), operation](size_t first, std::span<Fr> into) {
    std::vector<Fr> other(into.size());
    x(first, into);
    y(first, other);
    std::ranges::transform(into, other, into.begin(), operation);
  };
}

// The section's points from index `start` on, and infinity before and after them.
Source<Base> padded_section(const KeyFile& key, Section section, size_t start) {
  return [&key, section, start](size_t first, std::span<Base> into) {
    std::ranges::fill(into, Base());
    const size_t begin = std::max(first, start);
    const size_t end = std::min(first + into.size(), start + key.layout().count(section));
    if (begin < end)
      key.read_points(section, begin - start, into.subspan(begin - first, end - begin));
  };
}

}  // namespace

Source<Fr> side_of(const Circuit& circuit, const Witness& witness, Side side) {
  return [&circuit, &witness, side](size_t first, std::span<Fr> into) {
    evaluate_side(circuit, witness, side, first, into);
  };
}

Source<Fr> indices() {
  return [](size_t first, std::span<Fr> into) {
    Fr next(first);
    for (Fr& index : into) index = std::exchange(next, next + Fr::one());
  };
}

Source<Fr> operator+(Source<Fr> x, Source<Fr> y) {
  return entrywise(std::move(x), std::move(y), std::plus());
}

Source<Fr> operator-(Source<Fr> x, Source<Fr> y) {
  return entrywise(std::move(x), std::move(y), std::minus());
}

Source<Fr> operator*(Source<Fr> x, Source<Fr> y) {
  return entrywise(std::move(x), std::move(y), std::multiplies());
}

Source<Base> h_of(const KeyFile& key) { return padded_section(key, Section::h, 0); }

Source<Base> l_of(const KeyFile& key) {
  return padded_section(key, Section::l, key.layout().input_count);
}

}  // namespace grotto::derivation
