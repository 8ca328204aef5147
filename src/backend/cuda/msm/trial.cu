#include "backend/cuda/msm/trial.h"

#include "backend/cuda/arithmetic/carry_chain.cuh"
#include "backend/cuda/msm/msm.h"
#include "backend/cuda/runtime/launch.cuh"

namespace grotto::cuda {
namespace {

// Makes field elements that look random. An addition takes as long for any two pairs of them as for
// two points of the curve.
struct FillWithNoise {
  uint32_t* limbs;
  uint32_t limbs_in_element;
  uint32_t top_limb_limit;

  GROTTO_INLINE void operator()(uint32_t i) const {
    uint64_t noise = i;
    for (int round = 0; round < 3; ++round) noise = (noise ^ noise >> 32) * 0x9e3779b97f4a7c15 + 1;
    limbs[i] = (i + 1) % limbs_in_element == 0 ? (noise >> 32) % top_limb_limit : noise >> 32;
  }
};

void fill_with_noise(const Stream& stream, DeviceSpan<uint8_t> memory, uint32_t element_size,
                     uint32_t top_limb_limit) {
  const auto limbs = memory.holding<uint32_t>();
  launch(stream, limbs.size, FillWithNoise{limbs.data, element_size / 4, top_limb_limit});
}

}  // namespace

AdditionTimes AdditionsTrial::run(const Tuning& tuning) const {
  const DeviceMemory memory(device_bytes);
  Arena arena(memory.span());
  const MsmChunk<G1> chunk{arena.take<Affine<G1>>(terms), {{arena.take<Fr>(terms)}}};
  const PinnedArray<FoldedBuckets<G1>> result(1);
  const StreamPair streams(Urgency::normal);
  const Stream& stream = streams.main();
  fill_with_noise(stream, chunk.bases.bytes(), sizeof(G1::Field), 0x1a000000);
  fill_with_noise(stream, chunk.terms[0].scalars.bytes(), sizeof(Fr), 0x73000000);

  const auto seconds_with = [&](Additions additions) {
    Tuning candidate = tuning;
    candidate.additions = additions;
    const MsmRecipe recipe = MsmRecipe::choose(candidate, {sizeof(G1::Field), terms, terms},
                                               device_bytes - Arena::align_up(arena.used()))
                                 .value();
    Arena rest = arena;
    const Msm<G1> msm(recipe, recipe.take_memory(rest));
    const Event start;
    const Event end;
    start.record(stream);
    msm.clear(stream);
    msm.add(streams, chunk);
    msm.fold(stream, [&](size_t /*member*/) -> auto& { return result[0]; });
    end.record(stream);
    end.wait();
    return to_seconds(end.since(start));
  };

  // The driver loads each kernel on its first use, which no round should pay for.
  seconds_with(Additions::affine);
  AdditionTimes times{tuning.additions};
  for (size_t round = 0; round < AdditionTimes::kRounds; ++round) {
    for (const Additions additions : kAllAdditions)
      times.seconds.at(static_cast<size_t>(additions)).at(round) = seconds_with(additions);
  }
  return times;
}

}  // namespace grotto::cuda
