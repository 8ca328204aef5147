#include "cli/bench_input.h"

#include <map>

#include "api/request_file.h"
#include "api/request_message.h"
#include "base/error.h"
#include "base/file.h"
#include "base/parallel.h"
#include "base/uuid.h"
#include "filecoin/proof_kinds.h"

namespace grotto::cli {
namespace {

ProofKind parse_type(std::string name) {
  using enum ProofKind;
  const std::map<std::string_view, ProofKind> kinds{
      {"porep", porep},     {"porep-c2", porep},       {"seal-commit", porep},
      {"snap", snap},       {"snap-deals", snap},      {"update", snap},
      {"wpost", wpost},     {"window-post", wpost},    {"windowpost", wpost},
      {"winning", winning}, {"winning-post", winning}, {"winningpost", winning}};
  std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::tolower(c); });
  const auto kind = kinds.find(name);
  if (kind == kinds.end())
    throw bad_input("--type: {} is not porep, snap, wpost or winning", quote(name));
  return kind->second;
}

std::string parse_hex(std::string_view flag, std::string_view hex) {
  return in_context(flag, [&] { return std::string(as_text(from_hex(hex))); });
}

}  // namespace

void BenchInput::declare(Command command) {
  command.option("-t,--type", type, "porep, snap, wpost or winning [porep]");
  command.option("--c1", c1_path, "PoRep: a C1 output, sent as it is");
  command.option("--vanilla", vanilla_path,
                 "A JSON array of base64 vanilla proofs, or one in bincode");
  command.option("--size", size, "Sector size of the samples used when no file is given [32g]");
  command.option("--registered-proof", registered_proof,
                 "Proof type number [0: take it from the payload]");
  command.option("--sector-num", sector_number, "[1]");
  command.option("--miner-id", miner_id, "[1000]");
  command.option("--partition", partition, "WindowPoSt: the partition index [0]");
  command.option("--randomness", randomness, "PoSt: 32 bytes in hex [zeros]");
  command.option("--comm-r-old", comm_r_old, "SnapDeals: 32 bytes in hex");
  command.option("--comm-r-new", comm_r_new, "SnapDeals: 32 bytes in hex");
  command.option("--comm-d-new", comm_d_new, "SnapDeals: 32 bytes in hex");
}

Request BenchInput::from_files() const {
  Request request{.kind = parse_type(type),
                  .registered_proof = registered_proof,
                  .miner_id = miner_id,
                  .sector_number = sector_number,
                  .randomness = parse_hex("--randomness", randomness),
                  .partition_index = static_cast<uint32_t>(partition),
                  .comm_r_old = parse_hex("--comm-r-old", comm_r_old),
                  .comm_r_new = parse_hex("--comm-r-new", comm_r_new),
                  .comm_d_new = parse_hex("--comm-d-new", comm_d_new)};
  if (c1_path)
    request.vanilla_proof =
        as_text(in_context(*c1_path, [&] { return read_file(*c1_path, kMaxMessageSize); }));
  if (vanilla_path) request.vanilla_proofs = read_vanilla_proofs_file(*vanilla_path);
  return request;
}

std::vector<cuzk::v1::ProveRequest> BenchInput::requests(size_t count) const {
  const std::optional<Request> given =
      c1_path || vanilla_path ? std::optional(from_files()) : std::nullopt;
  const CircuitId id = CircuitId::parse(fmt::format("{}-{}", kind_name(parse_type(type)), size));
  std::vector<cuzk::v1::ProveRequest> requests(count);
  parallel_for(count, [&](size_t i) {
    auto& message = *requests[i].mutable_submit();
    message = to_message(given ? *given : make_sample(id, {.seed = i}));
    message.set_request_id(make_uuid());
  });
  return requests;
}

}  // namespace grotto::cli
