#pragma once

#include <filesystem>

#include "base/error.h"
#include "base/os/bulk_file.h"
#include "groth16/key_layout.h"
#include "groth16/verifying_key.h"

namespace grotto {

// Runs `body`, blaming any Error it throws on the key at `path`.
template <class Body>
decltype(auto) about_key(const std::filesystem::path& path, Body&& body) {
  try {
    return std::forward<Body>(body)();
  } catch (const Error& error) {
    const bool may_pass = error.cause() == Cause::host || error.cause() == Cause::overloaded;
    throw Error(may_pass ? Cause::unreadable_key : Cause::bad_key, "{}: {}", path.string(),
                error.what());
  }
}

// An open `.params` file. Its errors name the file.
class KeyFile {
 public:
  // Reads the verifying key and the counts, and checks that the file is long enough for them.
  explicit KeyFile(std::filesystem::path path);

  const std::filesystem::path& path() const { return path_; }
  const VerifyingKey& verifying_key() const { return verifying_key_; }
  const KeyLayout& layout() const { return layout_; }

  // Whether the file has been written to, replaced or removed since it was opened.
  bool has_changed() const { return file_.differs_from(path_); }

  void check_fits(const Circuit& circuit) const;

  // The section's bytes from `offset` on, as many as fill `into`.
  void read_encoded(Section section, uint64_t offset, std::span<uint8_t> into) const;

  // The rate of that reading, in bytes a second.
  double measure_reading() const;

  // Its points from `first` on, each checked to be on the curve.
  template <class Group>
  void read_points(Section section, size_t first, std::span<Affine<Group>> into) const;

 private:
  std::filesystem::path path_;
  BulkFile file_;
  VerifyingKey verifying_key_;
  KeyLayout layout_;
};

}  // namespace grotto
