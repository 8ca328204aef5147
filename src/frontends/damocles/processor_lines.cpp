#include "frontends/damocles/processor_lines.h"

#include <climits>
#include <nlohmann/json.hpp>

#include "base/json/json_slice.h"

namespace grotto::cli {
namespace {

using Report = nlohmann::ordered_json;

// A c2 task is one of the wrappers that the PoRep decoder reads, so it is passed on unparsed.
Request read_c2_task(const JsonSlice& task) {
  const JsonObject fields(task);
  for (const char* required_key : {"c1out", "prover_id", "sector_id"}) fields[required_key];
  return {.kind = ProofKind::porep, .vanilla_proof = std::string(task.source())};
}

uint64_t update_proof_number(std::string_view name) {
  for (uint64_t number = 0; number < SectorSize::kCount; ++number) {
    if (name == fmt::format("StackedDrg{}V1", SectorSize::of_registered_proof(number).long_name()))
      return number;
  }
  throw bad_input("{} is not a registered update proof", quote(name));
}

Request read_snap_task(const JsonSlice& slice) {
  constexpr std::string_view kPartitionsKey = "vannilla_proofs";  // damocles spells it so.
  const JsonObject fields(slice);
  const JsonDocument small_fields(fields.without({kPartitionsKey}), slice.key());
  const Json task = small_fields.root();
  const auto commitment = [&](const char* key) {
    return std::string(as_text(task[key].bytes32()));
  };
  Request request{.kind = ProofKind::snap,
                  .registered_proof = update_proof_number(task["registered_proof"].text()),
                  .comm_r_old = commitment("comm_r_old"),
                  .comm_r_new = commitment("comm_r_new"),
                  .comm_d_new = commitment("comm_d_new")};
  const JsonSlice partitions = fields[kPartitionsKey];
  if (const size_t count = partitions.size(); count > kMostSnapPartitions) {
    throw bad_input("{} has {} partitions, and no sector has more than {}", partitions.key(), count,
                    kMostSnapPartitions);
  }
  partitions.for_each_item(
      [&](const JsonSlice& partition) { request.vanilla_proofs.push_back(partition.bytes()); });
  return request;
}

void add_replica(const JsonSlice& slice, sectors::PostOrder& order) {
  const JsonDocument document(slice.source(), "a replica");
  const Json replica = document.root();
  const auto path = [&](const char* key) {
    const std::string_view text = replica[key].text();
    if (text.size() >= PATH_MAX || text.find('\0') != std::string_view::npos)
      throw bad_input("{} is {}, which is not a path", key, quote(text));
    return text;
  };
  order.sectors.insert({replica["sector_id"].integer(),
                        {decode_element(replica["comm_r"].bytes32(), "comm_r"),
                         {path("sealed_file"), path("cache_dir")}}});
}

sectors::PostOrder read_post_task(ProofKind kind, const JsonSlice& slice) {
  const JsonObject fields(slice);
  const JsonDocument small_fields(fields.without({"replicas"}), slice.key());
  const Json task = small_fields.root();
  sectors::PostOrder order{post::PostType::of_name(kind, task["proof_type"].text()),
                           decode_element(task["seed"].bytes32(), "seed"),
                           {}};
  if (const auto miner = task.find("miner_id")) order.miner = miner->integer();
  const JsonSlice replicas = fields["replicas"];
  const auto most = post::window_or_winning<size_t>(kind, kMostReplicas, 1);
  if (const size_t count = replicas.size(); count == 0 || count > most)
    throw bad_input("replicas has {} entries, and the limits are 1 and {}", count, most);
  replicas.for_each_item([&](const JsonSlice& replica) { add_replica(replica, order); });
  return order;
}

Report output_of(ProofKind kind, ByteView proof) {
  const Report numbers = Bytes(proof.begin(), proof.end());
  const Report texts = Report::array({to_base64(proof)});
  return by_kind<Report>(
      kind, {Report{{"proof", numbers}}, numbers,
             Report{{"proofs", texts}, {"faults", Report::array()}}, Report{{"proofs", texts}}});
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
  const JsonObject fields{JsonSlice(line)};
  const uint64_t id = JsonDocument(fields.without({"task"})).root()["id"].integer();
  try {
    const JsonSlice task = fields["task"];
    switch (kind) {
      case ProofKind::porep:
        return {id, read_c2_task(task)};
      case ProofKind::snap:
        return {id, read_snap_task(task)};
      case ProofKind::wpost:
      case ProofKind::winning:
        break;
    }
    return {id, read_post_task(kind, task)};
  } catch (const Error& error) {
    return {id, error};
  }
}

std::string proof_line(ProofKind kind, uint64_t id, ByteView proof) {
  return answer_line(id, nullptr, output_of(kind, proof));
}

std::string bad_sectors_line(uint64_t id, const std::vector<uint64_t>& sector_numbers) {
  return answer_line(id, nullptr, {{"proofs", Report::array()}, {"faults", sector_numbers}});
}

std::string failure_line(uint64_t id, std::string_view message) {
  return answer_line(id, message, nullptr);
}

}  // namespace grotto::cli
