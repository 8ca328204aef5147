#include "api/request_message.h"

#include "base/error.h"

namespace grotto {

Request take_request(cuzk::v1::SubmitProofRequest& message) {
  const int kind = message.proof_kind();
  if (kind < 1 || kind > static_cast<int>(kProofKinds.size())) {
    throw bad_input("proof_kind is {}, and must be 1 to 4", kind);
  }
  auto& proofs = *message.mutable_vanilla_proofs();
  // No miner has id 0, but a sector can have number 0.
  const bool names_sector = message.miner_id() != 0;
  return {.kind = kProofKinds[kind - 1],
          .registered_proof = message.registered_proof(),
          .vanilla_proof = std::move(*message.mutable_vanilla_proof()),
          .vanilla_proofs = {std::move_iterator(proofs.begin()), std::move_iterator(proofs.end())},
          .miner_id = names_sector ? std::optional(message.miner_id()) : std::nullopt,
          .sector_number = names_sector || message.sector_number() != 0
                               ? std::optional(message.sector_number())
                               : std::nullopt,
          .randomness = message.randomness(),
          .partition_index = message.partition_index(),
          .comm_r_old = message.comm_r_old(),
          .comm_r_new = message.comm_r_new(),
          .comm_d_new = message.comm_d_new()};
}

cuzk::v1::SubmitProofRequest to_message(Request request) {
  cuzk::v1::SubmitProofRequest message;
  message.set_proof_kind(static_cast<cuzk::v1::ProofKind>(static_cast<int>(request.kind) + 1));
  message.set_registered_proof(request.registered_proof);
  message.set_sector_size(SectorSize::of_registered_proof(request.registered_proof).bytes());
  message.set_vanilla_proof(std::move(request.vanilla_proof));
  for (std::string& proof : request.vanilla_proofs) message.add_vanilla_proofs(std::move(proof));
  message.set_miner_id(request.miner_id.value_or(0));
  message.set_sector_number(request.sector_number.value_or(0));
  message.set_randomness(request.randomness);
  message.set_partition_index(request.partition_index);
  message.set_comm_r_old(request.comm_r_old);
  message.set_comm_r_new(request.comm_r_new);
  message.set_comm_d_new(request.comm_d_new);
  return message;
}

}  // namespace grotto
