// sppark's NTT and MSM on data that is already on the device. kernels.rs makes the inputs and
// checks the results.
#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstring>

// sppark's headers need this order, and these names.
// clang-format off
#include <ff/bls12-381.hpp>
#include <ec/jacobian_t.hpp>
#include <ec/xyzz_t.hpp>

using point_t = jacobian_t<fp_t>;
using bucket_t = xyzz_t<fp_t>;
using affine_t = bucket_t::affine_t;
using scalar_t = fr_t;

#include <msm/pippenger.cuh>
#include <ntt/ntt.cuh>
// clang-format on

// The device's field types lack what the host code below needs.
#ifndef __CUDA_ARCH__
namespace {

struct NttRun {
  size_t position;
  uint64_t value[4];
  double forward_ms;
  double inverse_ms;
};

struct MsmRun {
  uint64_t sum[18];
  double ms;
};

template <class Work>
double milliseconds(const gpu_t& gpu, Work work) {
  gpu.sync();
  const auto start = std::chrono::steady_clock::now();
  work();
  gpu.sync();
  const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
  return time.count();
}

// sppark takes its scratch from CUDA's pool in every call. By default the pool would hand the
// memory back each time, and mapping it again would be timed.
void keep_scratch(const gpu_t& gpu) {
  cudaMemPool_t pool = nullptr;
  uint64_t threshold = UINT64_MAX;
  CUDA_OK(cudaDeviceGetDefaultMemPool(&pool, gpu.cid()));
  CUDA_OK(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &threshold));
}

}  // namespace

// Each run transforms to bit-reversed order, reads the value at its position, and transforms back.
extern "C" RustError::by_value sppark_ntt(const fr_t* input, fr_t* restored, uint32_t log_size,
                                          NttRun* runs, size_t run_count) try {
  const gpu_t& gpu = select_gpu();
  const size_t size = size_t{1} << log_size;
  const dev_ptr_t<fr_t> data(size);
  gpu.HtoD(data.data(), input, size);

  const auto transform = [&](NTT::InputOutputOrder order, NTT::Direction direction) {
    return milliseconds(gpu, [&] {
      NTT::Base_dev_ptr(gpu, data.data(), log_size, order, direction, NTT::Type::standard);
    });
  };
  for (NttRun* run = runs; run != runs + run_count; ++run) {
    run->forward_ms = transform(NTT::InputOutputOrder::NR, NTT::Direction::forward);
    CUDA_OK(cudaMemcpy(run->value, &data[run->position], sizeof(fr_t), cudaMemcpyDeviceToHost));
    run->inverse_ms = transform(NTT::InputOutputOrder::RN, NTT::Direction::inverse);
  }
  CUDA_OK(cudaMemcpy(restored, data.data(), size * sizeof(fr_t), cudaMemcpyDeviceToHost));
  return RustError{cudaSuccess};
} catch (const cuda_error& error) {
  return RustError{error.code(), error.what()};
}

// The bases are `table` over and over, each copy in memory of its own as a real key's would be.
extern "C" RustError::by_value sppark_msm(const affine_t* table, size_t table_size,
                                          const fr_t* scalars, size_t size, MsmRun* runs,
                                          size_t run_count) try {
  const gpu_t& gpu = select_gpu();
  keep_scratch(gpu);
  const dev_ptr_t<fr_t> device_scalars(size);
  const dev_ptr_t<affine_t> bases(size);
  gpu.HtoD(device_scalars.data(), scalars, size);
  gpu.HtoD(bases.data(), table, table_size);
  for (size_t filled = table_size; filled < size; filled *= 2) {
    const size_t bytes = std::min(filled, size - filled) * sizeof(affine_t);
    CUDA_OK(
        cudaMemcpyAsync(bases.data() + filled, bases.data(), bytes, cudaMemcpyDeviceToDevice, gpu));
  }

  msm_t<bucket_t, point_t, affine_t, fr_t> msm(nullptr, size);
  for (MsmRun* run = runs; run != runs + run_count; ++run) {
    point_t sum;
    RustError status;
    run->ms = milliseconds(gpu, [&] { status = msm.invoke(sum, bases, size, device_scalars); });
    if (status.code != cudaSuccess) return status;
    static_assert(sizeof sum == sizeof run->sum);
    std::memcpy(run->sum, &sum, sizeof sum);
  }
  return RustError{cudaSuccess};
} catch (const cuda_error& error) {
  return RustError{error.code(), error.what()};
}
#endif
