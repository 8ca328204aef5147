#pragma once

#include <functional>

#include "algebra/curve.h"
#include "base/parallel.h"
#include "groth16/key_file.h"
#include "r1cs/row_values.h"

namespace grotto::derivation {

using Base = Affine<G1>;

// A vector too large to hold, which is read or computed a piece at a time. Several threads call it
// at once.
template <class T>
using Source = std::function<void(size_t first, std::span<T> into)>;

// Reads a long piece on all threads.
template <class T>
void read_in_parallel(const Source<T>& source, size_t first, std::span<T> into) {
  parallel_ranges(into.size(), 1 << 12, [&](size_t begin, size_t end) {
    source(first + begin, into.subspan(begin, end - begin));
  });
}

// The sources refer to their arguments, unless those are sources too.
Source<Fr> side_of(const Circuit& circuit, const Witness& witness, Side side);
Source<Fr> indices();  // k = (0, 1, 2, ...)

// Entry by entry.
Source<Fr> operator+(Source<Fr> x, Source<Fr> y);
Source<Fr> operator-(Source<Fr> x, Source<Fr> y);
Source<Fr> operator*(Source<Fr> x, Source<Fr> y);

// H for each point of the domain, and L for each variable, with infinity where the key has none.
Source<Base> h_of(const KeyFile& key);
Source<Base> l_of(const KeyFile& key);

}  // namespace grotto::derivation
