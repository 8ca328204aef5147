#include "backend/cuda/keys/copy_filler.h"

#include "base/parallel.h"

namespace grotto::cuda {
namespace {

// The copy grows and shrinks by pieces of this size. It is a whole number of points in either
// group.
constexpr uint64_t kPieceSize = 192 * kMiB;

std::vector<HostCopy::Piece> cut_into_pieces(const BaseStore& store, CopyExtent extent,
                                             uint64_t most_bytes) {
  std::vector<HostCopy::Piece> pieces;
  for (const HostCopy::Piece& gap : gaps_in_copy(store, extent)) {
    const uint64_t point_size =
        store.plan.sections.at(static_cast<size_t>(gap.section)).point_size();
    const uint64_t size = std::min(gap.size, most_bytes / point_size * point_size);
    for (uint64_t start = 0; start < size; start += kPieceSize)
      pieces.push_back({gap.section, gap.offset + start, std::min(kPieceSize, size - start)});
    most_bytes -= size;
  }
  return pieces;
}

void decode_through_staging(const BaseStore& store, const Stream& stream, const KeySection& section,
                            uint64_t offset, std::span<uint8_t> points) {
  const KeyTables& tables = store.memory.tables;
  const PointDecoder decoder(store.key, tables.bad_staged_points);
  decoder.reset(stream);
  for (const IndexRange range : ranges_of(points.size(), tables.staging.size)) {
    const auto on_host = points.subspan(range.first, range.count);
    const auto on_device = tables.staging.subspan(0, range.count);
    stream.copy(on_host, on_device);
    decoder.decode(stream, section, offset + range.first, on_device);
    stream.copy(on_device, on_host);
  }
  decoder.wait_and_check(stream);
}

// The pages are written before they are pinned, so that all the threads share the page faults,
// which pinning would take alone.
std::shared_ptr<PinnedMemory> make_piece(const BaseStore& store, const Stream& stream,
                                         const HostCopy::Piece& piece) {
  const SectionPlan& section = store.plan.sections.at(static_cast<size_t>(piece.section));
  const bool is_resident = piece.offset < section.resident_bytes();
  Pages pages = Pages::zeroed(piece.size);
  const std::span<uint8_t> points = pages.bytes();
  if (is_resident) {
    parallel_ranges(points.size(), 2 * kMiB, [&](size_t begin, size_t end) {
      for (size_t i = begin; i < end; i += 4 * kKiB) points[i] = 0;
    });
  } else {
    store.key.read_encoded(section, piece.offset, points);
  }

  auto memory = std::make_shared<PinnedMemory>(std::move(pages));
  if (is_resident) {
    stream.copy(store.resident(section).subspan(piece.offset, piece.size), points);
    stream.wait();
  } else {
    decode_through_staging(store, stream, section, piece.offset, points);
  }
  return memory;
}

}  // namespace

std::vector<HostCopy::Piece> gaps_in_copy(const BaseStore& store, CopyExtent extent) {
  std::vector<HostCopy::Piece> gaps;
  const auto add_gaps = [&](const KeySection& section, uint64_t offset, uint64_t size) {
    std::ranges::copy_if(store.copy.find(section.sum, offset, size), std::back_inserter(gaps),
                         [](const HostCopy::Piece& piece) { return !piece.bytes; });
  };
  for (const SectionPlan& section : store.plan.sections) {
    extent == CopyExtent::streamed
        ? add_gaps(section, section.resident_bytes(), section.streamed_bytes())
        : add_gaps(section, 0, section.resident_bytes());
  }
  return gaps;
}

std::optional<std::string> fill_copy(const BaseStore& store, CopyExtent extent, uint64_t most_bytes,
                                     const Progress& progress) {
  const Stream stream;
  std::optional<std::string> warning;
  uint64_t done = 0;
  for (HostCopy::Piece& piece : cut_into_pieces(store, extent, most_bytes)) {
    std::shared_ptr<PinnedMemory> memory;
    try {
      memory = make_piece(store, stream, piece);
    } catch (const Error& error) {
      if (error.cause() != Cause::host) throw;
      return fmt::format("{}, so the rest is read from its file", error.what());
    }
    if (memory->refusal()) warning = memory->refusal();
    piece.bytes = {memory, memory->span().data()};
    piece.is_pinned = !memory->refusal();
    store.copy.add(piece);
    progress(done += piece.size, most_bytes);
  }
  return warning;
}

}  // namespace grotto::cuda
