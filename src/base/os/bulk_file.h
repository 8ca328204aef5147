#pragma once

#include "base/os/file.h"

namespace grotto {

// A file of many gigabytes that is read through and through. Reading it puts nothing in the page
// cache, which other programs need, but what is there already is taken from there.
class BulkFile : public InputFile {
 public:
  // The most that one request to the disk asks for. Callers keep several under way.
  static constexpr size_t kPieceSize = kMiB;

  explicit BulkFile(const std::filesystem::path& path);

  // Reads on the calling thread.
  void read_piece(uint64_t offset, std::span<uint8_t> into) const;

  // Reads a range of any size, on several threads.
  void read_pieces(uint64_t offset, std::span<uint8_t> into) const;

  // The disk's rate in bytes a second, found by reading from the end of the file for a moment.
  double measure_reading() const;

 private:
  // Some file systems, such as those in memory, cannot tell which pages are cached.
  enum class Cached : uint8_t { all, not_all, unknown };

  Cached read_cached(uint64_t offset, std::span<uint8_t> into) const;
  bool read_directly(uint64_t offset, std::span<uint8_t> into) const;

  Descriptor direct_;  // Not open if the file system has no direct reads.
};

}  // namespace grotto
