#pragma once

#include "api/proving.pb.h"
#include "cli/command.h"
#include "filecoin/request.h"

namespace grotto::cli {

// cuzk-bench's flags for what to prove. Without an input file, each request is a sample of its own.
struct BenchInput {
  std::string type = "porep";
  std::optional<std::string> c1_path;
  std::optional<std::string> vanilla_path;
  std::string size = "32g";
  uint64_t registered_proof = 0;
  uint64_t sector_number = 1;
  uint64_t miner_id = 1000;
  uint64_t partition = 0;
  std::string randomness = std::string(64, '0');
  std::string comm_r_old;
  std::string comm_r_new;
  std::string comm_d_new;

  void declare(Command command);

  // Each with an id of its own.
  std::vector<cuzk::v1::ProveRequest> requests(size_t count) const;

 private:
  Request from_files() const;
};

}  // namespace grotto::cli
