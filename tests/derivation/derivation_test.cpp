#include <fstream>

#include "backend/cpu/cpu_point_batch.h"
#include "derivation/recipe.h"
#include "filecoin/reference_witness.h"
#include "support/derivation_rig.h"

namespace grotto::test {
namespace {

using derivation::Derivation;
using derivation::Resources;
using derivation::Sizes;

Resources on_cpu() { return {cpu::batch_device()}; }

size_t steps_up_to(const Circuit& circuit, std::string_view name) {
  const auto steps = derivation::recipe(circuit);
  return std::ranges::find(steps, name, &derivation::Step::name) - steps.begin() + 1;
}

std::filesystem::path result_of(const DerivationRig& rig, std::string_view step) {
  for (const auto& entry : std::filesystem::directory_iterator(rig.scratch)) {
    if (entry.path().stem() == step) return entry.path();
  }
  throw Error(Cause::host, "step {} left no file", step);
}

TEST(Derivation, EqualsItsTrapdoorTwinThoughStoppedAndResumedUnderOtherLimits) {
  const DerivationRig rig(1);
  Resources tight = on_cpu();
  const Sizes roomy = Sizes::choose(rig.circuit, tight.device, UINT64_MAX);
  tight.host_bytes = roomy.host_bytes - 1;
  ASSERT_LT(Sizes::choose(rig.circuit, tight.device, tight.host_bytes).slab_points,
            roomy.slab_points);
  Resources small_batches = on_cpu();
  small_batches.device.batches = 3;
  small_batches.device.largest_capacity = 32;

  rig.derive_only(8, tight);
  rig.derive_only(15, small_batches);
  EXPECT_EQ(rig.derive(on_cpu()), 15);
  EXPECT_TRUE(rig.equals_its_twin());
  EXPECT_FALSE(std::filesystem::exists(rig.scratch));
}

TEST(Derivation, ResumesAfterEveryStepWithinTheDiskSpaceItAskedFor) {
  DerivationRig rig(0);
  rig.reference = blank_witness(rig.circuit);
  const size_t before_test = steps_up_to(rig.circuit, "key");
  for (size_t steps = 1; steps <= before_test; ++steps) {
    rig.derive_only(steps, on_cpu());
    EXPECT_EQ(Derivation(rig.job(), on_cpu()).steps_done(), steps);
    uint64_t held = 0;
    for (const auto& entry : std::filesystem::directory_iterator(rig.scratch))
      held += entry.file_size();
    EXPECT_LE(held, derivation::peak_disk_bytes(rig.circuit));
  }
  rig.derive(on_cpu());
  EXPECT_TRUE(rig.equals_its_twin());
}

TEST(Derivation, StartsWithAPassOverPointsSoThatItsEarlyPaceIsTheDevices) {
  const Circuit circuit = toy_circuit(0);
  EXPECT_EQ(derivation::recipe(circuit).front().cost,
            circuit.domain().size() * derivation::Cost::kPointPass);
}

TEST(Derivation, StartsAgainIfItsWorkIsIncompleteOrForAnotherReference) {
  DerivationRig rig(0);
  rig.derive_only(10, on_cpu());
  std::filesystem::resize_file(result_of(rig, "k"), 48);
  EXPECT_EQ(Derivation(rig.job(), on_cpu()).steps_done(), steps_up_to(rig.circuit, "db0"));

  rig.derive_only(10, on_cpu());
  rig.reference = rig.witness(3);
  EXPECT_EQ(rig.derive(on_cpu()), 0);
  EXPECT_TRUE(rig.equals_its_twin());
}

TEST(Derivation, NeverNamesAKeyThatFailsItsTest) {
  const DerivationRig rig(0);
  const auto fault_after_damage_to = [&](std::string_view step, size_t offset, ByteView bytes) {
    rig.derive_only(steps_up_to(rig.circuit, step), on_cpu());
    std::fstream(result_of(rig, step)).seekp(static_cast<std::streamoff>(offset)) << as_text(bytes);
    std::string fault = error_of([&] { rig.derive(on_cpu()); });
    EXPECT_THAT(fault, HasSubstr("failed its test and was discarded"));
    EXPECT_TRUE(std::filesystem::is_empty(rig.destination.parent_path()));
    return fault;
  };
  const auto other_point = std::bit_cast<std::array<uint8_t, 96>>(Point<G1>::generator().affine());
  EXPECT_THAT(fault_after_damage_to("u", 0, other_point), HasSubstr("gives another point"));
  EXPECT_THAT(fault_after_damage_to("l", 96, as_bytes("rot")),
              HasSubstr("not a point on the curve"));
  EXPECT_THAT(fault_after_damage_to("key", 500, as_bytes("rot")), HasSubstr("their checksum"));
}

TEST(Derivation, RemovesNothingThatItDidNotMake) {
  DerivationRig rig(0);
  std::vector<std::filesystem::path> others;
  for (const std::string name : {"notes.txt", "lock", "draft", "temporary", "key.pem", "g/inside",
                                 "backup.0123456789abcdef"})
    others.push_back(rig.dir.write("derived/toy.derived.scratch/" + name, "not Grotto's"));
  others.push_back(rig.scratch / "u.0123456789abcdef");
  std::filesystem::create_symlink(others.front(), others.back());

  rig.derive_only(10, on_cpu());
  rig.reference = rig.witness(3);  // The results so far are now of no use, and must go.
  rig.derive(on_cpu());
  for (const auto& path : others) EXPECT_EQ(as_text(read_file(path, kKiB)), "not Grotto's") << path;
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(rig.scratch), {}), others.size());
}

TEST(Derivation, FollowsNoLinkToAnotherFolder) {
  const DerivationRig rig(0);
  const std::filesystem::path notes = rig.dir.write("other/notes.txt", "not Grotto's");
  std::filesystem::create_directory(rig.scratch.parent_path());
  std::filesystem::create_symlink(notes.parent_path(), rig.scratch);
  EXPECT_THAT(error_of([&] { rig.derive(on_cpu()); }), HasSubstr("--scratch-dir"));
  EXPECT_TRUE(std::filesystem::exists(notes));
}

TEST(Derivation, KeepsItsWorkOnAnotherDiskIfAsked) {
  DerivationRig rig(0);
  rig.scratch_parent = "/dev/shm/grotto-" + make_uuid();
  if (!std::filesystem::is_directory("/dev/shm")) GTEST_SKIP() << "there is no second disk";
  rig.derive_only(10, on_cpu());
  EXPECT_TRUE(std::filesystem::is_empty(rig.destination.parent_path()));

  Resources full_destination = on_cpu();
  full_destination.free_disk = [&](const std::filesystem::path& folder) {
    return folder == rig.destination.parent_path() ? 0 : kGiB;
  };
  EXPECT_THAT(error_of([&] { rig.derive(full_destination); }), HasSubstr("--derived-dir"));

  EXPECT_EQ(rig.derive(on_cpu()), 10);
  EXPECT_TRUE(rig.equals_its_twin());
  EXPECT_TRUE(std::filesystem::is_empty(*rig.scratch_parent));
  std::filesystem::remove_all(*rig.scratch_parent);
}

TEST(Derivation, KeepsAKeyThatArrivedWhileItWorked) {
  const DerivationRig rig(0);
  Derivation derivation(rig.job(), on_cpu());
  write_file(rig.destination, as_bytes("copied here"));
  EXPECT_THAT(
      error_of([&] { derivation.run(ignore_progress, [](const std::string& /*step*/) {}); }),
      HasSubstr("already exists"));
  EXPECT_EQ(as_text(read_file(rig.destination, kKiB)), "copied here");
}

TEST(Derivation, RefusesToStartWithoutWhatItNeeds) {
  const DerivationRig rig(0);
  const auto refusal = [&](const Resources& resources) {
    return error_of([&] { const Derivation derivation(rig.job(), resources); });
  };
  Resources resources = on_cpu();
  uint64_t free = derivation::peak_disk_bytes(rig.circuit) - 1;
  resources.free_disk = [&](const std::filesystem::path& /*folder*/) { return free; };
  EXPECT_THAT(refusal(resources), HasSubstr("of free disk space"));
  EXPECT_FALSE(std::filesystem::exists(rig.scratch));
  rig.derive_only(2, on_cpu());  // What it has already written needs no more space.
  EXPECT_EQ(refusal(resources), "(no error)");

  EXPECT_THAT(refusal({cpu::batch_device(), 1000}), HasSubstr("too little host memory"));
  EXPECT_THAT(refusal({{.largest_capacity = 2}}), HasSubstr("too little GPU memory"));
  {
    const Derivation first(rig.job(), on_cpu());
    EXPECT_THAT(refusal(on_cpu()), HasSubstr("another process is deriving this key"));
  }
  rig.derive(on_cpu());
  EXPECT_THAT(refusal(on_cpu()), HasSubstr("already exists"));
}

}  // namespace
}  // namespace grotto::test
