#pragma once

#include "filecoin/request.h"
#include "filecoin/statement.h"

namespace grotto::post {

Statement decode(const Request& request);

}  // namespace grotto::post
