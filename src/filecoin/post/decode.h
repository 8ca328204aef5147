#pragma once

#include "filecoin/request.h"
#include "filecoin/statement.h"

namespace grotto::post {

// Throws, calling it `what`, unless it is a field element.
Fr decode_randomness(ByteView bytes, std::string_view what);

Statement decode(const Request& request);

}  // namespace grotto::post
