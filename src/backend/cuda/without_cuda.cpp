// Stands in for the whole back end where there is no CUDA compiler.
#include "backend/cuda/cuda_backend.h"

namespace grotto::cuda {

unsigned device_count() { return 0; }

std::unique_ptr<Backend> make_backend(unsigned ordinal, const Options& /*options*/) {
  throw Error(Cause::unsupported, "cannot use GPU {}: this build of Grotto has no CUDA support",
              ordinal);
}

}  // namespace grotto::cuda
