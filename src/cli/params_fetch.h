#pragma once

#include "cli/command.h"

namespace grotto::cli {

void add_fetch(Command params);

}  // namespace grotto::cli
