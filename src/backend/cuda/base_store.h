#pragma once

#include "backend/cuda/host_copy.h"
#include "backend/cuda/workspace.h"

namespace grotto::cuda {

// A key's bases, wherever its plan puts them: on the card, in the host's copy or in the file.
class BaseStore {
 public:
  BaseStore(Arena& arena, std::shared_ptr<const KeyFile> file, const MemoryPlan& plan);

  void load(Transfer& transfer, Workspace& workspace, HostCopies& copies, const Progress& progress);

  uint64_t copy_size() const { return copy_ ? copy_->size_in_bytes() : 0; }

  // Brings chunks to the card in turn, for one proof. One crosses the bus while the kernels queued
  // on the main stream work on the one before.
  class Feed {
   public:
    // The buffers are the end of `workspace`.
    Feed(const BaseStore& store, Transfer& transfer, const Stream& main,
         DeviceSpan<uint8_t> workspace, const Checkpoint& checkpoint);

    // Says that work queued from now on leaves the buffers alone, if they lie after `used` bytes.
    void offer_memory_after(size_t used);

    // Calls `use` to queue the kernels that read the chunk's bases.
    void with_bases(const SectionPlan& section, const Chunk& chunk,
                    const std::function<void(DeviceSpan<uint8_t>)>& use);

    void report(PointDecoder::Findings& findings) const { store_.decoder_.report(main_, findings); }
    uint64_t bytes_from_copy() const { return bytes_from_copy_; }

   private:
    const BaseStore& store_;
    Transfer& transfer_;
    const Stream& main_;
    const Checkpoint& checkpoint_;
    size_t buffers_start_;
    DeviceSpan<uint8_t> buffers_;
    bool has_buffers_ = false;
    std::array<Event, MemoryPlan::kBuffers> is_free_;
    Event arrived_;
    size_t chunks_streamed_ = 0;
    uint64_t bytes_from_copy_ = 0;
  };

  void check(const PointDecoder::Findings& findings) const {
    PointDecoder::check(*file_, findings);
  }

 private:
  void check_decoded(const Stream& stream) const;

  std::shared_ptr<const KeyFile> file_;
  const MemoryPlan& plan_;
  PointDecoder decoder_;
  std::map<Section, DeviceSpan<uint8_t>> resident_;
  std::shared_ptr<const HostCopy> copy_;
};

}  // namespace grotto::cuda
