#pragma once

#include "filecoin/request.h"
#include "filecoin/statement.h"

namespace grotto::snap {

Statement decode(const Request& request);

}  // namespace grotto::snap
