#include "base/os/pages.h"

#include <sys/mman.h>

#include <system_error>

#include "base/bytes.h"
#include "base/error.h"

namespace grotto {

Pages Pages::zeroed(size_t size) {
  Pages pages(size, MAP_PRIVATE | MAP_ANONYMOUS, -1);
  madvise(pages.start_.get(), size, MADV_HUGEPAGE);  // A hint: it is fine if the kernel declines.
  return pages;
}

Pages Pages::of_file(int descriptor, size_t size) { return {size, MAP_SHARED, descriptor}; }

Pages::Pages(size_t size, int flags, int descriptor) {
  if (size == 0) return;
  void* start = mmap(nullptr, size, PROT_READ | PROT_WRITE, flags, descriptor, 0);
  if (start == MAP_FAILED) {
    const std::string reason = std::system_category().message(errno);
    throw Error(Cause::host, "cannot map {}: {}", format_size(size), reason);
  }
  start_ = {static_cast<uint8_t*>(start), Unmap{size}};
}

void Pages::Unmap::operator()(uint8_t* start) const { munmap(start, size); }

}  // namespace grotto
