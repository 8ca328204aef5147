// The lines that damocles exchanges with an external processor: {"id", "task"} in, and
// {"id", "err_msg", "output"} out.
#pragma once

#include <cstdio>
#include <variant>

#include "base/error.h"
#include "sectors/post_vanilla.h"

namespace grotto::cli {

// About three times the largest real task.
inline constexpr size_t kLongestTaskLine = 128 * kMiB;
inline constexpr size_t kMostSnapPartitions = 16;
inline constexpr size_t kMostReplicas = 1 << 16;

struct ProcessorTask {
  uint64_t id = 0;
  std::variant<Request, sectors::PostOrder, Error> request;  // An error is the answer.
};

// Returns nothing at the end of input. A line past the limit is cut, but stays too long to parse.
std::optional<std::string> read_task_line(std::FILE* input);

// Throws only if the line has no id, so that it cannot be answered.
ProcessorTask parse_task_line(ProofKind kind, std::string_view line);

std::string proof_line(ProofKind kind, uint64_t id, ByteView proof);
std::string bad_sectors_line(uint64_t id, const std::vector<uint64_t>& sector_numbers);
std::string failure_line(uint64_t id, std::string_view message);

}  // namespace grotto::cli
