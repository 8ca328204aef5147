// Owning handles over the CUDA runtime.
#pragma once

#include <cuda_runtime.h>

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "backend/plan/arena.h"
#include "backend/plan/tuning.h"
#include "base/bytes.h"
#include "base/time.h"
#include "groth16/urgency.h"

namespace grotto::cuda {

// Throws an Error unless `status` is success. Its cause is `device`, or `device_full` if GPU memory
// ran out.
void check(cudaError_t status, std::string_view action);

int current_device();
void select_device(unsigned ordinal);      // For the calling thread.
size_t shared_bytes_per_multiprocessor();  // Of the current device.

// These open no context on the device.
cudaDeviceProp properties_of_device(int ordinal);
Card card_of_device(int ordinal);
Tuning tuning_of_device(int ordinal);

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

// Host memory that every device can copy to and from while it computes. If the system refuses to
// pin it, copies still work, but they are slower and make the host wait.
class PinnedMemory {
 public:
  explicit PinnedMemory(size_t size) : PinnedMemory(Pages::zeroed(size)) {}
  explicit PinnedMemory(Pages pages);

  std::span<uint8_t> span() const { return pages_.bytes(); }
  const std::optional<std::string>& refusal() const { return refusal_; }

 private:
  struct Unpin {
    int ordinal;
    void operator()(uint8_t* start) const;
  };

  Pages pages_;
  std::unique_ptr<uint8_t, Unpin> pin_;
  std::optional<std::string> refusal_;
};

template <class T>
class PinnedArray {
 public:
  explicit PinnedArray(size_t count) : memory_(count * sizeof(T)) {}

  T& operator[](size_t index) const { return reinterpret_cast<T*>(memory_.span().data())[index]; }

 private:
  PinnedMemory memory_;
};

// Work queued on a stream runs in order. Nothing here waits for it except `wait`.
class Stream {
 public:
  explicit Stream(Urgency urgency = Urgency::normal);

  cudaStream_t handle() const { return handle_.get(); }

  void fill(DeviceSpan<uint8_t> memory, uint8_t value) const;
  void copy(std::span<const uint8_t> from, DeviceSpan<uint8_t> to) const;
  void copy(DeviceSpan<uint8_t> from, std::span<uint8_t> to) const;
  // Cuts `from` into so many rows, and fills `to` with the start of each.
  void copy_row_starts(DeviceSpan<uint8_t> from, size_t rows, std::span<uint8_t> to) const;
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
  bool has_happened() const;
  Clock::duration since(const Event& earlier) const;

 private:
  std::unique_ptr<CUevent_st, cudaError_t (*)(cudaEvent_t)> handle_{nullptr, cudaEventDestroy};
};

// Waits for work that was queued before a failure, so that its memory can be freed or used again.
// It throws nothing, since the first failure is the one to report.
void finish_quietly(std::initializer_list<const Stream*> streams);

// A stream, and a second that can work beside it. While one's kernel waits for memory or has
// too few blocks left to fill the card, the other's goes on multiplying.
class StreamPair {
 public:
  explicit StreamPair(Urgency urgency) : streams_{Stream(urgency), Stream(urgency)} {}

  const Stream& main() const { return streams_[0]; }
  const Stream& operator[](size_t index) const { return streams_[index]; }

  // What is queued in between follows all earlier work on the main stream, and precedes all later.
  void fork() const;
  void join() const;

 private:
  std::array<Stream, 2> streams_;
  Event meeting_;
};

}  // namespace grotto::cuda
