#pragma once

#include "cli/command.h"
#include "sectors/readers.h"

namespace grotto::cli {

struct ReadTimeout {
  std::optional<std::string> text;

  void declare(Command command) {
    command.option("--read-timeout", text,
                   "When a silent read counts as hung. The time for retries follows from it [30s]");
  }
};

// Runs the rest of a command. If a read still hangs afterwards, it ends the process.
void with_readers(const ReadTimeout& timeout, const std::function<void(sectors::Readers&)>& body);

}  // namespace grotto::cli
