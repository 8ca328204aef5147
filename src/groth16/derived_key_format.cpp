#include "groth16/derived_key_format.h"

#include "base/checksum.h"
#include "base/crypto.h"
#include "base/error.h"

namespace grotto {
namespace {

constexpr std::string_view kDerivedMagic = "GROTTODK";
constexpr size_t kCheckedHeaderSize = DerivedHeader::kSize - sizeof(uint64_t);

Affine<G1> decode_or_infinity(std::span<const uint8_t, DerivedLayout::kPointSize> bytes) {
  return std::ranges::equal(bytes, Affine<G1>().encode()) ? Affine<G1>()
                                                          : Affine<G1>::decode(bytes);
}

}  // namespace

std::string_view section_name(DerivedSection section) {
  return section == DerivedSection::g ? "g" : "l*";
}

std::array<DerivedLayout::Part, 4> DerivedLayout::parts() const {
  std::array<Part, 4> parts{
      Part{.name = "the reference's bits",
           .size = divide_up(variable_count, 64) * sizeof(uint64_t)},
      Part{.name = "the reference's fields", .size = field_count * sizeof(Bytes32)},
      Part{.name = "section g", .size = row_count * kPointSize},
      Part{.name = "section l*", .size = variable_count * kPointSize}};
  for (size_t i = 1; i < parts.size(); ++i) parts[i].first_block = parts[i - 1].end_block();
  parts[0].offset = DerivedHeader::kSize + parts.back().end_block() * sizeof(uint64_t);
  for (size_t i = 1; i < parts.size(); ++i) parts[i].offset = parts[i - 1].end();
  return parts;
}

Bytes32 DerivedHeader::digest_of(const VerifyingKey& key) { return sha256({key.encode()}); }

DerivedHeader DerivedHeader::read(const InputFile& file) {
  const Bytes bytes = file.read(0, std::min<uint64_t>(kSize, file.size()));
  if (!kDerivedMagic.starts_with(as_text(bytes).substr(0, kDerivedMagic.size()))) {
    throw bad_input("not a derived key: it does not start with {}", kDerivedMagic);
  }
  if (bytes.size() < kSize) {
    throw bad_input("truncated: its header has {} bytes, not {}", bytes.size(), kSize);
  }
  ByteReader reader(ByteView(bytes).subspan(kDerivedMagic.size()));
  const auto take_count = [&] { return load_little_endian<uint32_t>(reader.take(4)); };
  // The version comes before the checksum, which a later format may compute in another way.
  if (const uint32_t version = take_count(); version > kVersion) {
    throw bad_input("made by a newer Grotto: its format is version {}, and this one reads {}",
                    version, kVersion);
  }
  if (checksum(ByteView(bytes).first(kCheckedHeaderSize), 0) !=
      load_little_endian<uint64_t>(ByteView(bytes).subspan(kCheckedHeaderSize))) {
    throw bad_input("damaged: its header fails its checksum");
  }

  DerivedHeader header{.layout = {take_count(), take_count(), take_count()}};
  std::ranges::copy(reader.take(sizeof(Bytes32)), header.key_digest.begin());
  header.constant = in_context("damaged: its constant", [&] {
    return decode_or_infinity(reader.take<DerivedLayout::kPointSize>());
  });
  return header;
}

Bytes DerivedHeader::encode() const {
  Bytes bytes(kDerivedMagic.begin(), kDerivedMagic.end());
  for (const uint32_t count :
       {kVersion, layout.row_count, layout.variable_count, layout.field_count}) {
    append(bytes, little_endian(count));
  }
  append(bytes, key_digest);
  append(bytes, constant.encode());
  append(bytes, little_endian(checksum(bytes, 0)));
  return bytes;
}

uint64_t DerivedHeader::seed() const {
  return load_little_endian<uint64_t>(ByteView(encode()).subspan(kCheckedHeaderSize));
}

}  // namespace grotto
