#include "backend/cuda/runtime.h"

#include <stdexcept>

#include "base/error.h"

namespace grotto::cuda {

void check(cudaError_t status, std::string_view action) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Or the next launch would report it again.
  throw Error(status == cudaErrorMemoryAllocation ? Cause::overloaded : Cause::system,
              "CUDA cannot {}: {}", action, cudaGetErrorString(status));
}

cudaDeviceProp properties_of_device(int ordinal) {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, ordinal), fmt::format("describe GPU {}", ordinal));
  return properties;
}

Tuning tuning_of_device(int ordinal) {
  const cudaDeviceProp card = properties_of_device(ordinal);
  return Tuning::of(
      {.architecture = static_cast<unsigned>(10 * card.major + card.minor),
       .multiprocessors = static_cast<unsigned>(card.multiProcessorCount),
       .registers_per_multiprocessor = static_cast<uint32_t>(card.regsPerMultiprocessor),
       .shared_bytes_per_block = card.sharedMemPerBlock,
       .shared_bytes_per_multiprocessor = card.sharedMemPerMultiprocessor});
}

DeviceMemory::DeviceMemory(size_t size) : size_(size) {
  void* start = nullptr;
  check(cudaMalloc(&start, size), "allocate " + format_size(size) + " of GPU memory");
  start_.reset(static_cast<uint8_t*>(start));
}

PinnedMemory::PinnedMemory(size_t size) : size_(size) {
  void* start = nullptr;
  check(cudaMallocHost(&start, size), "pin " + format_size(size) + " of host memory");
  start_.reset(static_cast<uint8_t*>(start));
}

Pin::Pin(std::span<uint8_t> memory) {
  if (memory.empty()) return;
  check(cudaHostRegister(memory.data(), memory.size(), cudaHostRegisterPortable),
        "pin " + format_size(memory.size()) + " of host memory");
  start_.reset(memory.data());
}

uint8_t* Arena::take_bytes(size_t size) {
  const size_t offset = align_down(used_ + kAlignment - 1);
  used_ = offset + size;
  if (memory_.data == nullptr) return nullptr;
  if (used_ > memory_.size) throw std::logic_error("more GPU memory was used than was planned");
  return memory_.data + offset;
}

Stream::Stream(Urgency urgency) {
  // Lower numbers go first. The running kernel gives way as each of its blocks ends.
  cudaStream_t handle = nullptr;
  check(cudaStreamCreateWithPriority(&handle, cudaStreamNonBlocking, -static_cast<int>(urgency)),
        "create a stream");
  handle_.reset(handle);
}

void Stream::fill(DeviceSpan<uint8_t> memory, uint8_t value) const {
  check(cudaMemsetAsync(memory.data, value, memory.size, handle()), "fill memory");
}

void Stream::copy(std::span<const uint8_t> from, DeviceSpan<uint8_t> to) const {
  check(cudaMemcpyAsync(to.data, from.data(), from.size(), cudaMemcpyHostToDevice, handle()),
        "copy to the GPU");
}

void Stream::copy(DeviceSpan<uint8_t> from, std::span<uint8_t> to) const {
  check(cudaMemcpyAsync(to.data(), from.data, from.size, cudaMemcpyDeviceToHost, handle()),
        "copy from the GPU");
}

void Stream::wait() const {
  const Event end;
  end.record(*this);
  end.wait();
}

Event::Event() {
  cudaEvent_t handle = nullptr;
  check(cudaEventCreateWithFlags(&handle, cudaEventBlockingSync), "create an event");
  handle_.reset(handle);
}

void Event::record(const Stream& stream) const {
  check(cudaEventRecord(handle_.get(), stream.handle()), "record an event");
}

void Event::hold_up(const Stream& stream) const {
  check(cudaStreamWaitEvent(stream.handle(), handle_.get()), "order its streams");
}

void Event::wait() const { check(cudaEventSynchronize(handle_.get()), "finish its work"); }

Clock::duration Event::since(const Event& earlier) const {
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, earlier.handle_.get(), handle_.get()), "time its work");
  return from_seconds(milliseconds / 1000.0);
}

void Lanes::fork() const {
  meeting_.record(streams_[0]);
  meeting_.hold_up(streams_[1]);
}

void Lanes::join() const {
  meeting_.record(streams_[1]);
  meeting_.hold_up(streams_[0]);
}

}  // namespace grotto::cuda
