#include "api/request_file.h"
#include "cli/commands.h"
#include "cli/common_options.h"
#include "filecoin/proof_kinds.h"

namespace grotto::cli {
namespace {

struct WriteSample {
  std::string id;
  std::string output;
  SampleOptions options;
  uint64_t partition = 0;

  void declare(Command command) {
    command.required("id", id, kIdHelp);
    command.required("-o,--output", output, "Where to write the request");
    command.option("--seed", options.seed, "Each seed gives another sample [0]");
    command.option("--registered-proof", options.registered_proof,
                   "Proof type number [the one Curio sends]");
    command.flag("--cc", options.is_cc,
                 "PoRep: an empty sector (committed capacity) [one with data]");
    command.option("--sectors", options.sectors, "WindowPoSt: how many sectors [a full partition]");
    command.option("--partition", partition, "WindowPoSt: the partition index [0]");
  }

  void run() {
    if (partition > UINT32_MAX) throw bad_input("--partition {} is too large", partition);
    options.partition_index = partition;
    write_request_file(output, make_sample(CircuitId::parse(id), options));
  }
};

}  // namespace

void add_sample(Command parent) {
  parent.add<WriteSample>("sample", "Write a valid request of any size, without sealing");
}

}  // namespace grotto::cli
