#pragma once

#include "backend/cuda/keys/point_decoder.h"
#include "backend/cuda/runtime/transfer.h"
#include "backend/plan/memory_plan.h"

namespace grotto::cuda {

// A key's bases, wherever they are: on the card, in the host's copy, or only in its files.
struct BaseStore {
  const ProvingKey& key;
  HostCopy& copy;
  const MemoryPlan& plan;
  const KeyMemory& memory;

  DeviceSpan<uint8_t> resident(const KeySection& section) const {
    return memory.resident_bases.at(section.index());
  }
};

// Brings bases to the card for a load, a sum or a carousel. While the kernels queued on the main
// stream work on one chunk, the next crosses the bus. The work must be over before this is
// destroyed.
class BaseFeed {
 public:
  // Resets the decoder.
  BaseFeed(const BaseStore& store, Transfer& transfer, const Stream& main,
           const PointDecoder& decoder);

  // Queues what fills `to` with the section's decoded bases from byte `offset` on.
  void fetch(const KeySection& section, uint64_t offset, DeviceSpan<uint8_t> to,
             const std::function<void(size_t sent)>& after_each_piece);

  // Says that the work queued on the main stream from now on leaves the two buffers alone.
  void take_buffers(DeviceSpan<uint8_t> both);

  // Calls `use` to queue the kernels that read some bases of one chunk. They may read only the
  // `needed` ones, since no others are moved.
  void with_bases(const SectionPlan& section, IndexRange bases, std::span<const IndexRange> needed,
                  const Checkpoint& checkpoint,
                  const std::function<void(DeviceSpan<uint8_t>)>& use);

 private:
  struct Buffer {
    DeviceSpan<uint8_t> memory;
    Event is_free;
    std::vector<HostCopy::Piece> in_flight;  // Kept alive, since the copy may shrink at any time.
  };

  const BaseStore& store_;
  Transfer& transfer_;
  const Stream& main_;
  const PointDecoder& decoder_;
  std::array<Buffer, MemoryPlan::kBuffers> buffers_;
  size_t turn_ = 0;
  Event arrived_;
};

}  // namespace grotto::cuda
