#include "groth16/verifier.h"

#include "algebra/msm.h"
#include "base/error.h"

namespace grotto {

// X = IC_0 + Σ x_i · IC_i
Affine<G1> sum_inputs(const VerifyingKey& key, std::span<const Fr> public_inputs) {
  if (public_inputs.size() + 1 != key.inputs.size()) {
    throw Error(Cause::bad_key, "the verifying key is for {} public inputs, not {}",
                key.inputs.size() - 1, public_inputs.size());
  }
  std::vector<const Affine<G1>*> bases;
  for (const auto& base : std::span(key.inputs).subspan(1)) bases.push_back(&base);
  return (multi_scalar_multiply<G1>(bases, public_inputs) + key.inputs[0]).affine();
}

void verify(const VerifyingKey& key, const Affine<G1>& input_sum,
            std::span<const uint8_t, Proof::kSize> encoded) {
  const Proof proof = Proof::decode(encoded);

  // e(A, B) = e(α, β) · e(X, γ) · e(C, δ)
  const std::array<PairingTerm, 4> terms{
      {{-proof.a, proof.b}, {key.alpha, key.beta}, {input_sum, key.gamma}, {proof.c, key.delta}}};
  if (!pairings_cancel(terms)) throw bad_input("it does not satisfy the pairing equation");
}

}  // namespace grotto
