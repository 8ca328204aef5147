#pragma once

#include <filesystem>

#include "filecoin/circuit_id.h"
#include "groth16/backend.h"

namespace grotto {

// The folder of parameter files, and the rule on which of them may be used.
class KeyDirectory {
 public:
  enum class Trust : uint8_t { official_only, development_too };

  // FIL_PROOFS_PARAMETER_CACHE if it is set. Otherwise Filecoin's default, unless told another.
  static std::filesystem::path default_path(
      const char* otherwise = "/var/tmp/filecoin-proof-parameters");

  KeyDirectory(std::filesystem::path path, Trust trust) : path_(std::move(path)), trust_(trust) {}

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path params_path(const CircuitId& id) const;
  std::filesystem::path vk_path(const CircuitId& id) const;

  // Only the verifying key at the start of the file is held to its official digest. That costs
  // nothing, and is enough: damage further in can only give proofs that fail under that key.
  KeyFile open(const CircuitId& id) const;

  // From the `.vk` file, or the `.params` file if there is none.
  VerifyingKey verifying_key(const CircuitId& id) const;

  // Reads the whole `.params` file. An official one must have its published digest; in any other,
  // every point must be on the curve. Returns whether it is official.
  bool check_fully(const CircuitId& id, const Circuit& circuit, const Progress& progress) const;

  // Writes development keys under the official names, never over an existing file.
  void generate(const CircuitId& id, const Circuit& circuit, Backend& backend,
                const Progress& progress) const;

 private:
  // Returns whether the key is official, and throws if it has to be but is not.
  bool admit(const CircuitId& id, const std::filesystem::path& path, const VerifyingKey& key) const;
  void check_vk_file_agrees(const CircuitId& id, const KeyFile& file) const;

  std::filesystem::path path_;
  Trust trust_;
};

}  // namespace grotto
