#include "base/bitmap.h"
#include "base/json/json_outline.h"
#include "base/os/machine_limits.h"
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
  for (const std::string_view bad :
       {"Zm9", "Zm9v!!!!", "==", "Zm==Zm9v", "Zm9v=QI=", "Zm=v", "Z==="})
    EXPECT_EQ(error_of([&] { from_base64(bad); }), "not valid base64");
}

TEST(Bytes, LongBase64IsDecodedAndCheckedThroughout) {
  Seeded random;
  Bytes bytes;
  while (bytes.size() < 2 * kMiB) append(bytes, little_endian(random.integer()));
  const std::string text = to_base64(bytes);
  EXPECT_TRUE(as_text(from_base64(" " + text + "\r\n")) == as_text(bytes));
  // Around the place where one thread's share ends and the next begins.
  for (const size_t place : {kMiB - 4, kMiB, kMiB + 4}) {
    EXPECT_EQ(error_of([&] { from_base64(std::string(text).replace(place, 4, "    ")); }),
              "not valid base64");
  }
}

JsonOutline outline_of(std::string_view text) { return JsonOutline(JsonSlice(text)); }
JsonObject object_of(std::string_view text) { return JsonObject(JsonSlice(text)); }

std::string repeated(std::string_view part, size_t count) {
  std::string text;
  while (count-- > 0) text += part;
  return text;
}

TEST(JsonOutline, IsNotMisledByWhatStringsHold) {
  // At each alignment, since the scan takes many bytes at a time.
  for (size_t indent = 0; indent < 16; ++indent) {
    const std::string text = std::string(indent, ' ') + R"({"a": "[{\"", "inner": {"bulk": "no"},
        "list": [ {"x": "}\\", "y": [{"z": 1}]}, [{"x": ",{"}], 7 ], "bulk" : "yes", "bulk": "late"})";
    const JsonOutline outline = outline_of(text);
    const std::vector<Json> list = outline.root()["list"].items(3);
    EXPECT_EQ(outline.root()["a"].text(), "[{\"");
    EXPECT_EQ(outline.root()["inner"]["bulk"].text(), "no");
    EXPECT_EQ(object_of(text)["bulk"].source(), R"("yes")");
    EXPECT_EQ(object_of(text)["list"].size(), 3);
    EXPECT_EQ(outline.open(list[0]).root()["x"].text(), "}\\");
    EXPECT_EQ(outline.open(list[0]).root()["y"].items(1)[0]["z"].integer(), 1);
    EXPECT_EQ(outline.open(list[1].items(1)[0]).root()["x"].text(), ",{");
    EXPECT_EQ(error_of([&] { outline.open(list[0]).root()["w"]; }), R"(list has no key "w")");
    EXPECT_EQ(error_of([&] { outline.open(list[2]); }), "list is not an object");
  }
}

TEST(JsonSlice, UnescapesBase64AtEveryOffsetAndRefusesAnotherType) {
  // Long enough to be unescaped in several runs, whose ends fall at every place in an escape.
  for (size_t groups = 0; groups < 11; ++groups) {
    const std::string head = repeated("AAAA", groups);
    const std::string text = '"' + head + repeated(R"(a\/\u002Bbc\/de)", 5000) + '"';
    EXPECT_TRUE(as_text(JsonSlice(text).base64()) ==
                as_text(from_base64(head + repeated("a/+bc/de", 5000))));
  }
  EXPECT_EQ(error_of([] { JsonSlice(R"([1,"a"])", "bulk").base64(); }), "bulk is not a string");
  EXPECT_THAT(error_of([] { JsonSlice(R"("AA\u00")").base64(); }), HasSubstr("malformed JSON"));
}

TEST(JsonSlice, LenientBase64TakesWhatProtobufDoes) {
  for (const char* text : {R"("+/8=")", R"("-_8=")", R"("+/8")", R"("+/\r\n8\u003d")"})
    EXPECT_EQ(as_text(JsonSlice(text).lenient_base64()), "\xFB\xFF");
  EXPECT_EQ(as_text(JsonSlice(R"("Zg")").lenient_base64()), "f");
  EXPECT_EQ(error_of([] { JsonSlice(R"("Zm9vZ")").lenient_base64(); }), "not valid base64");
  EXPECT_EQ(error_of([] { JsonSlice(R"("-_8=")").base64(); }), "not valid base64");
}

TEST(JsonSlice, ReadsBytesAcrossRunsAndChecksTheCommasBetweenThem) {
  EXPECT_TRUE(JsonSlice("[" + repeated("97, 98,", 30'000) + "99]").bytes() ==
              repeated("ab", 30'000) + "c");
  EXPECT_EQ(JsonSlice("[ ]").bytes(), "");
  const std::string space(40'000, ' ');
  for (const std::string& text : {"[1" + space + ",]", "[" + space + ",1]", "[1" + space + "2]"})
    EXPECT_THAT(error_of([&] { JsonSlice(text).bytes(); }), HasSubstr("malformed JSON"));
}

TEST(JsonObject, TakesTheFirstOfEqualKeysHoweverItIsSpelt) {
  const JsonObject object = object_of(R"({"bul\u006b":1, "\n" : [2], "bulk":3})");
  EXPECT_EQ(object["bulk"].source(), "1");
  EXPECT_EQ(object.count({"bulk"}), 2);
  EXPECT_EQ(object.without({"bulk"}), R"({"\n":[2]})");
}

TEST(JsonObject, RefusesBadPunctuationAndTooManyKeys) {
  for (const char* text : {R"({"a":1,})", R"({"a" 1})", R"({"a":1 "b":2})", R"({"a":})", "{1:2}",
                           R"({"a":1}})", R"({"a":1])", "{,}"})
    EXPECT_THAT(error_of([&] { object_of(text); }), HasSubstr("malformed JSON")) << text;
  const std::string keys = R"({"":0)" + repeated(R"(,"":0)", JsonObject::kMostKeys - 1);
  EXPECT_EQ(object_of(keys + "}").count({""}), JsonObject::kMostKeys);
  EXPECT_THAT(error_of([&] { object_of(keys + R"(,"":0})"); }), HasSubstr("more than 1024 keys"));
}

TEST(JsonDocument, LimitsItsLengthApartFromWhiteSpace) {
  const std::string items = repeated("0,\r\n\t ", JsonDocument::kLongest / 2 - 2);
  EXPECT_EQ(JsonDocument("[" + items + "10]").root().size(), JsonDocument::kLongest / 2 - 1);
  EXPECT_THAT(error_of([&] { JsonDocument("[" + items + "100]"); }),
              HasSubstr("more than 512 KiB"));
}

TEST(JsonOutline, RefusesDeepNestingInsideAndOutsideAPiece) {
  const auto nested = [](size_t depth) {
    return std::string(depth, '[') + "0" + std::string(depth, ']');
  };
  const auto open_piece = [&](size_t depth) {
    const std::string text = R"([{"x":)" + nested(depth - 1) + "}]";
    const JsonOutline outline = outline_of(text);
    outline.open(outline.root().items(1)[0]);
  };
  EXPECT_EQ(outline_of(nested(1023)).root().size(), 1);
  EXPECT_THAT(error_of([&] { outline_of(nested(1024)); }), HasSubstr("too deep"));
  EXPECT_NO_THROW(open_piece(1023));
  EXPECT_THAT(error_of([&] { open_piece(1024); }), HasSubstr("too deep"));
}

TEST(JsonOutline, RefusesEveryTruncationAndAMalformedPiece) {
  const std::string_view text = R"({"bulk":"abc","list":[{"x":"\"}"},{"y":{"z":[1,,2]}}]})";
  for (size_t size = 0; size < text.size(); ++size) {
    EXPECT_THAT(error_of([&] { outline_of(text.substr(0, size)); }), HasSubstr("malformed JSON"));
    EXPECT_THAT(error_of([&] { object_of(text.substr(0, size)); }), HasSubstr("malformed JSON"));
  }
  const JsonOutline outline = outline_of(text);
  EXPECT_THAT(error_of([&] { outline.open(outline.root()["list"].items(2)[1]); }),
              HasSubstr("malformed JSON"));
}

TEST(JsonOutline, RefusesTooManyPieces) {
  const auto pieces = [](size_t count) { return "[{}" + repeated(",{}", count - 1) + "]"; };
  EXPECT_EQ(outline_of(pieces(40'000)).root().size(), 40'000);
  EXPECT_THAT(error_of([&] { outline_of(pieces(65'537)); }), HasSubstr("more than 512 KiB"));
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
    i % 2 == 0 ? bitmap.merge(offset, bits) : bitmap.merge_alone(offset, bits);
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

TEST(Parallel, MapKeepsTheOrderOfResultsAndFailures) {
  EXPECT_THAT(parallel_map(4, [](size_t i) { return i * i; }), testing::ElementsAre(0, 1, 4, 9));
  const auto fail_from_499 = [](size_t i) { return i < 499 ? i : throw bad_input("{}", i); };
  EXPECT_EQ(error_of([&] { parallel_map(1000, fail_from_499); }), "499");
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
  root.write("sys/fs/cgroup/system.slice/grotto.service/memory.high", "400000\n");
  EXPECT_EQ(memory_limit(root.path()), 400'000);

  // Under v1, in a container whose own group is mounted at the top.
  root.write("proc/self/cgroup", "5:cpu,cpuacct:/docker/abc\n4:memory:/docker/abc\n");
  root.write("sys/fs/cgroup/memory/memory.limit_in_bytes", "300000\n");
  EXPECT_EQ(memory_limit(root.path()), 300'000);
}

TEST(CpuQuota, IsTheLowestOfTheControlGroupsRoundedUp) {
  const TempDir root;
  root.write("proc/self/cgroup", "0::/pods/grotto\n");
  root.write("sys/fs/cgroup/pods/grotto/cpu.max", "max 100000\n");
  EXPECT_EQ(cores_in_quota(root.path()), SIZE_MAX);
  root.write("sys/fs/cgroup/pods/cpu.max", "250000 100000\n");
  EXPECT_EQ(cores_in_quota(root.path()), 3);

  root.write("proc/self/cgroup", "6:cpuset:/pods\n5:cpu,cpuacct:/docker/abc\n");
  root.write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  root.write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(cores_in_quota(root.path()), SIZE_MAX);
  root.write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "50000\n");
  EXPECT_EQ(cores_in_quota(root.path()), 1);
}

TEST(CpuQuota, AThreadLimitHoldsForParallelLoops) {
  const ThreadLimit limit(1);
  EXPECT_EQ(thread_count(), 1);
  const auto thread_of = [](size_t /*i*/) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    return std::this_thread::get_id();
  };
  EXPECT_THAT(parallel_map(50, thread_of), testing::Each(std::this_thread::get_id()));
}

}  // namespace
}  // namespace grotto::test
