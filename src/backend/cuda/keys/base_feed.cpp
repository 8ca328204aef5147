#include "backend/cuda/keys/base_feed.h"

namespace grotto::cuda {

BaseFeed::BaseFeed(const BaseStore& store, Transfer& transfer, const Stream& main,
                   const PointDecoder& decoder)
    : store_(store), transfer_(transfer), main_(main), decoder_(decoder) {
  decoder_.reset(main);
}

void BaseFeed::fetch(const KeySection& section, uint64_t offset, DeviceSpan<uint8_t> to,
                     const std::function<void(size_t)>& after_each_piece) {
  const Stream& bus = transfer_.stream();
  for (const HostCopy::Piece& piece : store_.copy.find(section.sum, offset, to.size)) {
    const DeviceSpan<uint8_t> place = to.subspan(piece.offset - offset, piece.size);
    const ByteView copied(piece.bytes.get(), piece.bytes ? piece.size : 0);
    if (piece.is_pinned) {
      buffers_[turn_].in_flight.push_back(piece);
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

void BaseFeed::take_buffers(DeviceSpan<uint8_t> both) {
  const size_t size = both.size / buffers_.size();
  for (size_t i = 0; i < buffers_.size(); ++i) {
    buffers_[i].memory = both.subspan(i * size, size);
    buffers_[i].is_free.record(main_);
  }
}

void BaseFeed::with_bases(const SectionPlan& section, IndexRange bases,
                          std::span<const IndexRange> needed, const Checkpoint& checkpoint,
                          const std::function<void(DeviceSpan<uint8_t>)>& use) {
  const uint64_t point = section.point_size();
  if (bases.end() <= section.resident_count)
    return use(store_.resident(section).subspan(bases.first * point, bases.count * point));

  // The host waits for a free buffer, rather than the device, so that little work is ever queued
  // and a PoSt that stops this sum has the card soon.
  turn_ = (turn_ + 1) % buffers_.size();
  Buffer& buffer = buffers_[turn_];
  buffer.is_free.wait();
  buffer.in_flight.clear();
  checkpoint();

  for (const IndexRange run : needed) {
    fetch(section, run.first * point,
          buffer.memory.subspan((run.first - bases.first) * point, run.count * point),
          [&](size_t /*sent*/) { checkpoint(); });
  }
  use(buffer.memory.subspan(0, bases.count * point));
  buffer.is_free.record(main_);
}

}  // namespace grotto::cuda
