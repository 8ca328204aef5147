#include "backend/cuda/msm/terms.h"

#include "backend/cuda/arithmetic/field.cuh"
#include "backend/cuda/bits.cuh"
#include "backend/cuda/launch.cuh"

namespace grotto::cuda {
namespace {

struct ListQuotientPosition {
  uint32_t* positions;
  unsigned log_size;

  GROTTO_INLINE void operator()(uint32_t i) const {
    positions[i] = i + 1 == 1U << log_size ? MsmTerms::kNoBase : __brev(i) >> (32 - log_size);
  }
};

struct ListFieldPosition {
  DeviceIndexSet fields;
  DeviceIndexSet with_bases;
  uint32_t* positions;

  GROTTO_INLINE void operator()(uint32_t variable) const {
    if (!contains(fields, variable)) return;
    positions[rank(fields, variable)] =
        contains(with_bases, variable) ? rank(with_bases, variable) : MsmTerms::kNoBase;
  }
};

struct ConvertToInteger {
  Scalar* scalars;

  GROTTO_INLINE void operator()(uint32_t i) const { scalars[i] = scalars[i].to_integer(); }
};

}  // namespace

void list_quotient_positions(const Stream& stream, DeviceSpan<uint32_t> positions) {
  launch(stream, positions.size,
         ListQuotientPosition{positions.data,
                              static_cast<unsigned>(std::countr_zero(positions.size))});
}

void list_field_positions(const Stream& stream, const DeviceIndexSet& fields,
                          const DeviceIndexSet& with_bases, DeviceSpan<uint32_t> positions) {
  launch(stream, 64 * fields.words.size, ListFieldPosition{fields, with_bases, positions.data});
}

void convert_to_integers(const Stream& stream, DeviceSpan<Fr> scalars) {
  launch(stream, scalars.size, ConvertToInteger{scalars.as<Scalar>()});
}

}  // namespace grotto::cuda
