#include "filecoin/key_directory.h"

#include <cstdlib>

#include "filecoin/official_keys.h"
#include "groth16/setup.h"

namespace grotto {
namespace {

namespace fs = std::filesystem;

void require_present(const CircuitId& id, const fs::path& path) {
  std::error_code failure;
  if (fs::exists(path, failure) || failure) return;
  throw Error(Cause::bad_key,
              "{}: missing: fetch the official {} key, or make one for tests with `grotto params "
              "generate {}`",
              path.string(), id.name(), id.name());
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

fs::path KeyDirectory::params_path(const CircuitId& id) const {
  return path_ / (OfficialKey::of(id).stem + ".params");
}

fs::path KeyDirectory::vk_path(const CircuitId& id) const {
  return path_ / (OfficialKey::of(id).stem + ".vk");
}

KeyFile KeyDirectory::open(const CircuitId& id) const {
  require_present(id, params_path(id));
  KeyFile file(params_path(id));
  if (!admit(id, file.path(), file.verifying_key())) check_vk_file_agrees(id, file);
  return file;
}

VerifyingKey KeyDirectory::verifying_key(const CircuitId& id) const {
  const fs::path path =
      !fs::exists(vk_path(id)) && fs::exists(params_path(id)) ? params_path(id) : vk_path(id);
  require_present(id, path);
  VerifyingKey key = read_verifying_key(path);
  admit(id, path, key);
  return key;
}

bool KeyDirectory::check_fully(const CircuitId& id, const Circuit& circuit,
                               const Progress& progress) const {
  const KeyFile file = open(id);
  file.check_fits(circuit);
  check_vk_file_agrees(id, file);
  if (admit(id, file.path(), file.verifying_key())) {
    about_key(file.path(), [&] { OfficialKey::of(id).check_params(file.path(), progress); });
    return true;
  }
  for (const Section section : kSections) {
    (section == Section::b_g2 ? check_points<G2> : check_points<G1>)(file, section, progress);
  }
  return false;
}

void KeyDirectory::generate(const CircuitId& id, const Circuit& circuit, Backend& backend,
                            const Progress& progress) const {
  fs::create_directories(path_);
  const auto create = [](const fs::path& path, uint64_t size) {
    return about_key(path, [&] { return OutputFile(path, size, OutputFile::IfPresent::refuse); });
  };
  OutputFile vk = create(vk_path(id), VerifyingKey::encoded_size(circuit.input_count));
  OutputFile params = create(params_path(id), KeyLayout::of(circuit).file_size());

  const VerifyingKey key = run_setup(circuit, Trapdoor::fresh(), backend, params.bytes(), progress);
  std::ranges::copy(key.encode(), vk.bytes().begin());
  about_key(params_path(id), [&] { params.publish(); });
  about_key(vk_path(id), [&] { vk.publish(); });
}

bool KeyDirectory::admit(const CircuitId& id, const fs::path& path, const VerifyingKey& key) const {
  if (OfficialKey::of(id).is_vk(key.encode())) return true;
  if (trust_ == Trust::development_too) return false;
  throw Error(Cause::bad_key,
              "{}: not the official {} key, so the chain would reject its proofs; pass "
              "--dev-params to use it anyway",
              path.string(), id.name());
}

void KeyDirectory::check_vk_file_agrees(const CircuitId& id, const KeyFile& file) const {
  const fs::path path = vk_path(id);
  if (fs::exists(path) && read_verifying_key(path).encode() != file.verifying_key().encode()) {
    throw Error(Cause::bad_key, "{}: it is not the verifying key of the .params file beside it",
                path.string());
  }
}

}  // namespace grotto
