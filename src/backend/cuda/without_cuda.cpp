// Stands in for the whole back end where there is no CUDA compiler.
#include "backend/cuda/cuda_backend.h"
#include "backend/cuda/keys/cuda_point_batch.h"

namespace grotto::cuda {

unsigned device_count() { return 0; }

std::string describe_versions() { return "built without CUDA"; }

Absence why_no_gpu() {
  return {"this grotto was built without CUDA",
          "build it again with nvcc on the PATH and -DGROTTO_CUDA=ON, or install a package"};
}

Card describe_card(unsigned /*ordinal*/) { throw std::logic_error("there is no GPU"); }
double measure_bus(unsigned /*ordinal*/) { throw std::logic_error("there is no GPU"); }
std::optional<AdditionTimes> time_additions(unsigned /*ordinal*/, uint64_t /*device_bytes*/) {
  throw std::logic_error("there is no GPU");
}

Backends make_backends(std::span<const unsigned> /*ordinals*/, std::optional<Additions> /*fixed*/) {
  return {};
}

BatchDevice batch_device(unsigned /*ordinal*/, uint64_t /*device_bytes*/) { return {}; }

}  // namespace grotto::cuda
