#pragma once

#include "base/progress.h"
#include "groth16/derived_key_format.h"
#include "groth16/key_file.h"
#include "r1cs/witness.h"

namespace grotto {

// An open derived key. Its errors name the file, and no byte is returned before its checksum has
// been verified.
class DerivedKeyFile {
 public:
  // Reads the header and the checksums, and checks that the file is as long as they say.
  explicit DerivedKeyFile(std::filesystem::path path);

  const std::filesystem::path& path() const { return path_; }
  const DerivedLayout& layout() const { return header_.layout; }

  // Whether the file has been written to, replaced or removed since it was opened.
  bool has_changed() const { return file_.differs_from(path_); }

  // Throws unless it was derived for this circuit, from the key that has this verifying key.
  void check_fits(const Circuit& circuit, const VerifyingKey& key) const;

  Point<G1> constant() const { return header_.constant; }  // K

  // The witness whose rows are a₀ and b₀. It need not satisfy the circuit.
  Witness reference(const Circuit& circuit) const;

  // The section's bytes from `offset` on, as many as fill `into`.
  void read_encoded(DerivedSection section, uint64_t offset, std::span<uint8_t> into) const;

  // Its points from `first` on, each checked to be on the curve.
  void read_points(DerivedSection section, size_t first, std::span<Affine<G1>> into) const;

  // Reads every byte and every point.
  void check_contents(const Circuit& circuit, const Progress& progress) const;

 private:
  using Part = DerivedLayout::Part;

  void check_counts(const Circuit& circuit) const;
  void read_part(const Part& part, uint64_t offset, std::span<uint8_t> into) const;
  void read_blocks(const Part& part, size_t first_block, std::span<uint8_t> into) const;

  std::filesystem::path path_;
  BulkFile file_;
  DerivedHeader header_;
  uint64_t seed_ = 0;
  Bytes checksums_;
};

}  // namespace grotto
