// Naming a card, and finding who else uses it.
#include "cli/doctor/card_users.h"
#include "engine/pretend_machine.h"
#include "service/config/config.h"

namespace grotto::test {
namespace {

using testing::HasSubstr;

std::vector<DeviceInfo> two_cards() {
  return {{"RTX A", 0, kGiB, 0, "0000:c1:00.0", "GPU-5fd4c6a1-0b1e-7d2c-aaaa-0123456789ab"},
          {"RTX B", 1, kGiB, 0, "0001:41:00.0", "GPU-5fd4ffff-0b1e-7d2c-aaaa-0123456789ab"}};
}

size_t card_named(std::string_view toml_value) {
  const std::string text = fmt::format("gpus.devices = [{}]", toml_value);
  return Config::read(TempDir().write("a.toml", text)).devices.cards.at(0).find_in(two_cards());
}

TEST(CardName, TakesEachWayThatToolsWriteACard) {
  for (const char* name : {"0", "'0000:c1:00.0'", "'00000000:C1:00.0'", "'c1:00.0'", "'GPU-5FD4C6'",
                           "'PCI:0000:c1:00'", "'GPU-5fd4c6a1-0b1e-7d2c-aaaa-0123456789ab'"})
    EXPECT_EQ(card_named(name), 0) << name;
  for (const char* name : {"1", "'00000001:41:00.0'", "'gpu-5fd4f'"})
    EXPECT_EQ(card_named(name), 1) << name;
}

TEST(CardName, AWrongNameIsAnErrorThatListsTheCards) {
  EXPECT_THAT(error_of([] { card_named("'41:00.0'"); }),
              HasSubstr("there is no GPU 0000:41:00.0: CUDA finds 2; GPU 0 is RTX A, PCI "
                        "0000:c1:00.0, GPU-5fd4c6a1-"));
  EXPECT_THAT(error_of([] { card_named("'GPU-5fd4'"); }), HasSubstr("more than one GPU"));
  EXPECT_THAT(error_of([] { card_named("'RTX A'"); }), HasSubstr("is not a PCI address"));
}

TEST(CardName, CardsArePickedInTheOrderNamedAndOnlyOnce) {
  PretendMachine machine;
  const auto pick = [&](const std::vector<CardName>& names) {
    return describe(pick_cards(machine.devices({10, 20, 30}, Keys::resident), names));
  };
  const std::vector<DeviceInfo> picked = pick({CardName(2), CardName(0)});
  ASSERT_EQ(picked.size(), 2);
  EXPECT_EQ(picked[0].total_bytes, 30 * kGiB);
  EXPECT_EQ(error_of([&] { pick({CardName(1), CardName(1)}); }), "it names GPU 1 twice");
}

TEST(CardUsers, AreTheOtherProgramsThatHaveItsDeviceFileOpen) {
  const TempDir root;
  root.write("proc/driver/nvidia/gpus/0000:41:00.0/information",
             "Model: \t\t NVIDIA RTX A5000\nBus Location: \t 0000:41:00.0\nDevice Minor: \t 1\n");
  const auto add_process = [&](int pid, const std::string& name, const std::string& open_file) {
    const auto folder = root.write(fmt::format("proc/{}/comm", pid), name + "\n").parent_path();
    create_directory(folder / "fd");
    std::filesystem::create_symlink(open_file, folder / "fd/7");
  };
  add_process(getpid() + 1, "curio", "/dev/nvidia1");
  add_process(getpid() + 2, "lotus-worker", "/dev/nvidia10");
  add_process(getpid() + 3, "nvidia-persiste", "/dev/nvidia1");
  add_process(getpid(), "grotto", "/dev/nvidia1");

  EXPECT_THAT(cli::other_users_of_card("0000:41:00.0", root.path()),
              testing::ElementsAre(fmt::format("\"curio\" (pid {})", getpid() + 1)));
  EXPECT_THAT(cli::other_users_of_card("0000:42:00.0", root.path()), testing::IsEmpty());
}

}  // namespace
}  // namespace grotto::test
