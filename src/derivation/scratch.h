#pragma once

#include <filesystem>
#include <memory>
#include <set>

#include "base/os/file.h"
#include "derivation/source.h"

namespace grotto::derivation {

// An array on disk, with its items as they are in memory. Copies refer to the same open file, which
// threads may read and write at once. Its errors name it.
class ScratchFile {
 public:
  static ScratchFile open(const std::filesystem::path& path);
  static ScratchFile create(const std::filesystem::path& path, uint64_t size);

  template <class T>
  void read(size_t first, std::span<T> into) const {
    read_bytes(first * sizeof(T), {reinterpret_cast<uint8_t*>(into.data()), into.size_bytes()});
  }

  template <class T>
  void write(size_t first, std::span<T> from) const {
    write_bytes(first * sizeof(T),
                {reinterpret_cast<const uint8_t*>(from.data()), from.size_bytes()});
  }

  template <class T>
  Source<T> source() const {
    return [file = *this](size_t first, std::span<T> into) { file.read(first, into); };
  }

  void flush() const;

 private:
  ScratchFile(std::filesystem::path path, int flags);

  void read_bytes(uint64_t offset, std::span<uint8_t> into) const;
  void write_bytes(uint64_t offset, ByteView from) const;

  std::filesystem::path path_;
  std::shared_ptr<Descriptor> descriptor_;
};

// A folder of finished results, which outlives a process that is killed. A result has its name only
// once all of it is on disk. Only files that a ScratchFolder has made are ever written or removed.
class ScratchFolder {
 public:
  // Throws if another process is using the folder, or if it is a link. `names` are those of all
  // possible results. Results made under another `tag`, which is in hex, are not seen.
  ScratchFolder(std::filesystem::path path, std::set<std::string> names, std::string tag);
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();  // Removes the folder if nothing is left in it.

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path path_of(std::string_view name) const;
  bool has(std::string_view name, uint64_t size) const;

  template <class T>
  Source<T> source(std::string_view name) const {
    return ScratchFile::open(path_of(name)).source<T>();
  }

  // `fill` writes the result.
  void make(std::string_view name, uint64_t size,
            const std::function<void(const ScratchFile&)>& fill) const;

  // A file with no name, which is gone when it is closed.
  ScratchFile temporary(uint64_t size) const;

  // Gives a result a name outside the folder, which may be on another disk and must be free.
  void move_out(std::string_view name, const std::filesystem::path& destination) const;

  // Removes all other results, those of other tags too.
  void keep_only(const std::set<std::string>& names) const;

 private:
  bool is_own(const std::filesystem::directory_entry& entry) const;

  std::filesystem::path path_;
  std::set<std::string> names_;
  std::string tag_;
  Descriptor lock_;
};

}  // namespace grotto::derivation
