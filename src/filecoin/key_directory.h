#pragma once

#include <filesystem>
#include <optional>

#include "filecoin/circuit_id.h"
#include "groth16/backend.h"
#include "groth16/derived_key_file.h"

namespace grotto {

// The error for a key file that is not there at all.
struct MissingKeyFile : Error {
  explicit MissingKeyFile(const Error& error) : Error(error) {}
};

// The folder of parameter files, and the rule on which of them may be used.
class KeyDirectory {
 public:
  enum class Trust : uint8_t { official_only, development_too };

  static constexpr const char* kFilecoinsFolder = "/var/tmp/filecoin-proof-parameters";

  // FIL_PROOFS_PARAMETER_CACHE if it is set. Otherwise Filecoin's default, unless told another.
  static std::filesystem::path default_path(const char* otherwise = kFilecoinsFolder);

  // What an operator should do about a .params file.
  static std::string fix_for_missing(const CircuitId& id);
  static std::string fix_for_damage(const CircuitId& id);

  // Derived keys lie beside the parameter files, unless they are given a folder of their own.
  KeyDirectory(std::filesystem::path path, Trust trust,
               const std::optional<std::filesystem::path>& derived_folder = std::nullopt)
      : path_(std::move(path)), derived_folder_(derived_folder.value_or(path_)), trust_(trust) {}

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path params_path(const CircuitId& id) const;
  std::filesystem::path vk_path(const CircuitId& id) const;
  std::filesystem::path derived_path(const CircuitId& id) const;

  // Whether Curio and Lotus on this machine would read their keys from this folder.
  bool is_shared_with_miners() const;

  // Those with anything under their .params file's name. Throws if the folder cannot be read.
  std::vector<CircuitId> circuits() const;

  // Only the verifying key at the start of the file is held to its official digest. That costs
  // nothing, and is enough: damage further in can only give proofs that fail under that key.
  KeyFile open(const CircuitId& id) const;

  // Empty if there is no such file, or the kind has no derived key. Throws if there is one that
  // was not derived for this circuit from the key with this verifying key.
  std::optional<DerivedKeyFile> open_derived(const CircuitId& id, const Circuit& circuit,
                                             const VerifyingKey& key) const;

  // From the `.vk` file, or the `.params` file if there is none.
  VerifyingKey verifying_key(const CircuitId& id) const;

  // Throws if there is a `.vk` file that does not hold the key at the start of `file`.
  void check_vk_file_agrees(const CircuitId& id, const KeyFile& file) const;

  // Reads the whole `.params` file. An official one must have its published digest; in any other,
  // every point must be on the curve. Returns whether it is official.
  bool check_fully(const CircuitId& id, const Circuit& circuit, const Progress& progress) const;

  // Writes development keys under the official names, never over an existing file.
  void generate(const CircuitId& id, const Circuit& circuit, bool derived_too, Backend& backend,
                const Progress& progress) const;

 private:
  // Returns whether the key is official, and throws if it has to be but is not.
  bool admit(const CircuitId& id, const std::filesystem::path& path, const VerifyingKey& key) const;

  std::filesystem::path path_;
  std::filesystem::path derived_folder_;
  Trust trust_;
};

}  // namespace grotto
