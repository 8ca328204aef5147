// Errors thrown here give the cause alone; callers name the file with in_context.
#pragma once

#include <filesystem>
#include <utility>

#include "base/bytes.h"
#include "base/os/pages.h"

namespace grotto {

class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&&) = delete;
  ~Descriptor();

  int number() const { return number_; }
  int release() { return std::exchange(number_, -1); }  // For a new owner, who will close it.

 private:
  int number_;
};

// Tells one file, and one state of its contents, from another.
struct FileStamp {
  uint64_t device;
  uint64_t inode;
  uint64_t size;
  int64_t modified_nanoseconds;

  bool operator==(const FileStamp&) const = default;
};

// Read with pread and never mapped, so a file that shrinks gives an error instead of SIGBUS.
class InputFile {
 public:
  explicit InputFile(const std::filesystem::path& path);

  uint64_t size() const { return stamp_.size; }

  // Whether `path` now names anything but this file as it was when it was opened.
  bool differs_from(const std::filesystem::path& path) const;

  void read(uint64_t offset, std::span<uint8_t> into) const;
  Bytes read(uint64_t offset, size_t count) const;

  // Asks the kernel to start reading a range, and does not wait for it.
  void prefetch(uint64_t offset, size_t count) const;

 protected:
  int descriptor() const { return descriptor_.number(); }

 private:
  Descriptor descriptor_;
  FileStamp stamp_;
};

// A file that appears under its name only when complete. Until then it has no name at all where
// the file system allows that, so not even a crash leaves part of one behind.
class OutputFile {
 public:
  enum class IfPresent : uint8_t { replace, refuse };

  // Reserves the space, so a full disk is reported before any work is done.
  OutputFile(const std::filesystem::path& path, uint64_t size, IfPresent if_present);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  std::span<uint8_t> bytes() { return pages_.bytes(); }
  void publish();

 private:
  std::filesystem::path path_;
  std::filesystem::path draft_path_;
  IfPresent if_present_;
  Descriptor descriptor_;
  Pages pages_;
};

// Reads a whole file or pipe, refusing one longer than `limit`.
Bytes read_file(const std::filesystem::path& path, uint64_t limit);
void write_file(const std::filesystem::path& path, ByteView contents);

// `text` without the byte-order mark that some editors put first.
std::string_view without_bom(std::string_view text);

}  // namespace grotto
