#include "cli/common_options.h"

#include "api/request_file.h"
#include "filecoin/porep/seal_type.h"
#include "service/config/config_values.h"

namespace grotto::cli {

void parse_into(Size& size, const std::string& text) { size.bytes = parse_size(text); }

void parse_into(MinerId& miner, const std::string& text) {
  const bool is_bare = !text.empty() && std::isdigit(static_cast<unsigned char>(text[0])) != 0;
  const auto number = porep::miner_of_address(is_bare ? "f0" + text : to_lower(text));
  if (!number)
    throw bad_input("{} is not a miner's number or ID address, such as 1000 or f01000",
                    quote(text));
  miner.number = *number;
}

void KeyOptions::declare(Command command) {
  command.option("--params-dir", params_dir,
                 "Folder of parameter files [FIL_PROOFS_PARAMETER_CACHE, or "
                 "/var/tmp/filecoin-proof-parameters]");
  command.option("--derived-dir", derived_dir,
                 "Folder of derived keys [that of the parameter files]");
  command.flag("--dev-params", dev_params, "Accept keys that are not the official ones");
}

KeyDirectory KeyOptions::directory() const {
  return {params_dir.value_or(KeyDirectory::default_path()),
          dev_params ? KeyDirectory::Trust::development_too : KeyDirectory::Trust::official_only,
          derived_dir};
}

void InputOptions::declare(Command command) {
  command.required("input", path,
                   "A request, or a C1 output as lotus-bench, damocles or the Rust API writes it");
  command.option("--miner-id", miner_id,
                 "PoRep: the miner, such as f01000, to check against the replica id");
  command.option("--sector-num", sector_number,
                 "PoRep: the sector's number, to check against the replica id");
}

Request InputOptions::read() const {
  Request request = read_request_file(path);
  if (miner_id) request.miner_id = miner_id->number;
  if (sector_number) request.sector_number = sector_number;
  return request;
}

void InputOptions::print_warnings(const std::vector<std::string>& warnings) const {
  for (const std::string& warning : warnings)
    fmt::print(stderr, "warning: {}: {}\n", path, warning);
}

}  // namespace grotto::cli
