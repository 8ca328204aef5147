#pragma once

#include "backend/cuda/point_decoder.h"
#include "backend/cuda/transfer.h"
#include "backend/plan/memory_plan.h"

namespace grotto::cuda {

// A key's bases, wherever they are: on the card, in the host's copy, or only in its files.
struct BaseStore {
  const ProvingKey& key;
  HostCopy& copy;
  const MemoryPlan& plan;
  const KeyMemory& memory;

  DeviceSpan<uint8_t> resident(const KeySection& section) const {
    return memory.resident_bases.at(static_cast<size_t>(section.sum));
  }
};

// Brings bases to the card for one load or one sum. While the kernels queued on the main stream
// work on one chunk, the next crosses the bus. The work must be over before this is destroyed.
class BaseFeed {
 public:
  BaseFeed(const BaseStore& store, Transfer& transfer, const Stream& main);

  // Queues what fills `to` with the section's decoded bases from byte `offset` on.
  void fetch(const KeySection& section, uint64_t offset, DeviceSpan<uint8_t> to,
             const std::function<void(size_t sent)>& after_each_piece);

  // Says that the work queued on the main stream from now on leaves the buffers alone.
  void take_buffers(DeviceSpan<uint8_t> workspace);

  // Calls `use` to queue the kernels that read the chunk's bases.
  void with_bases(const SectionPlan& section, const Chunk& chunk, const Checkpoint& checkpoint,
                  const std::function<void(DeviceSpan<uint8_t>)>& use);

  const PointDecoder& decoder() const { return decoder_; }

 private:
  const BaseStore& store_;
  Transfer& transfer_;
  const Stream& main_;
  PointDecoder decoder_;
  DeviceSpan<uint8_t> buffers_;
  std::array<Event, MemoryPlan::kBuffers> is_free_;
  Event arrived_;
  size_t chunks_streamed_ = 0;
  std::vector<HostCopy::Piece> in_flight_;  // Kept alive, since the copy may shrink at any time.
};

}  // namespace grotto::cuda
