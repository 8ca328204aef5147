#include "backend/cuda/host_copy.h"

namespace grotto::cuda {

HostCopy::HostCopy(const KeyFile& file, const MemoryPlan& plan, const Decode& decode,
                   const std::function<void(size_t)>& after_each_piece) {
  for (const SectionPlan& section : plan.sections) {
    const uint64_t size = point_size(section.section);
    Pages pages = Pages::zeroed(section.copied.count * size);
    const auto for_each_chunk = [&](const auto& body) {
      for (const Chunk& chunk : section.chunks) {
        if (chunk.bases.count == 0 || !section.copied.contains(chunk.bases)) continue;
        body(chunk.bases.first,
             pages.bytes().subspan((chunk.bases.first - section.copied.first) * size,
                                   chunk.bases.count * size));
      }
    };

    // Reading comes first so that all the threads share the page faults, which pinning would take
    // alone.
    for_each_chunk([&](uint32_t first, std::span<uint8_t> points) {
      file.read_encoded(section.section, first * size, points);
      after_each_piece(points.size());
    });
    Pin pin(pages.bytes());
    for_each_chunk(
        [&](uint32_t first, std::span<uint8_t> points) { decode(section.section, first, points); });
    parts_.emplace(section.section, Part{section.copied, std::move(pages), std::move(pin)});
  }
}

ByteView HostCopy::find(Section section, IndexRange bases) const {
  const Part& part = parts_.at(section);
  if (!part.bases.contains(bases)) return {};
  const uint64_t size = point_size(section);
  return part.pages.bytes().subspan((bases.first - part.bases.first) * size, bases.count * size);
}

uint64_t HostCopy::size_in_bytes() const {
  uint64_t size = 0;
  for (const auto& [section, part] : parts_) size += part.pages.bytes().size();
  return size;
}

std::shared_ptr<const HostCopy> HostCopies::find_or_make(
    const KeyFile& file, const std::function<std::shared_ptr<const HostCopy>()>& make,
    const Checkpoint& while_another_makes_one) {
  while (!mutex_.try_lock_for(std::chrono::milliseconds(100))) while_another_makes_one();
  const std::scoped_lock lock(std::adopt_lock, mutex_);
  std::weak_ptr<const HostCopy>& entry = by_key_[file.verifying_key().encode()];
  std::shared_ptr<const HostCopy> copy = entry.lock();
  if (!copy) entry = copy = make();
  return copy;
}

}  // namespace grotto::cuda
