#pragma once

#include <optional>

#include "groth16/derived_key_file.h"
#include "groth16/key_shape.h"

namespace grotto {

// A key whose files are open and fit the circuit. Its errors name the file at fault, and those of a
// derived key's file have the cause `bad_derived_key`.
class ProvingKey {
 public:
  ProvingKey(KeyFile file, const Circuit& circuit, std::optional<DerivedKeyFile> derived = {});

  const KeyShape& shape() const { return shape_; }
  const Circuit& circuit() const { return shape_.circuit; }
  const VerifyingKey& verifying_key() const { return file_.verifying_key(); }
  const std::filesystem::path& path_of(const KeySection& section) const;

  // Whether a file has been written to, replaced or removed since it was opened.
  bool has_changed() const { return file_.has_changed() || (derived_ && derived_->has_changed()); }

  // The section's bytes from `offset` on, as many as fill `into`.
  void read_encoded(const KeySection& section, uint64_t offset, std::span<uint8_t> into) const;

  // The rate of that reading from the `.params` file, in bytes a second.
  double measure_reading() const { return file_.measure_reading(); }

  // Its points from `first` on, each checked to be on the curve.
  void read_points(const KeySection& section, size_t first, std::span<Affine<G1>> into) const;
  void read_points(const KeySection& section, size_t first, std::span<Affine<G2>> into) const;

  // These two are for a derived key alone: the witness that it was made around, and the point K
  // that belongs in every quotient's sum.
  Witness read_reference() const;
  Point<G1> constant() const { return derived_.value().constant(); }

 private:
  KeyFile file_;
  std::optional<DerivedKeyFile> derived_;
  KeyShape shape_;
};

}  // namespace grotto
