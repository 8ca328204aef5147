#include "cli/bench/bench_input.h"

#include <map>

#include "api/request_file.h"
#include "api/request_message.h"
#include "base/error.h"
#include "base/os/file.h"
#include "base/parallel.h"
#include "base/uuid.h"
#include "filecoin/porep/c1.h"
#include "filecoin/proof_kinds.h"

namespace grotto::cli {
namespace {

ProofKind parse_type(std::string_view name) {
  using enum ProofKind;
  static_assert(kProofKinds.size() == 4, "every kind of proof needs its names here");
  const std::map<std::string_view, ProofKind> kinds{
      {"porep", porep},     {"porep-c2", porep},       {"seal-commit", porep},
      {"snap", snap},       {"snap-deals", snap},      {"update", snap},
      {"wpost", wpost},     {"window-post", wpost},    {"windowpost", wpost},
      {"winning", winning}, {"winning-post", winning}, {"winningpost", winning}};
  const auto kind = kinds.find(to_lower(name));
  if (kind == kinds.end())
    throw bad_input("--type: {} is not porep, snap, wpost or winning", quote(name));
  return kind->second;
}

// A C1 output is sent as it is, even a damaged one, since the daemon's answer is what is measured.
void take_c1(std::string text, Request& request) {
  request.vanilla_proof = std::move(text);
  try {
    const porep::C1 c1 = porep::read_c1(request.vanilla_proof);
    if (c1.sector_number) request.sector_number = c1.sector_number;
    if (c1.prover_id) request.miner_id = porep::miner_of_prover_id(*c1.prover_id);
  } catch (const Error&) {
    if (auto whole = try_parse_request(request.vanilla_proof)) request = std::move(*whole);
  }
}

}  // namespace

void BenchInput::declare(Command command) {
  command.option("-t,--type", type, "porep, snap, wpost or winning [porep]");
  command.option("--c1", c1_path, "PoRep: a C1 output, or a request file");
  command.option("--vanilla", vanilla_path,
                 "A JSON array of base64 vanilla proofs, one in bincode, or a request file");
  command.option("--size", size, "Sector size of the samples used when no file is given [32g]");
  command.flag("--cc", is_cc, "PoRep: samples of empty sectors (committed capacity) [with data]");
  command.option("--registered-proof", registered_proof,
                 "Proof type number [0: take it from the payload]");
  command.option("--sector-num", sector_number, "[the file's, or 1]");
  command.option("--miner-id", miner_id, "A number or an ID address [the file's, or 1000]");
  command.option("--partition", partition, "WindowPoSt: the partition index [0]");
  command.option("--randomness", randomness, "PoSt: 32 bytes in hex [zeros]");
  command.option("--comm-r-old", comm_r_old, "SnapDeals: 32 bytes in hex");
  command.option("--comm-r-new", comm_r_new, "SnapDeals: 32 bytes in hex");
  command.option("--comm-d-new", comm_d_new, "SnapDeals: 32 bytes in hex");
}

ProofKind BenchInput::kind() const { return parse_type(type.value_or("porep")); }

Request BenchInput::read_files() const {
  // These are cuzk-bench's defaults.
  Request request{.kind = kind(),
                  .miner_id = 1000,
                  .sector_number = 1,
                  .randomness = std::string(sizeof(Bytes32), '\0')};
  if (c1_path) {
    in_context(*c1_path, [&] {
      take_c1(std::string(as_text(read_file(*c1_path, kMaxMessageSize))), request);
    });
  }
  if (vanilla_path) {
    VanillaFile file = read_vanilla_file(*vanilla_path);
    if (auto* whole = std::get_if<Request>(&file)) {
      request = std::move(*whole);
    } else {
      request.vanilla_proofs = std::get<std::vector<std::string>>(std::move(file));
    }
  }
  if (type && request.kind != kind())
    throw bad_input("--type is {}, but the file holds a {} request", *type,
                    kind_name(request.kind));
  return request;
}

Request BenchInput::with_flags(Request request) const {
  const auto set_from_hex = [](std::string_view flag, const auto& hex, std::string& field) {
    if (hex) field = as_text(in_context(flag, [&] { return from_hex(*hex); }));
  };
  if (registered_proof) request.registered_proof = *registered_proof;
  if (miner_id) request.miner_id = miner_id->number;
  if (sector_number) request.sector_number = sector_number;
  if (partition) request.partition_index = static_cast<uint32_t>(*partition);
  set_from_hex("--randomness", randomness, request.randomness);
  set_from_hex("--comm-r-old", comm_r_old, request.comm_r_old);
  set_from_hex("--comm-r-new", comm_r_new, request.comm_r_new);
  set_from_hex("--comm-d-new", comm_d_new, request.comm_d_new);
  return request;
}

std::vector<cuzk::v1::ProveRequest> BenchInput::requests(size_t count) const {
  const std::optional<Request> given =
      c1_path || vanilla_path ? std::optional(with_flags(read_files())) : std::nullopt;
  if (given && is_cc)
    throw bad_input("--cc chooses the samples, so it cannot go with an input file");
  const CircuitId id = CircuitId::parse(fmt::format("{}-{}", kind_name(kind()), size));
  std::vector<cuzk::v1::ProveRequest> requests(count);
  parallel_for(count, [&](size_t i) {
    auto& message = *requests[i].mutable_submit();
    message = to_message(given ? *given : make_sample(id, {.seed = i, .is_cc = is_cc}));
    message.set_request_id(make_uuid());
  });
  return requests;
}

}  // namespace grotto::cli
