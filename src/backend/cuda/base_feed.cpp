#include "backend/cuda/base_feed.h"

namespace grotto::cuda {

BaseFeed::BaseFeed(const BaseStore& store, Transfer& transfer, const Stream& main)
    : store_(store),
      transfer_(transfer),
      main_(main),
      decoder_(store.key, store.memory.tables.bad_points) {
  decoder_.reset(main);
}

void BaseFeed::fetch(const KeySection& section, uint64_t offset, DeviceSpan<uint8_t> to,
                     const std::function<void(size_t)>& after_each_piece) {
  const Stream& bus = transfer_.stream();
  for (const HostCopy::Piece& piece : store_.copy.find(section.sum, offset, to.size)) {
    const DeviceSpan<uint8_t> place = to.subspan(piece.offset - offset, piece.size);
    const ByteView copied(piece.bytes.get(), piece.bytes ? piece.size : 0);
    if (piece.is_pinned) {
      in_flight_.push_back(piece);
      transfer_.send_pinned(bus, copied, place);
      after_each_piece(piece.size);
    } else if (piece.bytes) {
      transfer_.send(bus, copied, place);
      after_each_piece(piece.size);
    } else {
      transfer_.send(bus, place, [&](size_t start, std::span<uint8_t> bytes) {
        store_.key.read_encoded(section, piece.offset + start, bytes);
        after_each_piece(bytes.size());
      });
    }
    arrived_.record(bus);
    arrived_.hold_up(main_);
    if (!piece.bytes) decoder_.decode(main_, section, piece.offset, place);
  }
}

void BaseFeed::take_buffers(DeviceSpan<uint8_t> workspace) {
  const MemoryPlan& plan = store_.plan;
  buffers_ = workspace.subspan(plan.buffers_offset(), MemoryPlan::kBuffers * plan.buffer_size);
  for (const Event& event : is_free_) event.record(main_);
}

void BaseFeed::with_bases(const SectionPlan& section, const Chunk& chunk,
                          const Checkpoint& checkpoint,
                          const std::function<void(DeviceSpan<uint8_t>)>& use) {
  const uint64_t offset = chunk.bases.first * section.point_size();
  const uint64_t size = chunk.bases.count * section.point_size();
  if (chunk.bases.end() <= section.resident_count)
    return use(store_.resident(section).subspan(offset, size));

  // The host waits for a free buffer, rather than the device, so that little work is ever queued
  // and a PoSt that stops this sum has the card soon.
  const size_t turn = chunks_streamed_++ % MemoryPlan::kBuffers;
  is_free_[turn].wait();
  checkpoint();

  const auto buffer = buffers_.subspan(turn * store_.plan.buffer_size, size);
  fetch(section, offset, buffer, [&](size_t /*sent*/) { checkpoint(); });
  use(buffer);
  is_free_[turn].record(main_);
}

}  // namespace grotto::cuda
