#pragma once

#include "api/proving.pb.h"
#include "cli/common_options.h"
#include "filecoin/request.h"

namespace grotto::cli {

// cuzk-bench's flags for what to prove. Without an input file, each request is a sample of its own.
struct BenchInput {
  std::optional<std::string> type;
  std::optional<std::string> c1_path;
  std::optional<std::string> vanilla_path;
  std::string size = "32g";
  bool is_cc = false;

  // These override what the input file says.
  std::optional<uint64_t> registered_proof;
  std::optional<uint64_t> sector_number;
  std::optional<MinerId> miner_id;
  std::optional<uint64_t> partition;
  std::optional<std::string> randomness;
  std::optional<std::string> comm_r_old;
  std::optional<std::string> comm_r_new;
  std::optional<std::string> comm_d_new;

  void declare(Command command);

  // Each with an id of its own.
  std::vector<cuzk::v1::ProveRequest> requests(size_t count) const;

 private:
  ProofKind kind() const;
  Request read_files() const;
  Request with_flags(Request request) const;
};

}  // namespace grotto::cli
