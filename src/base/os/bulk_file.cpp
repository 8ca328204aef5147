#include "base/os/bulk_file.h"

#include <fcntl.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/error.h"
#include "base/parallel.h"
#include "base/time.h"

namespace grotto {
namespace {

constexpr size_t kBlockSize = 4 * kKiB;  // Direct reads must be of whole blocks.
constexpr size_t kHugePageSize = 2 * kMiB;

// The start and the size of the blocks that hold some bytes.
std::pair<off_t, off_t> blocks_around(uint64_t offset, size_t size) {
  const size_t lead = offset % kBlockSize;
  return {offset - lead, divide_up(lead + size, kBlockSize) * kBlockSize};
}

}  // namespace

// Reopen the file through its descriptor, since the path may name another file by now.
BulkFile::BulkFile(const std::filesystem::path& path)
    : InputFile(path),
      direct_(open(fmt::format("/proc/self/fd/{}", descriptor()).c_str(),
                   O_RDONLY | O_DIRECT | O_CLOEXEC)) {
  // Without read-ahead, looking for a page in the cache brings in no other.
  if (direct_.number() >= 0) posix_fadvise(descriptor(), 0, 0, POSIX_FADV_RANDOM);
}

// Trying the cache starts to read whatever is missing into it. So one byte is tried before the
// rest, and what was tried in vain is dropped afterwards.
void BulkFile::read_piece(uint64_t offset, std::span<uint8_t> into) const {
  if (into.empty() || direct_.number() < 0) return read(offset, into);
  uint64_t tried = offset + into.size() / 2;
  size_t tried_size = 1;
  Cached cached = read_cached(tried, into.first(1));
  if (cached == Cached::unknown) return read(offset, into);
  if (cached == Cached::all)
    cached = read_cached(tried = offset, into.first(tried_size = into.size()));
  if (cached == Cached::all) return;

  // If the direct read fails, an ordinary one either succeeds or says what is wrong.
  if (!read_directly(offset, into)) read(offset, into);
  const auto [start, size] = blocks_around(tried, tried_size);
  posix_fadvise(descriptor(), start, size, POSIX_FADV_DONTNEED);
}

void BulkFile::read_pieces(uint64_t offset, std::span<uint8_t> into) const {
  parallel_ranges(into.size(), kPieceSize, [&](size_t begin, size_t end) {
    read_piece(offset + begin, into.subspan(begin, end - begin));
  });
}

double BulkFile::measure_reading() const {
  constexpr auto kLongEnough = std::chrono::milliseconds(250);
  constexpr uint64_t kMostBytes = 512 * kMiB;
  Bytes buffer(std::min(size(), 32 * kPieceSize));
  const Clock::time_point start = Clock::now();
  uint64_t done = 0;
  do {
    done += buffer.size();
    read_pieces(size() - done, buffer);
  } while (done + buffer.size() < std::min(size(), kMostBytes) &&
           Clock::now() - start < kLongEnough);
  return static_cast<double>(done) / seconds_since(start);
}

BulkFile::Cached BulkFile::read_cached(uint64_t offset, std::span<uint8_t> into) const {
  const iovec place{into.data(), into.size()};
  const ssize_t found = preadv2(descriptor(), &place, 1, static_cast<off_t>(offset), RWF_NOWAIT);
  if (found < 0 && errno != EAGAIN) return Cached::unknown;
  return found == std::ssize(into) ? Cached::all : Cached::not_all;
}

// The blocks are read into a huge page, which the disk can fill with one request. Into small pages
// it needs many, and on a virtual disk that halves the rate.
bool BulkFile::read_directly(uint64_t offset, std::span<uint8_t> into) const {
  const auto [start, size] = blocks_around(offset, into.size());
  const size_t lead = offset - start;
  const Pages pages = Pages::zeroed(size + 2 * kHugePageSize);
  void* blocks = pages.bytes().data();
  size_t room = pages.bytes().size();
  std::align(kHugePageSize, size, blocks, room);
  if (pread(direct_.number(), blocks, size, start) < static_cast<ssize_t>(lead + into.size()))
    return false;
  std::copy_n(static_cast<const uint8_t*>(blocks) + lead, into.size(), into.begin());
  return true;
}

}  // namespace grotto
