// The NTT of a vector that does not fit in memory, of scalars or of points, in natural order at
// both ends. It is Bailey's four-step method ("FFTs in external or hierarchical memory", 1990): the
// vector is a matrix, and each of two passes transforms its columns, a slab of them at a time.
#pragma once

#include "derivation/crew.h"
#include "derivation/scratch.h"

namespace grotto::derivation {

// F, or F⁻¹ with its factor of 1/n.
enum class Direction : uint8_t { forward, inverse };

// The least that a batch must hold. The domain has at least four points.
inline size_t longest_column(const Domain& domain) {
  return size_t{1} << (domain.log_size() + 1) / 2;
}

// scale · F(weights ∘ input), or the same with F⁻¹.
template <class T>
struct Transform {
  Domain domain;
  Direction direction;
  Source<T> input;
  Source<Fr> weights;  // Or empty.
  Fr scale = Fr::one();
};

template <class T>
void first_pass(Crew& crew, const Transform<T>& transform, const ScratchFile& halfway);

template <class T>
void second_pass(Crew& crew, const Domain& domain, Direction direction, const Source<T>& halfway,
                 const ScratchFile& result);

// Both passes, through a temporary file.
void transform_scalars(Crew& crew, const ScratchFolder& scratch, const Transform<Fr>& transform,
                       const ScratchFile& result);

// Dv = F(k ∘ F⁻¹v), in four passes and through two temporary files.
void differentiate(Crew& crew, const ScratchFolder& scratch, const Domain& domain,
                   const Source<Fr>& values, const ScratchFile& result);

}  // namespace grotto::derivation
