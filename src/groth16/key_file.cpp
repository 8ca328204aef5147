#include "groth16/key_file.h"

#include "base/parallel.h"

namespace grotto {
namespace {

// A download manager gives a file its full size at once, and fills it in later. No point is written
// as zeros, so they mark a part that has not arrived. The next section's count must be zero too,
// since a section that a derived key replaces may be a hole in a sound file.
void check_has_arrived(const InputFile& file, const KeyLayout& layout, Section section) {
  const uint64_t last =
      layout.offset(section) + left_after(layout.size(section), point_size(section));
  const size_t size = point_size(section) + (section == kSections.back() ? 0 : sizeof(uint32_t));
  if (last + size <= file.size() && file.read(last, size) == Bytes(size)) {
    throw bad_input("incomplete: section {} ends in zeros, as an unfinished download leaves it",
                    section_name(section));
  }
}

}  // namespace

KeyFile::KeyFile(std::filesystem::path path)
    : path_(std::move(path)), file_(about_key(path_, [&] { return BulkFile(path_); })) {
  about_key(path_, [&] {
    const Bytes encoding = VerifyingKey::read_encoding(file_);
    ByteReader reader(encoding);
    verifying_key_ = VerifyingKey::decode(reader);

    layout_.input_count = verifying_key_.inputs.size();
    for (const Section section : kSections) {
      layout_.counts[static_cast<size_t>(section)] =
          load_big_endian<uint32_t>(file_.read(layout_.count_offset(section), sizeof(uint32_t)));
      const uint64_t end = layout_.offset(section) + layout_.size(section);
      if (end > file_.size()) {
        throw bad_input("truncated: section {} ends at byte {}, but the file has only {}",
                        section_name(section), end, file_.size());
      }
      check_has_arrived(file_, layout_, section);
    }
  });
}

void KeyFile::check_fits(const Circuit& circuit) const {
  const auto check = [&](std::string_view section, uint32_t found, uint32_t wanted) {
    if (found == wanted) return;
    throw Error(Cause::bad_key, "{}: made for another circuit: section {} has {} points, not {}",
                path_.string(), section, found, wanted);
  };
  const KeyLayout wanted = KeyLayout::of(circuit);
  check("ic", layout_.input_count, wanted.input_count);
  for (const Section section : kSections) {
    check(section_name(section), layout_.count(section), wanted.count(section));
  }
}

void KeyFile::read_encoded(Section section, uint64_t offset, std::span<uint8_t> into) const {
  const uint64_t start = layout_.offset(section) + offset;
  about_key(path_, [&] { file_.read_pieces(start, into); });
}

double KeyFile::measure_reading() const {
  return about_key(path_, [&] { return file_.measure_reading(); });
}

template <class Group>
void KeyFile::read_points(Section section, size_t first, std::span<Affine<Group>> into) const {
  constexpr size_t kSize = Affine<Group>::kEncodedSize;
  parallel_ranges(into.size(), 1 << 12, [&](size_t begin, size_t end) {
    Bytes encoded((end - begin) * kSize);
    read_encoded(section, (first + begin) * kSize, encoded);
    ByteReader reader(encoded);
    for (size_t i = begin; i < end; ++i) {
      try {
        into[i] = Affine<Group>::decode(reader.take<kSize>());
      } catch (const Error& error) {
        throw Error(Cause::bad_key, "{}: section {}, point {}: {}", path_.string(),
                    section_name(section), first + i, error.what());
      }
    }
  });
}

template void KeyFile::read_points(Section, size_t, std::span<Affine<G1>>) const;
template void KeyFile::read_points(Section, size_t, std::span<Affine<G2>>) const;

}  // namespace grotto
