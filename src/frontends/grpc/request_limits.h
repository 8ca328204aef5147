#pragma once

#include <google/protobuf/descriptor.h>
#include <grpcpp/support/byte_buffer.h>

#include <optional>

#include "filecoin/request.h"

namespace grotto {

// What a request for a proof says of itself.
struct RequestLabel {
  std::optional<ProofKind> kind;
  std::string id;
};

// Throws if an encoded request has too many fields, or too long a one. This must come before
// parsing, because protobuf builds whatever a message lists, and tiny fields take forty times their
// size. It fills in `label` as far as it gets.
void check_limits(grpc::ByteBuffer& bytes, const google::protobuf::Descriptor& type,
                  RequestLabel& label);

}  // namespace grotto
