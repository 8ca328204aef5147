#include "derivation/scratch.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/error.h"

namespace grotto::derivation {
namespace {

namespace fs = std::filesystem;

constexpr mode_t kScratchMode = 0666;
constexpr const char* kLockName = "lock";
constexpr const char* kDraftName = "draft";

Error cannot(std::string_view action, const fs::path& path, int number = errno) {
  return {Cause::host, "{}: cannot {}: {}", path.string(), action,
          std::system_category().message(number)};
}

Descriptor create_and_lock(const fs::path& folder) {
  std::error_code failure;
  fs::create_directories(folder, failure);
  if (failure) {
    throw Error(Cause::host, "{}: cannot create it: {}; --derived-dir names another folder",
                folder.string(), failure.message());
  }
  const fs::path path = folder / kLockName;
  Descriptor lock(open(path.c_str(), O_CREAT | O_RDWR | O_CLOEXEC, kScratchMode));
  if (lock.number() < 0) throw cannot("open it", path);
  if (flock(lock.number(), LOCK_EX | LOCK_NB) == 0) return lock;
  if (errno != EWOULDBLOCK) throw cannot("lock it", path);
  throw Error(Cause::overloaded, "{}: another process is deriving this key", folder.string());
}

}  // namespace

ScratchFile::ScratchFile(fs::path path, int flags)
    : path_(std::move(path)),
      descriptor_(
          std::make_shared<Descriptor>(::open(path_.c_str(), flags | O_CLOEXEC, kScratchMode))) {
  if (descriptor_->number() < 0) throw cannot("open it", path_);
}

ScratchFile ScratchFile::open(const fs::path& path) { return {path, O_RDONLY}; }

ScratchFile ScratchFile::create(const fs::path& path, uint64_t size) {
  ScratchFile file(path, O_CREAT | O_TRUNC | O_RDWR);
  if (ftruncate(file.descriptor_->number(), static_cast<off_t>(size)) != 0)
    throw cannot("set its size", path);
  return file;
}

void ScratchFile::read_bytes(uint64_t offset, std::span<uint8_t> into) const {
  while (!into.empty()) {
    const ssize_t count =
        pread(descriptor_->number(), into.data(), into.size(), static_cast<off_t>(offset));
    if (count <= 0) throw cannot("read it", path_, count < 0 ? errno : ENODATA);
    offset += count;
    into = into.subspan(count);
  }
}

void ScratchFile::write_bytes(uint64_t offset, ByteView from) const {
  while (!from.empty()) {
    const ssize_t count =
        pwrite(descriptor_->number(), from.data(), from.size(), static_cast<off_t>(offset));
    if (count < 0) throw cannot("write it", path_);
    offset += count;
    from = from.subspan(count);
  }
}

void ScratchFile::flush() const {
  if (fsync(descriptor_->number()) != 0) throw cannot("write it", path_);
}

ScratchFolder::ScratchFolder(fs::path path, std::string tag)
    : path_(std::move(path)), tag_(std::move(tag)), lock_(create_and_lock(path_)) {}

ScratchFolder::~ScratchFolder() {
  unlink((path_ / kDraftName).c_str());
  unlink((path_ / kLockName).c_str());
  rmdir(path_.c_str());
}

fs::path ScratchFolder::path_of(std::string_view name) const {
  return path_ / fmt::format("{}.{}", name, tag_);
}

bool ScratchFolder::has(std::string_view name, uint64_t size) const {
  std::error_code failure;
  return fs::file_size(path_of(name), failure) == size && !failure;
}

void ScratchFolder::make(std::string_view name, uint64_t size,
                         const std::function<void(const ScratchFile&)>& fill) const {
  const fs::path draft = path_ / kDraftName;
  const ScratchFile file = ScratchFile::create(draft, size);
  fill(file);
  file.flush();
  if (rename(draft.c_str(), path_of(name).c_str()) != 0) throw cannot("name it", path_of(name));
}

ScratchFile ScratchFolder::temporary(uint64_t size) const {
  const fs::path path = path_ / "temporary";
  ScratchFile file = ScratchFile::create(path, size);
  unlink(path.c_str());
  return file;
}

void ScratchFolder::keep_only(const std::set<std::string>& names) const {
  std::set<fs::path> kept{path_ / kLockName};
  for (const std::string& name : names) kept.insert(path_of(name));
  for (const fs::path& path : std::vector<fs::path>(fs::directory_iterator(path_), {})) {
    // NFS keeps a hidden name for a removed file that is still open, and refuses to remove that.
    if (!kept.contains(path) && unlink(path.c_str()) != 0 && errno != EBUSY)
      throw cannot("remove it", path);
  }
}

}  // namespace grotto::derivation
