#include "derivation/scratch.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/error.h"

namespace grotto::derivation {
namespace {

namespace fs = std::filesystem;

constexpr mode_t kScratchMode = 0666;
constexpr const char* kLockName = "grotto-derive.lock";
constexpr const char* kDraftName = "draft";
constexpr const char* kTemporaryName = "temporary";

Error cannot(std::string_view action, const fs::path& path, int number = errno) {
  return {Cause::host, "{}: cannot {}: {}", path.string(), action,
          std::system_category().message(number)};
}

Descriptor create_and_lock(const fs::path& folder) {
  std::error_code failure;
  if (fs::is_symlink(folder, failure)) {
    throw bad_input("{}: it is a link, and deriving works only in a folder of its own",
                    folder.string())
        .with_fix("remove the link, and name the place for the work with --scratch-dir");
  }
  fs::create_directories(folder, failure);
  if (failure) {
    throw Error(Cause::host, "{}: cannot create it: {}; --scratch-dir names another folder",
                folder.string(), failure.message());
  }
  const fs::path path = folder / kLockName;
  Descriptor lock(open(path.c_str(), O_CREAT | O_RDWR | O_NOFOLLOW | O_CLOEXEC, kScratchMode));
  if (lock.number() < 0) throw cannot("open it", path);
  if (flock(lock.number(), LOCK_EX | LOCK_NB) == 0) return lock;
  if (errno != EWOULDBLOCK) throw cannot("lock it", path);
  throw Error(Cause::overloaded, "{}: another process is deriving this key", folder.string());
}

}  // namespace

ScratchFile::ScratchFile(fs::path path, int flags)
    : path_(std::move(path)),
      descriptor_(std::make_shared<Descriptor>(
          ::open(path_.c_str(), flags | O_NOFOLLOW | O_CLOEXEC, kScratchMode))) {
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

ScratchFolder::ScratchFolder(fs::path path, std::set<std::string> names, std::string tag)
    : path_(std::move(path)),
      names_(std::move(names)),
      tag_(std::move(tag)),
      lock_(create_and_lock(path_)) {
  names_.insert({kDraftName, kTemporaryName});
}

ScratchFolder::~ScratchFolder() {
  unlink(path_of(kDraftName).c_str());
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
  const fs::path draft = path_of(kDraftName);
  const ScratchFile file = ScratchFile::create(draft, size);
  fill(file);
  file.flush();
  if (rename(draft.c_str(), path_of(name).c_str()) != 0) throw cannot("name it", path_of(name));
}

ScratchFile ScratchFolder::temporary(uint64_t size) const {
  const fs::path path = path_of(kTemporaryName);
  ScratchFile file = ScratchFile::create(path, size);
  unlink(path.c_str());
  return file;
}

void ScratchFolder::move_out(std::string_view name, const fs::path& destination) const {
  const fs::path source = path_of(name);
  if (!fs::exists(fs::symlink_status(destination))) {
    if (rename(source.c_str(), destination.c_str()) == 0) return;
    if (errno != EXDEV) throw cannot("name it", destination);
  }
  in_context(destination.string(), [&] {
    OutputFile copy(destination, fs::file_size(source), OutputFile::IfPresent::refuse);
    ScratchFile::open(source).read(0, copy.bytes());
    copy.publish();
  });
  unlink(source.c_str());
}

bool ScratchFolder::is_own(const fs::directory_entry& entry) const {
  const std::string ending = entry.path().extension();
  return fs::is_regular_file(entry.symlink_status()) && names_.contains(entry.path().stem()) &&
         ending.size() == 1 + tag_.size() &&
         ending.find_first_not_of("0123456789abcdef", 1) == std::string::npos;
}

void ScratchFolder::keep_only(const std::set<std::string>& names) const {
  std::set<fs::path> kept;
  for (const std::string& name : names) kept.insert(path_of(name));
  for (const auto& entry : std::vector<fs::directory_entry>(fs::directory_iterator(path_), {})) {
    if (is_own(entry) && !kept.contains(entry.path()) && unlink(entry.path().c_str()) != 0)
      throw cannot("remove it", entry.path());
  }
}

}  // namespace grotto::derivation
