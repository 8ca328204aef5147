#include "backend/cuda/msm/terms.h"

#include "backend/cuda/arithmetic/field.cuh"
#include "backend/cuda/bits.cuh"
#include "backend/cuda/launch.cuh"

namespace grotto::cuda {
namespace {

struct ListFieldPosition {
  DeviceIndexSet fields;
  DeviceIndexSet with_bases;
  uint32_t* positions;

  GROTTO_INLINE void operator()(uint32_t variable) const {
    if (!contains(fields, variable)) return;
    positions[rank_within(fields, variable)] =
        contains(with_bases, variable) ? rank_within(with_bases, variable) : MsmTerms::kNoBase;
  }
};

struct ConvertToInteger {
  Scalar* scalars;

  GROTTO_INLINE void operator()(uint32_t i) const { scalars[i] = scalars[i].to_integer(); }
};

}  // namespace

void list_field_positions(const Stream& stream, const DeviceIndexSet& fields,
                          const DeviceIndexSet& with_bases, DeviceSpan<uint32_t> positions) {
  launch(stream, 64 * fields.words.size, ListFieldPosition{fields, with_bases, positions.data});
}

void convert_to_integers(const Stream& stream, DeviceSpan<Fr> scalars) {
  launch(stream, scalars.size, ConvertToInteger{scalars.as<Scalar>()});
}

}  // namespace grotto::cuda
