#include "backend/saboteur.h"

#include <cuda/std/chrono>

#include "backend/cuda/runtime/launch.cuh"

namespace grotto::test {
namespace {

struct Trap {
  __device__ void operator()(uint32_t /*index*/) const { __trap(); }
};

struct Spin {
  double seconds;

  __device__ void operator()(uint32_t /*index*/) const {
    namespace chrono = ::cuda::std::chrono;
    const auto start = chrono::system_clock::now();
    while (chrono::duration<double>(chrono::system_clock::now() - start).count() < seconds) {
    }
  }
};

}  // namespace

void trap(const cuda::Stream& stream) { cuda::launch(stream, 1, Trap{}); }

void fill_the_card(const cuda::Stream& stream, double seconds) {
  const cudaDeviceProp card = cuda::properties_of_device(0);
  cuda::launch(stream, size_t(card.multiProcessorCount) * card.maxThreadsPerMultiProcessor,
               Spin{seconds});
}

}  // namespace grotto::test
