#include "cli/processor_lines.h"

#include "base/json.h"
#include "cli/report.h"

namespace grotto::cli {
namespace {

// The task is one of the wrappers that the PoRep decoder reads, here or in a daemon.
Request read_c2_task(const Json& task) {
  for (const char* key : {"c1out", "prover_id", "sector_id"}) task[key];
  return {.kind = ProofKind::porep, .vanilla_proof = task.to_json()};
}

uint64_t update_proof_number(std::string_view name) {
  for (uint64_t number = 0; number < SectorSize::kCount; ++number) {
    if (name == fmt::format("StackedDrg{}V1", SectorSize::of_registered_proof(number).long_name()))
      return number;
  }
  throw bad_input("{} is not a registered update proof", quote(name));
}

Request read_snap_task(const Json& task) {
  const auto commitment = [&](const char* key) {
    return std::string(as_text(task[key].bytes32()));
  };
  Request request{.kind = ProofKind::snap,
                  .registered_proof = update_proof_number(task["registered_proof"].text()),
                  .comm_r_old = commitment("comm_r_old"),
                  .comm_r_new = commitment("comm_r_new"),
                  .comm_d_new = commitment("comm_d_new")};
  const Json partitions = task["vannilla_proofs"];  // As damocles spells it.
  if (partitions.size() > kMostSnapPartitions) {
    throw bad_input("{} has {} partitions, and no sector has more than {}", partitions.key(),
                    partitions.size(), kMostSnapPartitions);
  }
  for (const Json& partition : partitions.items(partitions.size()))
    request.vanilla_proofs.emplace_back(as_text(partition.bytes()));
  return request;
}

std::string answer_line(uint64_t id, const Report& message, const Report& output) {
  const Report answer{{"id", id}, {"err_msg", message}, {"output", output}};
  return answer.dump(-1, ' ', false, Report::error_handler_t::replace);
}

}  // namespace

std::optional<std::string> read_task_line(std::FILE* input) {
  std::string line;
  for (int byte = getc_unlocked(input); byte != '\n'; byte = getc_unlocked(input)) {
    if (byte == EOF && line.empty()) return std::nullopt;
    if (byte == EOF) break;
    if (line.size() <= kLongestTaskLine) line.push_back(static_cast<char>(byte));
  }
  return line;
}

ProcessorTask parse_task_line(ProofKind kind, std::string_view line) {
  if (line.size() > kLongestTaskLine)
    throw bad_input("it is longer than {}", format_size(kLongestTaskLine));
  const JsonDocument document(line);
  const uint64_t id = document.root()["id"].integer();
  try {
    const Json task = document.root()["task"];
    return {id, kind == ProofKind::porep ? read_c2_task(task) : read_snap_task(task)};
  } catch (const Error& error) {
    return {id, error};
  }
}

std::string proof_line(ProofKind kind, uint64_t id, ByteView proof) {
  const Report bytes = Bytes(proof.begin(), proof.end());
  return answer_line(id, nullptr, kind == ProofKind::porep ? Report{{"proof", bytes}} : bytes);
}

std::string failure_line(uint64_t id, std::string_view message) {
  return answer_line(id, message, nullptr);
}

}  // namespace grotto::cli
