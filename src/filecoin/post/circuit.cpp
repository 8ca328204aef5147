#include "filecoin/post/circuit.h"

#include "gadgets/poseidon.h"

namespace grotto::post {

Slot slot_at(const CircuitId& id, std::span<const SectorProof> sectors, size_t index) {
  const SectorProof& sector = sectors[std::min(index, sectors.size() - 1)];
  const bool spreads_one_sector = window_or_winning(id.kind, false, true);
  if (spreads_one_sector) return {sector, std::span(sector.openings).subspan(index, 1)};
  return {sector, sector.openings};
}

void synthesize(Synthesizer& cs, const CircuitId& id, std::span<const SectorProof> sectors) {
  cs.repeat(Shape::of(id).slots, [&](Synthesizer& run, size_t index) {
    const Slot slot = slot_at(id, sectors, index);
    const Num comm_r_last = new_num(run, slot.sector.comm_r_last);
    const Num comm_c = new_num(run, slot.sector.comm_c);
    const Num comm_r = new_public_num(run, slot.sector.comm_r);
    const bool is_committed =
        enforce_equal(run, comm_r, poseidon(run, std::array{comm_c, comm_r_last}));

    bool is_held = true;
    for (const MerkleProof& opening : slot.openings) {
      const Num leaf = new_num(run, opening.leaf);
      is_held &= enforce_inclusion(run, id.size.replica_tree(), leaf, opening.path, comm_r_last);
    }
    run.require(is_committed && is_held, [&] {
      return is_committed ? slot.sector.path_fault() : slot.sector.commitment_fault();
    });
  });
}

Synthesis blank_synthesis(const CircuitId& id) {
  const Shape shape = Shape::of(id);
  const size_t count = window_or_winning(id.kind, shape.challenges, shape.slots);
  SectorProof sector{.openings = std::vector(count, MerkleProof::blank(id.size.replica_tree()))};
  return [id, sector = std::move(sector)](Synthesizer& cs) { synthesize(cs, id, {&sector, 1}); };
}

}  // namespace grotto::post
