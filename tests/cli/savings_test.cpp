#include "cli/savings.h"

#include "filecoin/proof_kinds.h"
#include "support/helpers.h"

namespace grotto::test {
namespace {

TEST(Savings, NameTheChangeThatRelievesWhatLimitsAProof) {
  const CircuitId id = CircuitId::parse("porep-32g");
  const Circuit circuit = compile_circuit(id);
  const auto advice = [&](KeyForm form, uint64_t card, cuda::Rates rates,
                          const EngineSettings& settings) {
    const auto shape = KeyShape::of(circuit, form);
    const auto change =
        cli::Savings(id, shape, {.card_bytes = card * kGiB, .rates = rates}, settings).greatest();
    return change ? change->text : "nothing";
  };
  using enum KeyForm;
  const EngineSettings small{.host_budget = 16 * kGiB};
  EXPECT_EQ(advice(derived, 24, {}, small), "nothing");
  EXPECT_EQ(advice(plain, 24, {}, small), "a derived key");
  EXPECT_THAT(advice(derived, 24, {.disk = 0.15e9}, small), HasSubstr("NVMe"));
  EXPECT_THAT(
      advice(derived, 24, {.bus = 6e9}, {.host_budget = 52 * kGiB, .device_budget = 10 * kGiB}),
      HasSubstr("vram_limit"));
}

}  // namespace
}  // namespace grotto::test
