// Requests as they are on the wire and in files.
#pragma once

#include "api/proving.pb.h"
#include "filecoin/request.h"

namespace grotto {

// Curio's limit, in both directions.
inline constexpr int kMaxMessageSize = 256 * kMiB;

// Takes the payload out of the message, and leaves the rest.
Request take_request(cuzk::v1::SubmitProofRequest& message);
cuzk::v1::SubmitProofRequest to_message(Request request);

}  // namespace grotto
