#include "backend/cuda/runtime/runtime.h"

#include "base/error.h"

namespace grotto::cuda {

void check(cudaError_t status, std::string_view action) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Clears the error, which the next launch would report again.
  throw Error(status == cudaErrorMemoryAllocation ? Cause::device_full : Cause::device,
              "CUDA cannot {}: {}", action, cudaGetErrorString(status));
}

void select_device(unsigned ordinal) {
  check(cudaSetDevice(static_cast<int>(ordinal)), fmt::format("use GPU {}", ordinal));
}

int current_device() {
  int ordinal = 0;
  check(cudaGetDevice(&ordinal), "tell which GPU is in use");
  return ordinal;
}

cudaDeviceProp properties_of_device(int ordinal) {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, ordinal), fmt::format("describe GPU {}", ordinal));
  return properties;
}

Card card_of_device(int ordinal) {
  const cudaDeviceProp card = properties_of_device(ordinal);
  int kilohertz = 0;
  check(cudaDeviceGetAttribute(&kilohertz, cudaDevAttrClockRate, ordinal), "tell the GPU's clock");
  return {.architecture = static_cast<unsigned>(10 * card.major + card.minor),
          .multiprocessors = static_cast<unsigned>(card.multiProcessorCount),
          .megahertz = static_cast<unsigned>(kilohertz / 1000),
          .registers_per_multiprocessor = static_cast<uint32_t>(card.regsPerMultiprocessor)};
}

size_t shared_bytes_per_multiprocessor() {
  int size = 0;
  check(
      cudaDeviceGetAttribute(&size, cudaDevAttrMaxSharedMemoryPerMultiprocessor, current_device()),
      "tell the size of its shared memory");
  return size;
}

Tuning tuning_of_device(int ordinal) { return Tuning::of(card_of_device(ordinal)); }

DeviceMemory::DeviceMemory(size_t size) : size_(size) {
  void* start = nullptr;
  check(cudaMalloc(&start, size), "allocate " + format_size(size) + " of GPU memory");
  start_.reset(static_cast<uint8_t*>(start));
}

PinnedMemory::PinnedMemory(Pages pages) : pages_(std::move(pages)) {
  const std::span<uint8_t> memory = span();
  const cudaError_t status =
      cudaHostRegister(memory.data(), memory.size(), cudaHostRegisterPortable);
  if (status == cudaSuccess) {
    pin_ = {memory.data(), Unpin{current_device()}};
    return;
  }
  cudaGetLastError();
  refusal_ = fmt::format(
      "CUDA cannot pin host memory ({}), so its bases reach the GPU more slowly; check the limit "
      "on locked memory",
      cudaGetErrorString(status));
}

// Any thread may free the memory, and one that had chosen no device would open a context on GPU 0.
void PinnedMemory::Unpin::operator()(uint8_t* start) const {
  cudaSetDevice(ordinal);
  cudaHostUnregister(start);
}

Stream::Stream(Urgency urgency) {
  // Lower numbers go first. The running kernel gives way as each of its blocks ends.
  cudaStream_t handle = nullptr;
  check(cudaStreamCreateWithPriority(&handle, cudaStreamNonBlocking, -static_cast<int>(urgency)),
        "create a stream");
  handle_.reset(handle);
}

void Stream::fill(DeviceSpan<uint8_t> memory, uint8_t value) const {
  if (memory.size == 0) return;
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

void Stream::copy_row_starts(DeviceSpan<uint8_t> from, size_t rows, std::span<uint8_t> to) const {
  if (rows == 0) return;
  const size_t width = to.size() / rows;
  check(cudaMemcpy2DAsync(to.data(), width, from.data, from.size / rows, width, rows,
                          cudaMemcpyDeviceToHost, handle()),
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

bool Event::has_happened() const {
  const cudaError_t status = cudaEventQuery(handle_.get());
  if (status != cudaErrorNotReady) check(status, "finish its work");
  cudaGetLastError();  // Or the next launch could report that the event was not ready.
  return status == cudaSuccess;
}

Clock::duration Event::since(const Event& earlier) const {
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, earlier.handle_.get(), handle_.get()), "time its work");
  return from_seconds(milliseconds / 1000.0);
}

void finish_quietly(std::initializer_list<const Stream*> streams) {
  for (const Stream* stream : streams) cudaStreamSynchronize(stream->handle());
}

void StreamPair::fork() const {
  meeting_.record(streams_[0]);
  meeting_.hold_up(streams_[1]);
}

void StreamPair::join() const {
  meeting_.record(streams_[1]);
  meeting_.hold_up(streams_[0]);
}

}  // namespace grotto::cuda
