#include "groth16/derived_key_file.h"

#include "base/checksum.h"
#include "base/parallel.h"

namespace grotto {

DerivedKeyFile::DerivedKeyFile(std::filesystem::path path)
    : path_(std::move(path)), file_(about_key(path_, [&] { return BulkFile(path_); })) {
  about_key(path_, [&] {
    header_ = DerivedHeader::read(file_);
    if (const uint64_t size = layout().file_size(); size != file_.size()) {
      throw bad_input("{}: it has {} bytes, not {}", file_.size() < size ? "truncated" : "damaged",
                      file_.size(), size);
    }
    seed_ = header_.seed();
    checksums_ = file_.read(DerivedHeader::kSize, layout().block_count() * sizeof(uint64_t));
  });
}

void DerivedKeyFile::check_counts(const Circuit& circuit) const {
  const auto check = [&](std::string_view what, uint32_t found, uint32_t wanted) {
    if (found == wanted) return;
    throw Error(Cause::bad_key, "{}: made for another circuit: it has {} {}, not {}",
                path_.string(), found, what, wanted);
  };
  const DerivedLayout wanted = DerivedLayout::of(circuit);
  check("rows", layout().row_count, wanted.row_count);
  check("variables", layout().variable_count, wanted.variable_count);
  check("field variables", layout().field_count, wanted.field_count);
}

void DerivedKeyFile::check_fits(const Circuit& circuit, const VerifyingKey& key) const {
  check_counts(circuit);
  if (header_.key_digest != DerivedHeader::digest_of(key)) {
    throw Error(Cause::bad_key, "{}: derived from another key than the .params file in use",
                path_.string());
  }
}

Witness DerivedKeyFile::reference(const Circuit& circuit) const {
  check_counts(circuit);
  Witness witness(circuit);
  about_key(path_, [&] {
    Bytes bits(layout().reference_bits().size);
    read_part(layout().reference_bits(), 0, bits);
    for (size_t first = 0; first < circuit.variable_count(); first += 64) {
      const auto word = load_little_endian<uint64_t>(ByteView(bits).subspan(first / 8));
      if (first + std::bit_width(word) > circuit.variable_count() ||
          (word & circuit.fields.words()[first / 64]) != 0) {
        throw bad_input("made for another circuit: its reference has a bit where this has none");
      }
      witness.bits.merge(first, word);
    }

    constexpr size_t kPerBlock = DerivedLayout::kBlockSize / sizeof(Bytes32);
    parallel_ranges(witness.fields.size(), kPerBlock, [&](size_t begin, size_t end) {
      std::vector<Bytes32> integers(end - begin);
      read_blocks(layout().reference_fields(), begin / kPerBlock,
                  {reinterpret_cast<uint8_t*>(integers.data()), integers.size() * sizeof(Bytes32)});
      for (size_t i = begin; i < end; ++i) {
        const std::optional<Fr> value = Fr::from_bytes(integers[i - begin]);
        if (!value) throw bad_input("damaged: value {} of its reference is not in the field", i);
        witness.fields[i] = *value;
      }
    });
  });
  return witness;
}

void DerivedKeyFile::read_encoded(DerivedSection section, uint64_t offset,
                                  std::span<uint8_t> into) const {
  about_key(path_, [&] { read_part(layout().part(section), offset, into); });
}

void DerivedKeyFile::read_points(DerivedSection section, size_t first,
                                 std::span<Affine<G1>> into) const {
  constexpr size_t kSize = DerivedLayout::kPointSize;
  static_assert(sizeof(Affine<G1>) == kSize);
  const std::span encoded(reinterpret_cast<uint8_t*>(into.data()), into.size_bytes());
  read_encoded(section, first * kSize, encoded);
  parallel_ranges(into.size(), DerivedLayout::kBlockPoints, [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) {
      try {
        into[i] = Affine<G1>::decode(encoded.subspan(i * kSize).first<kSize>());
      } catch (const Error& error) {
        throw Error(Cause::bad_key, "{}: section {}, point {}: {}", path_.string(),
                    section_name(section), first + i, error.what());
      }
    }
  });
}

void DerivedKeyFile::check_contents(const Circuit& circuit, const Progress& progress) const {
  reference(circuit);
  LargeArray<Affine<G1>> buffer(1 << 18);
  for (const DerivedSection section : kDerivedSections) {
    for (size_t first = 0; first < layout().count(section);) {
      const size_t count = std::min(buffer.size(), layout().count(section) - first);
      read_points(section, first, std::span(buffer).first(count));
      first += count;
      progress(layout().part(section).offset + first * DerivedLayout::kPointSize, file_.size());
    }
  }
}

void DerivedKeyFile::read_part(const Part& part, uint64_t offset, std::span<uint8_t> into) const {
  constexpr size_t kSize = DerivedLayout::kBlockSize;
  const uint64_t end = offset + into.size();
  if (end > part.size) throw bad_input("{} ends before byte {}", part.name, end);
  if (into.empty()) return;
  const size_t first_block = offset / kSize;
  parallel_ranges(
      divide_up(end, kSize) - first_block, BulkFile::kPieceSize / kSize,
      [&](size_t from_block, size_t to_block) {
        const uint64_t start = (first_block + from_block) * kSize;
        const size_t size = std::min((first_block + to_block) * kSize, part.size) - start;
        if (start >= offset && start + size <= end) {
          read_blocks(part, start / kSize, into.subspan(start - offset, size));
          return;
        }
        // A checksum covers its whole block, so the blocks at either end are read aside.
        Bytes whole(size);
        read_blocks(part, start / kSize, whole);
        const uint64_t from = std::max(start, offset);
        std::copy_n(&whole[from - start], std::min(start + size, end) - from, &into[from - offset]);
      });
}

void DerivedKeyFile::read_blocks(const Part& part, size_t first_block,
                                 std::span<uint8_t> into) const {
  constexpr size_t kSize = DerivedLayout::kBlockSize;
  file_.read_piece(part.offset + first_block * kSize, into);
  for (size_t block = first_block; !into.empty(); ++block) {
    const ByteView bytes = into.first(std::min(kSize, into.size()));
    const uint64_t start = part.offset + block * kSize;
    const size_t number = part.first_block + block;
    if (checksum(bytes, seed_ + number) !=
        load_little_endian<uint64_t>(ByteView(checksums_).subspan(number * sizeof(uint64_t)))) {
      throw bad_input("damaged: bytes {} to {}, in {}, fail their checksum", start,
                      start + bytes.size() - 1, part.name);
    }
    into = into.subspan(bytes.size());
  }
}

}  // namespace grotto
