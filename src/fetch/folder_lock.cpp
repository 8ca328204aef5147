#include "fetch/folder_lock.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "fetch/shared_folder.h"

namespace grotto::fetch {

FolderLock::FolderLock(const std::filesystem::path& folder, const std::function<void()>& on_wait)
    : path_(folder / "fetch.lock") {
  const auto failure = [&](const std::error_code& code) {
    return Error(Cause::host, "{}: cannot download into it: {}", folder.string(), code.message())
        .with_fix("run the command as the folder's owner, or name another with --params-dir");
  };
  const auto last_failure = [&] { return failure({errno, std::system_category()}); };

  if (const std::error_code code = create_shared_folder(folder)) throw failure(code);
  // A lock on a file that its last holder has removed would keep nobody out.
  for (struct stat status{}; status.st_nlink == 0;) {
    const int number = file_.emplace(open_shared_file(path_, Writers::as_the_folder)).number();
    if (number < 0) throw last_failure();
    struct flock whole_file{.l_type = F_WRLCK};
    if (fcntl(number, F_OFD_SETLK, &whole_file) != 0) {
      on_wait();
      if (fcntl(number, F_OFD_SETLKW, &whole_file) != 0) throw last_failure();
    }
    if (fstat(number, &status) != 0) throw last_failure();
  }
}

FolderLock::~FolderLock() { unlink(path_.c_str()); }

}  // namespace grotto::fetch
