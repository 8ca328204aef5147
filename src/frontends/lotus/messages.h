// What a miner sends, read from its JSON. All of it is untrusted, and errors are bad_input.
#pragma once

#include "base/json/json_slice.h"
#include "sectors/post_vanilla.h"

namespace grotto::lotus {

inline constexpr uint64_t kLongestCall = 100 * kMiB;  // As for Lotus's own servers.

inline constexpr std::string_view kCaller = "lotus";  // As the jobs' origin has it.

// One JSON-RPC call. It keeps views of its text.
struct RpcCall {
  std::string id;      // As JSON.
  std::string method;  // Such as "Filecoin.Session".
  std::string_view params;

  static RpcCall parse(std::string_view text);

  // For a call of which only the start was kept. Its parameters are cut short.
  static RpcCall parse_head(std::string_view head);
};

struct SectorId {
  uint64_t miner = 0;
  uint64_t number = 0;

  // From the first parameter of a sealing call, which is all that need be there. Zeros if it is
  // unreadable, since even such a call must be given a CallID.
  static SectorId of_sealing_call(std::string_view params);
};

// From the parameters of SealCommit2 or ProveReplicaUpdate2.
Request read_sealing_call(ProofKind kind, std::string_view params);

// The parameters of GenerateWindowPoSt or GenerateWinningPoSt.
struct PostCall {
  struct Sector {
    sectors::ChallengedSector challenge;
    bool is_updated;
    std::string as_sent;  // In JSON, to pass on to the machine that has its files.
  };

  post::PostType type;
  uint64_t miner;
  std::vector<Sector> sectors;
  uint32_t partition;
  Fr randomness;

  static PostCall read(ProofKind kind, std::string_view text);
};

// An entry of StorageFindSector's result.
struct StoreOfSector {
  std::string id;
  std::vector<std::string> base_urls;

  static std::vector<StoreOfSector> read_all(std::string_view result);
};

}  // namespace grotto::lotus
