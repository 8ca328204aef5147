#include "fetch/shared_folder.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <tuple>

namespace grotto::fetch {
namespace {

constexpr mode_t kOthersMayWrite = S_IWGRP | S_IWOTH;

// `mode` gains those of the `inherited` bits that the folder around `path` has. Some file systems
// have no owners or modes, and the files are usable there all the same, so a refusal is no failure.
void fit_into_folder(const Descriptor& file, const std::filesystem::path& path, mode_t mode,
                     mode_t inherited) {
  struct stat own{};
  struct stat folder{};
  if (fstat(file.number(), &own) != 0 || own.st_uid != geteuid() ||
      stat(std::filesystem::absolute(path).parent_path().c_str(), &folder) != 0)
    return;
  // Any user may give a file to a group of theirs, but only root may give it to another user.
  std::ignore = fchown(file.number(), geteuid() == 0 ? folder.st_uid : own.st_uid, folder.st_gid);
  std::ignore = fchmod(file.number(), mode | (folder.st_mode & inherited));
}

}  // namespace

std::error_code create_shared_folder(const std::filesystem::path& folder) {
  const mode_t inherited = S_ISGID | (geteuid() == 0 ? S_ISVTX | kOthersMayWrite : 0);
  std::filesystem::path path;
  for (const std::filesystem::path& part : std::filesystem::absolute(folder)) {
    path /= part;
    std::error_code failure;
    if (std::filesystem::create_directory(path, failure)) {
      const Descriptor made(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
      fit_into_folder(made, path, 0755, inherited);
    }
    if (failure) return failure;
  }
  return {};
}

Descriptor open_shared_file(const std::filesystem::path& path, Writers writers) {
  constexpr int kFlags = O_RDWR | O_APPEND | O_NOFOLLOW | O_CLOEXEC;
  // In a folder that is open to everyone, Linux refuses O_CREAT on another user's file, even to
  // root.
  int number = open(path.c_str(), kFlags);
  if (number < 0 && errno == ENOENT) number = open(path.c_str(), kFlags | O_CREAT, 0644);
  Descriptor file(number);
  if (number >= 0)
    fit_into_folder(file, path, 0644, writers == Writers::as_the_folder ? kOthersMayWrite : 0);
  return file;
}

}  // namespace grotto::fetch
