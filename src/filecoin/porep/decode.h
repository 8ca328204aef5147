#pragma once

#include "filecoin/request.h"
#include "filecoin/statement.h"

namespace grotto::porep {

Statement decode(const Request& request);

}  // namespace grotto::porep
