// cuzk-bench's gen-vanilla. Scripts depend on its flags, its files and its last lines.
#include <sstream>

#include "base/os/file.h"
#include "cli/commands.h"
#include "cli/report.h"
#include "cli/with_readers.h"
#include "filecoin/commitment_cid.h"
#include "filecoin/post/decode.h"
#include "sectors/post_vanilla.h"
#include "sectors/snap_vanilla.h"

namespace grotto::cli {
namespace {

struct CommitmentFile {
  Fr comm_d;
  Fr comm_r;

  static CommitmentFile read(const std::string& path) {
    return in_context(path, [&] {
      std::istringstream words{std::string(without_bom(as_text(read_file(path, kKiB))))};
      std::string data;
      std::string replica;
      std::string more;
      words >> data >> replica >> more;
      if (!data.starts_with("d:") || !replica.starts_with("r:") || !more.empty())
        throw bad_input("it must hold two words, d:CID and then r:CID");
      return CommitmentFile{commitment_in_cid(data.substr(2), "comm_d"),
                            commitment_in_cid(replica.substr(2), "comm_r")};
    });
  }
};

void write_vanilla_file(const std::string& path, const std::vector<std::string>& proofs,
                        std::string_view noun) {
  Report encoded = Report::array();
  for (const std::string& proof : proofs) encoded.push_back(to_base64(as_bytes(proof)));
  const std::string text = encoded.dump();
  in_context(path, [&] { write_file(path, as_bytes(text)); });
  fmt::print(stderr, "Wrote {} {} proof(s) ({} bytes) to {}\n", proofs.size(), noun, text.size(),
             path);
}

class PostVanilla {
 public:
  PostVanilla(ProofKind kind, uint64_t registered_proof, std::string output)
      : kind_(kind), registered_proof_(registered_proof), output_(std::move(output)) {}

  void declare(Command command) {
    command.option("--registered-proof", registered_proof_,
                   fmt::format("Proof type number [{}]", registered_proof_));
    command.option("--sector-number", sector_number_, "The sector's number [1]");
    command.ignored_option("--miner-id", "Accepted, though a vanilla proof does not depend on it");
    command.option("--randomness", randomness_, "64 hexadecimal digits [all zero]");
    command.required("--comm-r", comm_r_, "The sealed CID, or a file with d:CID r:CID");
    command.required("--sealed", replica_, "The replica");
    command.required("--cache", cache_, "Its cache folder");
    command.option("-o,--output", output_, "Where to write the proof [" + output_ + "]");
    read_timeout_.declare(command);
  }

  void run() const {
    const Bytes randomness = in_context("--randomness", [&] { return from_hex(randomness_); });
    std::error_code no_such_file;
    const Fr comm_r = std::filesystem::exists(comm_r_, no_such_file)
                          ? CommitmentFile::read(comm_r_).comm_r
                          : commitment_in_cid(comm_r_, "--comm-r names no file, and");
    const sectors::PostOrder order{post::PostType::of(kind_, registered_proof_),
                                   post::decode_randomness(randomness, "--randomness"),
                                   {{sector_number_, {comm_r, {replica_, cache_}}}}};
    with_readers(read_timeout_, [&](sectors::Readers& readers) {
      const sectors::PostRequests read =
          read_post(order, readers, sectors::Patience::of_one_try(readers.limit()));
      read.throw_any_fault();
      write_vanilla_file(output_, read.partitions[0].vanilla_proofs, "vanilla");
      fmt::print(stderr, "Randomness (hex): {}\n", to_hex(randomness));
    });
  }

 private:
  ProofKind kind_;
  uint64_t registered_proof_;
  std::string output_;
  uint64_t sector_number_ = 1;
  std::string randomness_ = std::string(2 * sizeof(Bytes32), '0');
  std::string comm_r_;
  std::string replica_;
  std::string cache_;
  ReadTimeout read_timeout_;
};

struct SnapVanilla {
  uint64_t registered_proof = 3;
  std::string old_commitments;
  std::string new_commitments;
  std::string old_replica;
  std::string old_cache;
  std::string new_replica;
  std::string new_cache;
  std::string output = "snap-vanilla.json";
  ReadTimeout read_timeout;

  void declare(Command command) {
    command.option("--registered-proof", registered_proof, "Update proof type number [3]");
    command.required("--orig-commdr", old_commitments,
                     "A file with d:CID r:CID, before the update");
    command.required("--update-commdr", new_commitments, "The same, after it");
    command.required("--sector-key", old_replica, "The replica before the update");
    command.required("--sector-key-cache", old_cache, "Its cache folder");
    command.required("--replica", new_replica, "The updated replica");
    command.required("--replica-cache", new_cache, "Its cache folder, not yet finalized");
    command.option("-o,--output", output, "Where to write the proofs [" + output + "]");
    read_timeout.declare(command);
  }

  void run() const {
    snap::check_registered_proof(registered_proof);
    const auto before = CommitmentFile::read(old_commitments);
    const auto after = CommitmentFile::read(new_commitments);
    const sectors::UpdatedSector sector{SectorSize::of_registered_proof(registered_proof),
                                        {before.comm_r, after.comm_d, after.comm_r},
                                        {old_replica, old_cache},
                                        {new_replica, new_cache}};
    with_readers(read_timeout, [&](sectors::Readers& readers) {
      write_vanilla_file(output, read_update_proofs(sector, readers), "partition");
    });
  }
};

}  // namespace

void add_gen_vanilla(Command bench) {
  const Command group = bench.group("gen-vanilla", "Make vanilla proofs from a sector's files");
  group.add<PostVanilla>("winning-post", "For WinningPoSt", ProofKind::winning, 3,
                         "winning-vanilla.json");
  group.add<PostVanilla>("window-post", "For WindowPoSt", ProofKind::wpost, 13,
                         "wpost-vanilla.json");
  group.add<SnapVanilla>("snap-prove", "For SnapDeals");
}

}  // namespace grotto::cli
