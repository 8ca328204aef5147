#pragma once

#include <map>
#include <mutex>

#include "backend/cuda/bases.h"
#include "backend/plan/memory_plan.h"
#include "base/pages.h"

namespace grotto::cuda {

// Some of a key's bases, decoded and in pinned memory, from which any GPU can stream them at the
// full speed of the bus.
class HostCopy {
 public:
  // Decodes some points of a section in place. They are in pinned memory, and start at `first`.
  using Decode = std::function<void(Section, uint32_t first, std::span<uint8_t> points)>;

  HostCopy(const KeyFile& file, const MemoryPlan& plan, const Decode& decode,
           const std::function<void(size_t read)>& after_each_piece);

  // Empty unless it has them all.
  ByteView find(Section section, IndexRange bases) const;

  uint64_t size_in_bytes() const;

 private:
  struct Part {
    IndexRange bases;
    Pages pages;
    Pin pin;
  };

  std::map<Section, Part> parts_;
};

// Lets all the GPUs that stream a key share the copy that the first of them made.
class HostCopies {
 public:
  std::shared_ptr<const HostCopy> find_or_make(
      const KeyFile& file, const std::function<std::shared_ptr<const HostCopy>()>& make,
      const Checkpoint& while_another_makes_one);

 private:
  std::timed_mutex mutex_;
  std::map<Bytes, std::weak_ptr<const HostCopy>> by_key_;
};

}  // namespace grotto::cuda
