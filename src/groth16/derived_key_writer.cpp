#include "groth16/derived_key_writer.h"

#include "base/checksum.h"
#include "base/error.h"
#include "base/parallel.h"

namespace grotto {
namespace {

// Writes blocks, each with its entry in the list of checksums.
class BlockWriter {
 public:
  BlockWriter(const DerivedHeader& header, const WriteAt& write)
      : seed_(header.seed()), write_(write) {}

  // `offset` is within the part, and at the start of a block.
  void put(const DerivedLayout::Part& part, uint64_t offset, ByteView bytes) const {
    constexpr size_t kSize = DerivedLayout::kBlockSize;
    const size_t first = part.first_block + offset / kSize;
    std::vector<uint64_t> sums(divide_up(bytes.size(), kSize));
    parallel_ranges(bytes.size(), kSize, [&](size_t begin, size_t end) {
      const ByteView block = bytes.subspan(begin, end - begin);
      sums[begin / kSize] = checksum(block, seed_ + first + begin / kSize);
      write_(part.offset + offset + begin, block);
    });
    write_(DerivedHeader::kSize + first * sizeof(uint64_t), view_of(sums));
  }

  template <class T>
  static ByteView view_of(const std::vector<T>& items) {
    return {reinterpret_cast<const uint8_t*>(items.data()), items.size() * sizeof(T)};
  }

 private:
  uint64_t seed_;
  const WriteAt& write_;
};

void write_reference(const BlockWriter& writer, const DerivedLayout& layout,
                     const Witness& reference) {
  writer.put(layout.reference_bits(), 0, BlockWriter::view_of(reference.bits.words()));
  constexpr size_t kPerBlock = DerivedLayout::kBlockSize / sizeof(Bytes32);
  parallel_ranges(reference.fields.size(), kPerBlock, [&](size_t begin, size_t end) {
    Bytes integers;
    for (size_t i = begin; i < end; ++i) append(integers, reference.fields[i].to_bytes());
    writer.put(layout.reference_fields(), begin * sizeof(Bytes32), integers);
  });
}

// A prover's decoder refuses infinity. A base is a polynomial in τ, so short of a negligible chance
// it vanishes only for an input that is not in C, under a reference whose rows are degenerate.
void refuse_infinity(DerivedSection section, size_t first, ByteView encoded) {
  constexpr uint8_t kInfinityFlag = 0x40;
  for (size_t i = 0; i < encoded.size(); i += DerivedLayout::kPointSize) {
    if ((encoded[i] & kInfinityFlag) == 0) continue;
    throw Error(Cause::unsupported, "base {} of section {} would be the point at infinity",
                first + i / DerivedLayout::kPointSize, section_name(section));
  }
}

}  // namespace

void write_derived_key(const DerivedKeyContents& contents, size_t buffer_points,
                       const WriteAt& write) {
  const DerivedLayout layout = DerivedLayout::of(contents.circuit);
  const DerivedHeader header{layout, DerivedHeader::digest_of(contents.key), contents.constant};
  write(0, header.encode());
  const BlockWriter writer(header, write);
  write_reference(writer, layout, contents.reference);

  const size_t blocks = divide_up(buffer_points, DerivedLayout::kBlockPoints);
  LargeArray<uint8_t> buffer(blocks * DerivedLayout::kBlockSize);
  for (const DerivedSection section : kDerivedSections) {
    const DerivedLayout::Part part = layout.part(section);
    for (uint64_t offset = 0; offset < part.size; offset += buffer.size()) {
      const auto encoded = std::span(buffer).first(std::min(buffer.size(), part.size - offset));
      contents.encode(section, offset / DerivedLayout::kPointSize, encoded);
      refuse_infinity(section, offset / DerivedLayout::kPointSize, encoded);
      writer.put(part, offset, encoded);
    }
  }
}

}  // namespace grotto
