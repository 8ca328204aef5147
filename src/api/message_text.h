#pragma once

#include <string>

namespace grotto {

// Replaces the bytes that are not UTF-8, as those of a path or of another program's message may be.
// A client refuses a whole protobuf message for one such string.
std::string as_utf8(const std::string& text);

}  // namespace grotto
