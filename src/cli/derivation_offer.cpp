#include "cli/derivation_offer.h"

#include "derivation/derivation.h"
#include "groth16/derived_key_format.h"

namespace grotto::cli {

DerivationOffer DerivationOffer::of(const Circuit& circuit, const Savings& savings) {
  return {savings.by_deriving(), DerivedLayout::of(circuit).file_size(),
          derivation::peak_disk_bytes(circuit)};
}

std::string DerivationOffer::describe() const {
  return fmt::format(
      "a derived key would save about {}% of a proof's time on a GPU; it is a file of {}, and "
      "making it takes a GPU and {} of disk for a while",
      percent_saved, format_size(file_bytes), format_size(peak_disk_bytes));
}

}  // namespace grotto::cli
