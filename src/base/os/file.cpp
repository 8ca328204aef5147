#include "base/os/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/crypto.h"
#include "base/error.h"

namespace grotto {
namespace {

namespace fs = std::filesystem;

Error os_error(Cause cause, std::string_view action, int number = errno) {
  return {cause, "cannot {}: {}", action, std::system_category().message(number)};
}

Descriptor open_to_read(const fs::path& path) {
  Descriptor descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (descriptor.number() >= 0) return descriptor;
  const bool is_shortage = errno == EMFILE || errno == ENFILE || errno == ENOMEM;
  throw os_error(is_shortage ? Cause::overloaded : Cause::bad_input, "open it");
}

FileStamp stamp_of(const struct stat& status) {
  return {status.st_dev, status.st_ino, static_cast<uint64_t>(status.st_size),
          status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec};
}

FileStamp stamp_of(const Descriptor& descriptor) {
  struct stat status{};
  if (fstat(descriptor.number(), &status) != 0) throw os_error(Cause::host, "read its size");
  return stamp_of(status);
}

fs::path draft_path_for(const fs::path& path) {
  std::array<uint8_t, 6> tag{};
  fill_with_secret_randomness(tag);
  return path.parent_path() / fmt::format(".grotto-{}.part", to_hex(tag));
}

Descriptor create_draft(const fs::path& draft_path) {
  constexpr mode_t kMode = 0666;
  int number = open(draft_path.parent_path().c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, kMode);
  if (number < 0 && errno == EOPNOTSUPP) {  // NFS, where many operators keep their parameters.
    number = open(draft_path.c_str(), O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, kMode);
  }
  if (number < 0) throw os_error(Cause::host, "create it");
  return Descriptor(number);
}

Error already_exists() { return bad_input("already exists, and is never overwritten"); }

}  // namespace

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

InputFile::InputFile(const fs::path& path)
    : descriptor_(open_to_read(path)), stamp_(stamp_of(descriptor_)) {}

bool InputFile::differs_from(const fs::path& path) const {
  struct stat status{};
  return stat(path.c_str(), &status) != 0 || stamp_of(status) != stamp_;
}

void InputFile::read(uint64_t offset, std::span<uint8_t> into) const {
  while (!into.empty()) {
    const ssize_t count =
        pread(descriptor_.number(), into.data(), into.size(), static_cast<off_t>(offset));
    if (count < 0) throw os_error(Cause::host, "read it");
    if (count == 0) throw bad_input("truncated: it ends before byte {}", offset + into.size());
    offset += count;
    into = into.subspan(count);
  }
}

Bytes InputFile::read(uint64_t offset, size_t count) const {
  Bytes bytes(count);
  read(offset, bytes);
  return bytes;
}

void InputFile::prefetch(uint64_t offset, size_t count) const {
  posix_fadvise(descriptor_.number(), static_cast<off_t>(offset), static_cast<off_t>(count),
                POSIX_FADV_WILLNEED);
}

OutputFile::OutputFile(const fs::path& path, uint64_t size, IfPresent if_present)
    : path_(fs::absolute(path)),
      draft_path_(draft_path_for(path_)),
      if_present_(if_present),
      descriptor_(create_draft(draft_path_)) {
  try {
    if (if_present == IfPresent::refuse && fs::exists(fs::symlink_status(path_))) {
      throw already_exists();
    }
    if (fs::exists(path_) && !fs::is_regular_file(path_)) throw bad_input("not a regular file");
    const int failure = posix_fallocate(descriptor_.number(), 0, static_cast<off_t>(size));
    if (failure != 0) throw os_error(Cause::host, "reserve " + format_size(size), failure);
    pages_ = Pages::of_file(descriptor_.number(), size);
  } catch (...) {
    unlink(draft_path_.c_str());
    throw;
  }
}

OutputFile::~OutputFile() { unlink(draft_path_.c_str()); }

void OutputFile::publish() {
  pages_ = {};
  if (fsync(descriptor_.number()) != 0) throw os_error(Cause::host, "write it");
  const std::string handle = fmt::format("/proc/self/fd/{}", descriptor_.number());
  if (!fs::exists(draft_path_) &&
      linkat(AT_FDCWD, handle.c_str(), AT_FDCWD, draft_path_.c_str(), AT_SYMLINK_FOLLOW) != 0) {
    throw os_error(Cause::host, "name it");
  }
  const auto give_name = if_present_ == IfPresent::replace ? rename : link;
  if (give_name(draft_path_.c_str(), path_.c_str()) != 0) {
    throw errno == EEXIST ? already_exists() : os_error(Cause::host, "name it");
  }
}

Bytes read_file(const fs::path& path, uint64_t limit) {
  const Descriptor descriptor = open_to_read(path);
  const uint64_t stated_size = stamp_of(descriptor).size;  // Zero for a pipe.
  Bytes contents;
  contents.reserve(stated_size <= limit ? stated_size : 0);
  Bytes piece(kMiB);
  while (std::max(stated_size, contents.size()) <= limit) {
    const ssize_t count = read(descriptor.number(), piece.data(), piece.size());
    if (count < 0) throw os_error(Cause::bad_input, "read it");
    if (count == 0) return contents;
    append(contents, ByteView(piece).first(count));
  }
  throw bad_input("larger than the limit of {}", format_size(limit));
}

void write_file(const fs::path& path, ByteView contents) {
  OutputFile file(path, contents.size(), OutputFile::IfPresent::replace);
  std::ranges::copy(contents, file.bytes().begin());
  file.publish();
}

std::string_view without_bom(std::string_view text) {
  constexpr std::string_view kBom = "\xEF\xBB\xBF";
  return text.starts_with(kBom) ? text.substr(kBom.size()) : text;
}

}  // namespace grotto
