#include "base/os/file_access.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"

namespace grotto {
namespace {

namespace fs = std::filesystem;

// `path` itself, or else the deepest folder above it that can be seen.
fs::path deepest_visible(fs::path path, struct stat& status) {
  while (stat(path.c_str(), &status) != 0 && path.has_relative_path()) path = path.parent_path();
  return path;
}

Error permission_denied(const fs::path& path) {
  std::error_code not_a_link;
  const fs::path target = fs::absolute(path).parent_path() / fs::read_symlink(path, not_a_link);
  struct stat status{};
  const fs::path barrier = deepest_visible(not_a_link ? fs::absolute(path) : target, status);
  return bad_input(
             "{}: Permission denied: it has mode {:o} and belongs to user {}, and Grotto runs as "
             "user {}",
             barrier.string(), status.st_mode & 0777, status.st_uid, geteuid())
      .with_fix(fmt::format("let that user read it, such as with `chmod a+rX {}`",
                            quote_whole(barrier.string())));
}

}  // namespace

bool is_file_present(const fs::path& path) {
  struct stat status{};
  const bool is_readable =
      stat(path.c_str(), &status) == 0 && faccessat(AT_FDCWD, path.c_str(), R_OK, AT_EACCESS) == 0;
  const int failure = is_readable ? 0 : errno;
  if (failure == 0) {
    if (S_ISREG(status.st_mode)) return true;
    throw bad_input("{}: it is {}", path.string(),
                    S_ISDIR(status.st_mode) ? "a folder, not a file" : "not a regular file")
        .with_fix("move it out of the way");
  }
  if (failure == EACCES) throw permission_denied(path);
  if (failure == ENOTDIR) {
    throw bad_input("{}: it is a file, not a folder",
                    deepest_visible(fs::absolute(path), status).string())
        .with_fix("name the folder that holds it");
  }
  if (failure != ENOENT && failure != ELOOP)
    throw Error(Cause::host, "{}: {}", path.string(), std::system_category().message(failure));

  for (fs::path part = fs::absolute(path); stat(part.c_str(), &status) != 0;
       part = part.parent_path()) {
    std::error_code not_a_link;
    const fs::path target = fs::read_symlink(part, not_a_link);
    if (not_a_link) continue;
    throw bad_input("{}: it is a link to {}, which leads to nothing", part.string(),
                    target.string())
        .with_fix("mount the disk that the link leads to, or remove the link");
  }
  return false;
}

}  // namespace grotto
