// write_witness INPUT PARTITION OUTPUT
// Writes every variable as 32 little-endian bytes, as `grotto-reference witness` does.
#include <fstream>

#include "api/request_file.h"
#include "filecoin/proof_kinds.h"

int main(int argc, char** argv) try {
  using namespace grotto;
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  const Statement statement = decode_request(read_request_file(arguments.at(0)));
  const Circuit circuit = compile_circuit(statement.circuit);
  const Witness witness =
      generate_witness(circuit, statement.partitions.at(std::stoul(arguments.at(1))).synthesis);
  std::ofstream output(arguments.at(2), std::ios::binary);
  for (uint32_t variable = 0; variable < circuit.variable_count(); ++variable) {
    output << as_text(witness.value(circuit, variable).to_bytes());
  }
  return output.flush() ? 0 : 1;
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
