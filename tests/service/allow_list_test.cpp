#include "service/net/allow_list.h"

#include "support/helpers.h"
#include "support/seeded.h"

namespace grotto::test {
namespace {

AllowList list_of(std::string_view network) {
  AllowList list;
  list.add(network);
  return list;
}

std::string dotted(uint32_t address) {
  return fmt::format("{}.{}.{}.{}", address >> 24, address >> 16 & 255, address >> 8 & 255,
                     address & 255);
}

TEST(AllowList, OnlyTheBitsOfThePrefixCount) {
  Seeded random;
  for (unsigned prefix = 0; prefix <= 32; ++prefix) {
    const auto inside = static_cast<uint32_t>(random.integer());
    const auto mask = static_cast<uint32_t>(~uint64_t{0} << (32 - prefix));
    const AllowList list = list_of(fmt::format("{}/{}", dotted(inside & mask), prefix));
    for (unsigned bit = 0; bit < 32; ++bit) {
      const std::string peer = dotted(inside ^ 0x8000'0000U >> bit);
      EXPECT_EQ(list.admits(peer), bit >= prefix) << peer << " against /" << prefix;
      EXPECT_EQ(list.admits("::ffff:" + peer), bit >= prefix) << peer << " against /" << prefix;
    }
  }
}

TEST(AllowList, KeepsIpv6Apart) {
  EXPECT_TRUE(list_of("fc00::/7").admits("fd12::1"));
  EXPECT_FALSE(list_of("fc00::/7").admits("fe00::1"));
  EXPECT_TRUE(list_of("fe80::1").admits("fe80::1%eth0"));
  EXPECT_FALSE(list_of("0.0.0.0/0").admits("::1"));
  EXPECT_FALSE(list_of("10.0.0.1").admits("::10.0.0.1"));
}

TEST(AllowList, AdmitsNoPeerThatItCannotRead) {
  EXPECT_FALSE(list_of("::/0").admits(""));
  EXPECT_TRUE(AllowList().admits(""));
}

TEST(AllowList, RefusesWhatIsNotANetwork) {
  for (const char* text : {"", "curio", "10", "10.0.0", "10.0.0.256", "10.0.0.0/", "10.0.0.0/33",
                           "10.0.0.0/-1", "10.0.0.0/8 ", "::/129", "[::1]", "10.0.0.1:9820"}) {
    EXPECT_THAT(error_of([&] { list_of(text); }), HasSubstr("is not an IP address")) << text;
  }
  EXPECT_THAT(error_of([] { list_of("10.0.0.5/24"); }), HasSubstr("bits set after its first 24"));
}

}  // namespace
}  // namespace grotto::test
