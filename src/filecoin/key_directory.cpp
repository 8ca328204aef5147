#include "filecoin/key_directory.h"

#include <cstdlib>

#include "base/os/file_access.h"
#include "filecoin/official_keys.h"
#include "filecoin/reference_witness.h"
#include "groth16/derived_setup.h"

namespace grotto {
namespace {

namespace fs = std::filesystem;

// Runs `body`, and has any fault of a key file that it throws end in `fix`.
template <class Body>
decltype(auto) advising(const std::string& fix, Body&& body) {
  try {
    return std::forward<Body>(body)();
  } catch (const Error& error) {
    throw error.cause() == Cause::bad_key ? error.with_fix(fix) : error;
  }
}

bool is_key_present(const fs::path& path) {
  try {
    return is_file_present(path);
  } catch (const Error& error) {
    if (error.cause() == Cause::host) throw Error(Cause::unreadable_key, "{}", error.what());
    throw Error(Cause::bad_key, "{}", error.reason()).with_fix(error.fix());
  }
}

void require_present(const CircuitId& id, const fs::path& path) {
  if (is_key_present(path)) return;
  throw MissingKeyFile(Error(Cause::bad_key, "{}: missing", path.string())
                           .with_fix(KeyDirectory::fix_for_missing(id)));
}

std::string fix_for_vk(const CircuitId& id) {
  return fmt::format(
      "remove the .vk file, since the .params file holds the same key; `grotto params fetch {}` "
      "gets the official .vk again",
      id.name());
}

VerifyingKey read_verifying_key(const fs::path& path) {
  return about_key(path, [&] {
    const Bytes encoding = VerifyingKey::read_encoding(InputFile(path));
    ByteReader reader(encoding);
    return VerifyingKey::decode(reader);
  });
}

template <class Group>
void check_points(const KeyFile& file, Section section, const Progress& progress) {
  const KeyLayout& layout = file.layout();
  std::vector<Affine<Group>> buffer(1 << 18);
  for (size_t first = 0; first < layout.count(section);) {
    const auto points =
        std::span(buffer).first(std::min(buffer.size(), layout.count(section) - first));
    file.read_points(section, first, points);
    first += points.size();
    progress(layout.offset(section) + first * point_size(section), layout.file_size());
  }
}

}  // namespace

fs::path KeyDirectory::default_path(const char* otherwise) {
  const char* path = std::getenv("FIL_PROOFS_PARAMETER_CACHE");
  return path != nullptr && *path != '\0' ? path : otherwise;
}

std::string KeyDirectory::fix_for_missing(const CircuitId& id) {
  return fmt::format(
      "run `grotto params fetch {}`, or name the right folder with --params-dir or srs.param_cache",
      id.name());
}

std::string KeyDirectory::fix_for_damage(const CircuitId& id) {
  return fmt::format(
      "let any download end, or else run `grotto params fetch {}`, which replaces a damaged file",
      id.name());
}

bool KeyDirectory::is_shared_with_miners() const {
  std::error_code unreadable;
  const auto is_here = [&](const fs::path& other) {
    return fs::weakly_canonical(path_ / "file", unreadable) ==
           fs::weakly_canonical(other / "file", unreadable);
  };
  return is_here(default_path()) || is_here(kFilecoinsFolder);
}

std::vector<CircuitId> KeyDirectory::circuits() const {
  is_key_present(path_ / "any file");  // A fault of the folder itself is reported once, here.
  std::vector<CircuitId> ids = CircuitId::all();
  std::erase_if(ids, [&](const CircuitId& id) {
    std::error_code absent;
    return !fs::exists(fs::symlink_status(params_path(id), absent));
  });
  return ids;
}

fs::path KeyDirectory::params_path(const CircuitId& id) const {
  return path_ / OfficialKey::of(id).params.name;
}

fs::path KeyDirectory::vk_path(const CircuitId& id) const {
  return path_ / OfficialKey::of(id).vk.name;
}

fs::path KeyDirectory::derived_path(const CircuitId& id) const {
  return derived_folder_ / (OfficialKey::of(id).stem + ".derived");
}

KeyFile KeyDirectory::open(const CircuitId& id) const {
  require_present(id, params_path(id));
  KeyFile file = advising(fix_for_damage(id), [&] { return KeyFile(params_path(id)); });
  if (!admit(id, file.path(), file.verifying_key())) check_vk_file_agrees(id, file);
  return file;
}

std::optional<DerivedKeyFile> KeyDirectory::open_derived(const CircuitId& id,
                                                         const Circuit& circuit,
                                                         const VerifyingKey& key) const {
  std::error_code failure;  // Opening the file will report it, with the file's name.
  if (!has_derived_key(id.kind) || !(fs::exists(derived_path(id), failure) || failure))
    return std::nullopt;
  DerivedKeyFile file(derived_path(id));
  file.check_fits(circuit, key);
  return file;
}

VerifyingKey KeyDirectory::verifying_key(const CircuitId& id) const {
  const bool has_vk = is_key_present(vk_path(id));
  const fs::path path = !has_vk && is_key_present(params_path(id)) ? params_path(id) : vk_path(id);
  require_present(id, path);
  VerifyingKey key = advising(has_vk ? fix_for_vk(id) : fix_for_damage(id),
                              [&] { return read_verifying_key(path); });
  admit(id, path, key);
  return key;
}

bool KeyDirectory::check_fully(const CircuitId& id, const Circuit& circuit,
                               const Progress& progress) const {
  const KeyFile file = open(id);
  return advising(fix_for_damage(id), [&] {
    file.check_fits(circuit);
    check_vk_file_agrees(id, file);
    if (admit(id, file.path(), file.verifying_key())) {
      about_key(file.path(), [&] { OfficialKey::of(id).params.check(file.path(), progress); });
      return true;
    }
    for (const Section section : kSections) {
      (section == Section::b_g2 ? check_points<G2> : check_points<G1>)(file, section, progress);
    }
    return false;
  });
}

void KeyDirectory::generate(const CircuitId& id, const Circuit& circuit, bool derived_too,
                            Backend& backend, const Progress& progress) const {
  const auto reference = derived_too ? std::optional(reference_witness(id, circuit)) : std::nullopt;
  const auto create = [](const fs::path& path, uint64_t size) {
    fs::create_directories(fs::absolute(path).parent_path());
    return about_key(path, [&] {
      return std::make_unique<OutputFile>(path, size, OutputFile::IfPresent::refuse);
    });
  };
  const uint64_t params_size = KeyLayout::of(circuit).file_size();
  const uint64_t derived_size = derived_too ? DerivedLayout::of(circuit).file_size() : 0;
  const auto vk = create(vk_path(id), VerifyingKey::encoded_size(circuit.input_count));
  const auto params = create(params_path(id), params_size);
  const auto derived = derived_too ? create(derived_path(id), derived_size) : nullptr;
  const auto progress_from = [&](uint64_t start) {
    return [&, start](uint64_t done, uint64_t /*total*/) {
      progress(start + done, params_size + derived_size);
    };
  };

  const Trapdoor trapdoor = Trapdoor::fresh();
  const VerifyingKey key = run_setup(circuit, trapdoor, backend, params->bytes(), progress_from(0));
  std::ranges::copy(key.encode(), vk->bytes().begin());
  if (derived) {
    run_derived_setup(circuit, trapdoor, key, *reference, backend, derived->bytes(),
                      progress_from(params_size));
  }
  about_key(params_path(id), [&] { params->publish(); });
  about_key(vk_path(id), [&] { vk->publish(); });
  if (derived) about_key(derived_path(id), [&] { derived->publish(); });
}

bool KeyDirectory::admit(const CircuitId& id, const fs::path& path, const VerifyingKey& key) const {
  if (OfficialKey::of(id).is_vk(key.encode())) return true;
  if (trust_ == Trust::development_too) return false;
  throw Error(Cause::bad_key, "{}: not the official {} key, so the chain would reject its proofs",
              path.string(), id.name())
      .with_fix(fmt::format("run `grotto params fetch {}`, or pass --dev-params to use it anyway",
                            id.name()));
}

void KeyDirectory::check_vk_file_agrees(const CircuitId& id, const KeyFile& file) const {
  const fs::path path = vk_path(id);
  advising(fix_for_vk(id), [&] {
    if (is_key_present(path) &&
        read_verifying_key(path).encode() != file.verifying_key().encode()) {
      throw Error(Cause::bad_key, "{}: it is not the verifying key of the .params file beside it",
                  path.string());
    }
  });
}

}  // namespace grotto
