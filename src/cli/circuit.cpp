#include "cli/commands.h"
#include "cli/common_options.h"
#include "cli/progress_bar.h"
#include "cli/report.h"
#include "filecoin/proof_kinds.h"
#include "r1cs/digest.h"

namespace grotto::cli {
namespace {

struct DescribeCircuit {
  std::string id;
  bool digest = false;
  bool json = false;

  void declare(Command command) {
    command.required("id", id, kIdHelp);
    command.flag("--digest", digest, "Also hash the three matrices");
    command.flag("--json", json, kJsonHelp);
  }

  void run() const {
    const Clock::time_point start = Clock::now();
    const CircuitId circuit_id = CircuitId::parse(id);
    const Circuit circuit = compile_circuit(circuit_id);
    const uint64_t compile_ms = to_milliseconds(Clock::now() - start);
    Report report{{"circuit", circuit_id.name()},
                  {"constraints", circuit.constraint_count()},
                  {"inputs", circuit.input_count},
                  {"aux", circuit.aux_count},
                  {"field_aux", circuit.fields.count() - circuit.input_count},
                  {"domain", circuit.domain().size()},
                  {"blocks", circuit.blocks.size()},
                  {"placements", circuit.placements.size()},
                  {"witness_bytes", Witness::size_in_bytes(circuit)},
                  {"params_bytes", KeyLayout::of(circuit).file_size()},
                  {"compile_ms", compile_ms}};
    if (digest) report["digest"] = to_hex(matrix_digest(circuit, ProgressBar().of("hashing")));

    if (json) {
      print_json(report);
      return;
    }
    for (const auto& entry : report.items()) {
      fmt::print(
          "{:<14}{}\n", entry.key(),
          entry.value().is_string() ? entry.value().get<std::string>() : entry.value().dump());
    }
  }
};

}  // namespace

void add_circuit(Command parent) {
  parent.add<DescribeCircuit>("circuit", "Show a circuit's size, and on request its digest");
}

}  // namespace grotto::cli
