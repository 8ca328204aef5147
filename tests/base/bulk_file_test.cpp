#include "base/os/bulk_file.h"

#include <fcntl.h>
#include <sys/mman.h>

#include "support/helpers.h"
#include "support/seeded.h"

namespace grotto::test {
namespace {

class Bulk : public testing::Test {
 protected:
  static Bytes random_bytes() {
    Seeded random;
    Bytes bytes(5 * kMiB + 1234);
    for (size_t i = 0; i < bytes.size(); i += 7) bytes[i] = random.integer();
    return bytes;
  }

  void drop_from_cache() const { posix_fadvise(descriptor.number(), 0, 0, POSIX_FADV_DONTNEED); }

  double cached_share() const {
    const Pages pages = Pages::of_file(descriptor.number(), contents.size());
    Bytes flags(divide_up(contents.size(), 4096));
    EXPECT_EQ(mincore(pages.bytes().data(), contents.size(), flags.data()), 0);
    return static_cast<double>(std::ranges::count(flags, 1)) / static_cast<double>(flags.size());
  }

  TempDir dir;
  Bytes contents = random_bytes();
  std::filesystem::path path = dir.write("key", as_text(contents));
  Descriptor descriptor{open(path.c_str(), O_RDWR)};
  BulkFile file{path};
};

TEST_F(Bulk, GivesAnyRangeWhetherItIsInTheCacheOrNotOrInPart) {
  Seeded random;
  for (int i = 0; i < 60; ++i) {
    if (i % 3 != 0) drop_from_cache();
    const size_t offset = random.integer() % contents.size();
    Bytes found(i % 5 == 0 ? contents.size() - offset
                           : random.integer() % (contents.size() - offset) >> i % 20);
    if (i % 3 != 1) file.read(offset + found.size() / 4, found.size() / 2);
    file.read_pieces(offset, found);
    ASSERT_TRUE(std::ranges::equal(found, ByteView(contents).subspan(offset, found.size()))) << i;
  }
}

TEST_F(Bulk, LeavesThePageCacheAsItWas) {
  Bytes found(contents.size());
  file.read_pieces(0, found);
  EXPECT_EQ(cached_share(), 1);
  drop_from_cache();
  if (cached_share() > 0) GTEST_SKIP() << "the temporary folder is in memory";
  for (int i = 0; i < 3; ++i) file.read_pieces(0, found);
  EXPECT_LT(cached_share(), 0.25);
}

TEST_F(Bulk, AFileThatHasShrunkIsAnError) {
  std::filesystem::resize_file(path, kMiB + 5);
  drop_from_cache();
  Bytes found(kMiB);
  EXPECT_THAT(error_of([&] { file.read_pieces(1000, found); }), HasSubstr("truncated"));
}

}  // namespace
}  // namespace grotto::test
