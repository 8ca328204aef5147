#include "base/bitmap.h"
#include "base/machine_memory.h"
#include "base/parallel.h"
#include "support/helpers.h"
#include "support/seeded.h"

namespace grotto::test {
namespace {

size_t file_count(const TempDir& dir) {
  return std::distance(std::filesystem::directory_iterator(dir.path()), {});
}

TEST(Bytes, Base64RoundTripsAtEveryPadding) {
  EXPECT_EQ(to_base64(as_bytes("fooba")), "Zm9vYmE=");
  for (const std::string_view text : {"", "f", "fo", "foo", "foob"}) {
    EXPECT_EQ(as_text(from_base64(to_base64(as_bytes(text)))), text);
  }
  for (const std::string_view bad : {"Zm9", "Zm9v!!!!", "=="})
    EXPECT_EQ(error_of([&] { from_base64(bad); }), "not valid base64");
}

TEST(Bytes, HexIsCheckedAndReaderStopsAtTheEnd) {
  EXPECT_EQ(to_hex(from_hex("00fFa1")), "00ffa1");
  EXPECT_THAT(error_of([] { from_hex("abc"); }), HasSubstr("not hexadecimal"));
  ByteReader reader(as_bytes("abc"));
  EXPECT_EQ(as_text(reader.take(2)), "ab");
  EXPECT_THAT(error_of([&] { reader.take(2); }), HasSubstr("truncated"));
}

TEST(Quote, KeepsTextOnOneShortLine) {
  EXPECT_EQ(quote("a\nb\x1b"), R"("a\nb\x1b")");
  EXPECT_LT(quote(std::string(10'000, 'x')).size(), 200);
}

TEST(Bitmap, MergeAndRankAgreeWithAPlainVector) {
  Seeded random;
  Bitmap bitmap(1000);
  std::vector<bool> plain(1000);
  for (int i = 0; i < 40; ++i) {
    const size_t offset = random.integer() % (1000 - 64);
    const uint64_t bits = random.integer() >> random.integer() % 64;
    bitmap.merge(offset, bits);
    for (size_t bit = 0; bit < 64; ++bit)
      plain[offset + bit] = plain[offset + bit] || (bits >> bit & 1) != 0;
  }
  const IndexSet set(bitmap);
  uint32_t rank = 0;
  for (size_t i = 0; i < plain.size(); ++i) {
    ASSERT_EQ(set.contains(i), plain[i]);
    ASSERT_EQ(set.rank(i), rank);
    rank += static_cast<uint32_t>(plain[i]);
  }
  EXPECT_EQ(set.count(), rank);
}

TEST(OutputFile, LeavesNothingUnlessPublished) {
  const TempDir dir;
  {
    const OutputFile abandoned(dir.path() / "out", 100, OutputFile::IfPresent::refuse);
  }
  EXPECT_EQ(file_count(dir), 0);
}

TEST(OutputFile, NeverOverwritesWhenToldNotTo) {
  const TempDir dir;
  OutputFile late(dir.path() / "out", 3, OutputFile::IfPresent::refuse);
  const auto path = dir.write("out", "first");
  EXPECT_THAT(error_of([&] { late.publish(); }), HasSubstr("already exists"));
  EXPECT_THAT(error_of([&] { const OutputFile again(path, 3, OutputFile::IfPresent::refuse); }),
              HasSubstr("already exists"));
  EXPECT_EQ(as_text(read_file(path, 100)), "first");
}

TEST(InputFile, ReportsAFileThatShrinksOrIsTooLarge) {
  const TempDir dir;
  const auto path = dir.write("in", "0123456789");
  EXPECT_THAT(error_of([&] { read_file(path, 9); }), HasSubstr("larger than the limit"));
  const InputFile file(path);
  std::filesystem::resize_file(path, 5);
  EXPECT_THAT(error_of([&] { file.read(0, 10); }), HasSubstr("truncated"));
}

TEST(Parallel, PassesOnAnError) {
  const auto fail_once = [](size_t i) {
    if (i == 57) throw bad_input("fifty-seven");
  };
  EXPECT_EQ(error_of([&] { parallel_for(100, fail_once); }), "fifty-seven");
}

TEST(MemoryLimit, IsTheLowestOfTheMachineAndItsControlGroups) {
  const TempDir root;
  root.write("proc/meminfo", "MemTotal:       1000 kB\nMemFree: 1 kB\n");
  EXPECT_EQ(memory_limit(root.path()), 1'024'000);

  root.write("proc/self/cgroup", "0::/system.slice/grotto.service\n");
  root.write("sys/fs/cgroup/system.slice/grotto.service/memory.max", "max\n");
  EXPECT_EQ(memory_limit(root.path()), 1'024'000);
  root.write("sys/fs/cgroup/system.slice/memory.max", "500000\n");
  EXPECT_EQ(memory_limit(root.path()), 500'000);

  // Under v1, in a container whose own group is mounted at the top.
  root.write("proc/self/cgroup", "5:cpu,cpuacct:/docker/abc\n4:memory:/docker/abc\n");
  root.write("sys/fs/cgroup/memory/memory.limit_in_bytes", "300000\n");
  EXPECT_EQ(memory_limit(root.path()), 300'000);
}

}  // namespace
}  // namespace grotto::test
