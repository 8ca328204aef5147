// Just enough of CUDA to run Grotto's kernels on the host, so that their logic is tested where
// there is no GPU. Work happens at once, and each block is one thread: the kernels stride by
// blockDim, so they give the same results. Races and the PTX itself need a real card.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <set>
#include <typeinfo>
#include <utility>
#include <vector>

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the names are CUDA's.

#define GROTTO_EMULATED_CUDA
#define CUDART_VERSION 13000
#define __device__
#define __global__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __shared__ static thread_local
// The standard library uses this name as an attribute, so it has to be read before this point.
#include <memory>
#define __noinline__

struct dim3 {
  dim3(unsigned count = 1) : x(count) {}
  unsigned x;
};

struct uint4 {
  uint32_t x, y, z, w;
};

inline thread_local dim3 blockIdx;
inline thread_local dim3 gridDim;
inline const dim3 threadIdx(0);
inline const dim3 blockDim(1);

inline thread_local std::vector<uint4> shared_memory;
inline uint4* dynamic_shared_memory() { return shared_memory.data(); }

inline void __syncthreads() {}
inline void __threadfence() {}
inline int __popc(uint32_t x) { return std::popcount(x); }
inline uint32_t __ballot_sync(uint32_t /*lanes*/, bool vote) { return vote ? 1 : 0; }
inline uint32_t __shfl_sync(uint32_t /*lanes*/, uint32_t own, unsigned /*lane*/) { return own; }
inline int __popcll(uint64_t x) { return std::popcount(x); }

inline uint32_t __brev(uint32_t x) {
  uint32_t reversed = 0;
  for (int i = 0; i < 32; ++i) reversed = reversed << 1 | (x >> i & 1);
  return reversed;
}

inline uint32_t __byte_perm(uint32_t x, uint32_t y, uint32_t selector) {
  uint32_t result = 0;
  for (int i = 0; i < 4; ++i)
    result |= ((uint64_t{y} << 32 | x) >> 8 * (selector >> 4 * i & 7) & 0xff) << 8 * i;
  return result;
}

inline uint32_t atomicAdd(uint32_t* target, uint32_t value) { return (*target += value) - value; }
inline uint32_t atomicInc(uint32_t* target, uint32_t last) {
  return std::exchange(*target, *target >= last ? 0 : *target + 1);
}
inline void atomicOr(uint32_t* target, uint32_t value) { *target |= value; }
inline void atomicMin(uint32_t* target, uint32_t value) { *target = std::min(*target, value); }

enum cudaError_t : uint8_t { cudaSuccess, cudaErrorMemoryAllocation, cudaErrorNotReady };
enum : uint8_t {
  cudaStreamNonBlocking,
  cudaEventBlockingSync,
  cudaHostRegisterPortable,
  cudaLimitStackSize,
  cudaDevAttrClockRate,
  cudaDevAttrMaxSharedMemoryPerMultiprocessor,
  cudaMemcpyHostToDevice,
  cudaMemcpyDeviceToHost
};

struct CUstream_st {};
struct CUevent_st {
  std::chrono::steady_clock::time_point time;
};
using cudaStream_t = CUstream_st*;
using cudaEvent_t = CUevent_st*;

struct cudaDeviceProp {
  const char* name = "emulated GPU";
  int major = 9;
  int minor = 0;
  int multiProcessorCount = 1;
  int regsPerMultiprocessor = 64 << 10;
  size_t totalGlobalMem = size_t{8} << 30;
  int pciDomainID = 0;
  int pciBusID = 0x41;
  int pciDeviceID = 0;
  std::array<char, 16> uuid{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, -1};
};

struct cudaLaunchConfig_t {
  dim3 gridDim;
  dim3 blockDim;
  size_t dynamicSmemBytes;
  cudaStream_t stream;
};

// Makes the emulator misbehave on this thread for as long as it lives.
struct EmulatedFaults {
  bool refuses_to_pin = false;
  const char* skipped_kernel = nullptr;     // Part of the name of one of its arguments' types.
  std::set<uintptr_t>* launched = nullptr;  // Gathers the address of each kernel that is launched.

  static inline thread_local const EmulatedFaults* current = nullptr;
  std::shared_ptr<void> in_force{(current = this, nullptr), [](void*) { current = nullptr; }};
};

// Every call does its work in the argument and succeeds.
inline cudaError_t done(const auto&... /*work*/) { return cudaSuccess; }

inline cudaError_t cudaGetLastError() { return done(); }
inline const char* cudaGetErrorString(cudaError_t /*error*/) { return "no error"; }
inline cudaError_t cudaDriverGetVersion(int* version) { return done(*version = CUDART_VERSION); }
inline cudaError_t cudaGetDeviceCount(int* count) { return done(*count = 1); }
inline cudaError_t cudaGetDevice(int* ordinal) { return done(*ordinal = 0); }
inline cudaError_t cudaSetDevice(int /*ordinal*/) { return done(); }
inline cudaError_t cudaGetDeviceProperties(cudaDeviceProp* /*properties*/, int /*ordinal*/) {
  return done();
}
inline cudaError_t cudaDeviceGetAttribute(int* value, int attribute, int /*ordinal*/) {
  return done(*value = attribute == cudaDevAttrClockRate ? 1'000'000 : 228 << 10);
}
inline cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  return done(*free = *total = cudaDeviceProp().totalGlobalMem);
}

// Filled with rubbish, as a real card's memory may be.
inline cudaError_t cudaMalloc(void** start, size_t size) {
  return done(std::memset(*start = std::malloc(size), 0xa5, size));
}

inline cudaError_t cudaHostRegister(void* /*start*/, size_t /*size*/, int /*flags*/) {
  const EmulatedFaults* faults = EmulatedFaults::current;
  return faults != nullptr && faults->refuses_to_pin ? cudaErrorMemoryAllocation : cudaSuccess;
}
inline cudaError_t cudaHostUnregister(void* /*start*/) { return done(); }
inline cudaError_t cudaDeviceSetLimit(int /*limit*/, size_t /*value*/) { return done(); }

inline cudaError_t cudaFree(void* start) {
  std::free(start);
  return done();
}

inline cudaError_t cudaMemsetAsync(void* to, int value, size_t size, cudaStream_t /*stream*/) {
  return done(std::memset(to, value, size));
}

inline cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t size, int /*direction*/,
                                   cudaStream_t /*stream*/) {
  return done(std::memcpy(to, from, size));
}

inline cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                                     size_t width, size_t height, int /*direction*/,
                                     cudaStream_t /*stream*/) {
  for (size_t row = 0; row < height; ++row)
    std::memcpy(static_cast<char*>(to) + row * to_pitch,
                static_cast<const char*>(from) + row * from_pitch, width);
  return done();
}

inline cudaError_t cudaStreamCreateWithPriority(cudaStream_t* /*stream*/, int /*flags*/,
                                                int /*priority*/) {
  return done();
}
inline cudaError_t cudaStreamSynchronize(cudaStream_t /*stream*/) { return done(); }
inline cudaError_t cudaStreamDestroy(cudaStream_t /*stream*/) { return done(); }
inline cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, int /*flags*/) {
  return done(*event = new CUevent_st);
}
inline cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return done(std::unique_ptr<CUevent_st>(event));
}
inline cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t /*stream*/) {
  return done(event->time = std::chrono::steady_clock::now());
}
inline cudaError_t cudaStreamWaitEvent(cudaStream_t /*stream*/, cudaEvent_t /*event*/) {
  return done();
}
inline cudaError_t cudaEventQuery(cudaEvent_t /*event*/) { return done(); }
inline cudaError_t cudaEventSynchronize(cudaEvent_t /*event*/) { return done(); }

inline cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return done(*milliseconds =
                  std::chrono::duration<float, std::milli>(end->time - start->time).count());
}

template <class... Args>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* config, void (*kernel)(Args...),
                               Args... args) {
  const EmulatedFaults* faults = EmulatedFaults::current;
  if (faults != nullptr && faults->launched != nullptr)
    faults->launched->insert(reinterpret_cast<uintptr_t>(kernel));
  if (faults != nullptr && faults->skipped_kernel != nullptr &&
      std::strstr(typeid(kernel).name(), faults->skipped_kernel) != nullptr)
    return done();
  gridDim = config->gridDim;
  shared_memory = std::vector<uint4>(config->dynamicSmemBytes / sizeof(uint4));
  for (blockIdx.x = 0; blockIdx.x < gridDim.x; ++blockIdx.x) kernel(args...);
  return done();
}

// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
