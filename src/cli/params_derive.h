#pragma once

#include "cli/command.h"

namespace grotto::cli {

void add_derive(Command params);

}  // namespace grotto::cli
