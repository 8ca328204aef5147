#include "gadgets/num.h"
#include "r1cs/digest.h"
#include "support/helpers.h"
#include "support/toy_circuit.h"

namespace grotto::test {
namespace {

// x → x³ five times over, with the cubing placed as a block or written out each time.
Synthesis cubes(bool as_blocks) {
  return [=](Synthesizer& cs) {
    Num x = new_public_num(cs, Fr(2));
    for (int i = 0; i < 5; ++i) {
      const auto cube = [&] { return multiply(cs, multiply(cs, x, x), x); };
      x = as_blocks ? cs.place([&] { return GadgetUse{"cube", {x.variable}}; }, cube) : cube();
    }
  };
}

TEST(Recorder, PlacedBlocksGiveTheSameMatricesAsLooseRows) {
  const Circuit placed = compile(cubes(true));
  EXPECT_EQ(placed.blocks.size(), 3);  // The input's row, the cube, and the input rows.
  EXPECT_EQ(matrix_digest(placed), matrix_digest(compile(cubes(false))));
}

TEST(Recorder, RefusesAGadgetThatHidesAPort) {
  const auto hiding = [](Synthesizer& cs) {
    const Num x = new_num(cs, Fr(2));
    cs.place([] { return GadgetUse{"square", {}}; }, [&] { return multiply(cs, x, x); });
  };
  EXPECT_THROW(compile(hiding), std::logic_error);
}

TEST(Circuit, AVariableWhoseTermsCancelDoesNotOccur) {
  const Circuit circuit = compile([](Synthesizer& cs) {
    const Num x = new_num(cs, {});
    const Num y = new_num(cs, {});
    cs.enforce([&] { return Constraint{x + y - x, x, {}}; });
  });
  EXPECT_FALSE(circuit.in_a.contains(1));
  EXPECT_TRUE(circuit.in_a.contains(2));
  EXPECT_TRUE(circuit.in_a.contains(0));  // By its input row.
  EXPECT_EQ(circuit.in_b.count(), 1);
}

TEST(Witness, SatisfiesItsCircuitUntilABitIsChanged) {
  const Circuit circuit = toy_circuit(7);
  for (uint64_t seed = 0; seed < 5; ++seed) {
    Witness witness = generate_witness(circuit, toy_partition(seed, 7).synthesis);
    EXPECT_EQ(first_unsatisfied_row(circuit, witness), std::nullopt);

    uint32_t variable = circuit.variable_count() / 2;
    while (circuit.fields.contains(variable) || witness.bits.test(variable)) ++variable;
    witness.bits.set(variable);
    EXPECT_NE(first_unsatisfied_row(circuit, witness), std::nullopt);
  }
}

TEST(Witness, OfAnotherShapeIsRefused) {
  EXPECT_THROW(generate_witness(toy_circuit(3), toy_partition(1, 2).synthesis), std::logic_error);
  EXPECT_THROW(generate_witness(toy_circuit(3), toy_partition(1, 9).synthesis), std::logic_error);
}

// Runs that share words of the bitmap at their ends, and runs that lie within one word.
TEST(Witness, ParallelRunsKeepEachOthersBits) {
  for (const size_t writes : {1, 5, 40}) {
    const Synthesis ones = [&](Synthesizer& cs) {
      cs.repeat(500, [&](Synthesizer& run, size_t) {
        for (size_t i = 0; i < writes; ++i) run.new_bits(~uint64_t{0}, 1 + i * 23 % 64);
      });
    };
    const Circuit circuit = compile(ones);
    Bitmap expected(circuit.variable_count());
    expected.set_range(1, expected.size());
    EXPECT_TRUE(generate_witness(circuit, ones).bits == expected);
  }
}

TEST(Witness, ReportsEveryFaultInOrder) {
  const Synthesis faulty = [](Synthesizer& cs) {
    cs.repeat(50, [](Synthesizer& run, size_t i) {
      run.require(i % 20 != 0, [&] { return std::to_string(i); });
    });
  };
  EXPECT_EQ(error_of([&] { generate_witness(compile(faulty), faulty); }), "0; 20; 40");
}

}  // namespace
}  // namespace grotto::test
