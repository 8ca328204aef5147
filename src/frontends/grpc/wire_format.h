// Reads large requests field by field. Protobuf's own parser builds whatever a message lists,
// which for tiny fields takes forty times their size.
#pragma once

#include <google/protobuf/message.h>

#include <functional>
#include <optional>

#include "filecoin/request.h"

namespace grotto {

inline constexpr size_t kLongestRequestId = 1024;

// What the first bytes of a SubmitProofRequest or a ProveRequest say about it.
struct RequestPreview {
  std::optional<ProofKind> kind;
  std::string id;
};

// Enough for the longest id and the kind, which encoders write first.
inline constexpr size_t kPreviewSize = 2 * kLongestRequestId;

RequestPreview preview_request(std::string_view first_bytes);

// Parses `wire` into `message`, leaving out unknown fields. As it goes it tells `has_read` how many
// bytes it will not look at again, so that the two copies need never be whole at the same time.
void parse_request(std::string_view wire, google::protobuf::Message& message,
                   const std::function<void(size_t)>& has_read);

}  // namespace grotto
