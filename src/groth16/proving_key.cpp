#include "groth16/proving_key.h"

namespace grotto {
namespace {

Section plain_source(const KeySection& section) { return kPlainSources.at(section.index()); }

DerivedSection derived_source(const KeySection& section) {
  return kDerivedSections.at(section.index());
}

decltype(auto) from_derived_file(const auto& read) {
  try {
    return read();
  } catch (const Error& error) {
    if (error.cause() == Cause::host) throw;
    throw Error(Cause::bad_derived_key, "{}", error.what());
  }
}

}  // namespace

ProvingKey::ProvingKey(KeyFile file, const Circuit& circuit, std::optional<DerivedKeyFile> derived)
    : file_(std::move(file)),
      derived_(std::move(derived)),
      shape_(KeyShape::of(circuit, derived_ ? KeyForm::derived : KeyForm::plain)) {
  file_.check_fits(circuit);
  if (derived_) from_derived_file([&] { derived_->check_fits(circuit, verifying_key()); });
}

const std::filesystem::path& ProvingKey::path_of(const KeySection& section) const {
  return section.file == SourceFile::params ? file_.path() : derived_.value().path();
}

void ProvingKey::read_encoded(const KeySection& section, uint64_t offset,
                              std::span<uint8_t> into) const {
  if (section.file == SourceFile::params)
    return file_.read_encoded(plain_source(section), offset, into);
  from_derived_file([&] { derived_.value().read_encoded(derived_source(section), offset, into); });
}

void ProvingKey::read_points(const KeySection& section, size_t first,
                             std::span<Affine<G1>> into) const {
  if (section.file == SourceFile::params)
    return file_.read_points(plain_source(section), first, into);
  from_derived_file([&] { derived_.value().read_points(derived_source(section), first, into); });
}

void ProvingKey::read_points(const KeySection& section, size_t first,
                             std::span<Affine<G2>> into) const {
  file_.read_points(plain_source(section), first, into);
}

Witness ProvingKey::read_reference() const {
  return from_derived_file([&] { return derived_.value().reference(circuit()); });
}

}  // namespace grotto
