// Owning handles over the CUDA runtime.
#pragma once

#include <cuda_runtime.h>

#include <array>
#include <memory>
#include <span>
#include <string_view>

#include "backend/plan/index_range.h"
#include "backend/plan/tuning.h"
#include "base/bytes.h"
#include "base/time.h"
#include "groth16/urgency.h"

namespace grotto::cuda {

// Throws an Error unless `status` is success. Its cause is `overloaded` if GPU memory ran out.
void check(cudaError_t status, std::string_view action);

// These two open no context on the device.
cudaDeviceProp properties_of_device(int ordinal);
Tuning tuning_of_device(int ordinal);

// An array in device memory. The host must not read through it.
template <class T>
struct DeviceSpan {
  T* data = nullptr;
  size_t size = 0;

  DeviceSpan subspan(size_t first, size_t count) const { return {data + first, count}; }
  DeviceSpan operator[](IndexRange range) const { return subspan(range.first, range.count); }
  DeviceSpan<uint8_t> bytes() const { return {reinterpret_cast<uint8_t*>(data), size * sizeof(T)}; }

  // For bytes that are an array of some type.
  template <class Item>
  DeviceSpan<Item> holding() const {
    return {reinterpret_cast<Item*>(data), size * sizeof(T) / sizeof(Item)};
  }

  // For kernels, which have their own types with the same bytes.
  template <class Twin>
  Twin* as() const {
    static_assert(sizeof(Twin) == sizeof(T));
    return reinterpret_cast<Twin*>(data);
  }
};

template <class T, size_t kExtent>
std::span<uint8_t> bytes_of(std::span<T, kExtent> items) {
  return {reinterpret_cast<uint8_t*>(items.data()), items.size_bytes()};
}

class DeviceMemory {
 public:
  explicit DeviceMemory(size_t size);

  DeviceSpan<uint8_t> span() const { return {start_.get(), size_}; }

 private:
  std::unique_ptr<uint8_t, cudaError_t (*)(void*)> start_{nullptr, cudaFree};
  size_t size_;
};

// Host memory that the device can copy to and from while it computes.
class PinnedMemory {
 public:
  explicit PinnedMemory(size_t size);

  std::span<uint8_t> span() const { return {start_.get(), size_}; }

 private:
  std::unique_ptr<uint8_t, cudaError_t (*)(void*)> start_{nullptr, cudaFreeHost};
  size_t size_;
};

// Lets every device copy from some of the host's own memory, for as long as this lasts.
class Pin {
 public:
  explicit Pin(std::span<uint8_t> memory);

 private:
  std::unique_ptr<uint8_t, cudaError_t (*)(void*)> start_{nullptr, cudaHostUnregister};
};

template <class T>
class PinnedArray {
 public:
  explicit PinnedArray(size_t count) : memory_(count * sizeof(T)) {}

  T& operator[](size_t index) const { return reinterpret_cast<T*>(memory_.span().data())[index]; }

 private:
  PinnedMemory memory_;
};

// Hands out consecutive pieces of device memory. One made without memory only adds up the sizes,
// so the code that lays something out also tells what it will need.
class Arena {
 public:
  Arena() = default;
  explicit Arena(DeviceSpan<uint8_t> memory) : memory_(memory) {}

  template <class T>
  DeviceSpan<T> take(size_t count) {
    return {reinterpret_cast<T*>(take_bytes(count * sizeof(T))), count};
  }

  size_t used() const { return used_; }
  static size_t align_down(size_t offset) { return offset / kAlignment * kAlignment; }

  static size_t measure(const auto& lay_out) {
    Arena arena;
    lay_out(arena);
    return arena.used_;
  }

 private:
  static constexpr size_t kAlignment = 256;

  uint8_t* take_bytes(size_t size);

  DeviceSpan<uint8_t> memory_;
  size_t used_ = 0;
};

// Work queued on a stream runs in order. Nothing here waits for it except `wait`.
class Stream {
 public:
  explicit Stream(Urgency urgency = Urgency::normal);

  cudaStream_t handle() const { return handle_.get(); }

  void fill(DeviceSpan<uint8_t> memory, uint8_t value) const;
  void copy(std::span<const uint8_t> from, DeviceSpan<uint8_t> to) const;
  void copy(DeviceSpan<uint8_t> from, std::span<uint8_t> to) const;
  void wait() const;

 private:
  std::unique_ptr<CUstream_st, cudaError_t (*)(cudaStream_t)> handle_{nullptr, cudaStreamDestroy};
};

class Event {
 public:
  Event();

  void record(const Stream& stream) const;
  void hold_up(const Stream& stream) const;  // Its later work waits for what was recorded.
  void wait() const;                         // Sleeps; it does not spin.
  Clock::duration since(const Event& earlier) const;

 private:
  std::unique_ptr<CUevent_st, cudaError_t (*)(cudaEvent_t)> handle_{nullptr, cudaEventDestroy};
};

// A stream, and a second that can work beside it. While one lane's kernel waits for memory or has
// too few blocks left to fill the card, the other's goes on multiplying.
class Lanes {
 public:
  explicit Lanes(Urgency urgency) : streams_{Stream(urgency), Stream(urgency)} {}

  const Stream& main() const { return streams_[0]; }
  const Stream& operator[](size_t lane) const { return streams_[lane]; }

  // What is queued in between follows all earlier work on the main lane, and precedes all later.
  void fork() const;
  void join() const;

 private:
  std::array<Stream, 2> streams_;
  Event meeting_;
};

}  // namespace grotto::cuda
