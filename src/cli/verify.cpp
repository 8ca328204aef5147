#include "cli/commands.h"
#include "cli/common_options.h"
#include "filecoin/proof_kinds.h"

namespace grotto::cli {
namespace {

struct Verify {
  InputOptions input;
  std::string proof_path;
  KeyOptions keys;

  void declare(Command command) {
    input.declare(command);
    command.required("proof", proof_path, "The proof, as `grotto prove` writes it");
    keys.declare(command);
  }

  void run() const {
    const Request request = input.read();
    const Statement statement = in_context(input.path, [&] { return decode_request(request); });
    const VerifyingKey key = keys.directory().verifying_key(statement.circuit);
    in_context(proof_path, [&] { verify(key, statement, read_file(proof_path, kMiB)); });
    input.print_warnings(statement.warnings);
    fmt::print("{}: a valid {} proof\n", proof_path, statement.circuit.name());
  }
};

}  // namespace

void add_verify(Command parent) { parent.add<Verify>("verify", "Check a proof against its input"); }

}  // namespace grotto::cli
