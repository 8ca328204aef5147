// The parts of Rust's bincode 1 format that vanilla proofs use.
#pragma once

#include <string>

#include "filecoin/vanilla.h"

namespace grotto {

class BincodeReader {
 public:
  explicit BincodeReader(std::string_view data) : reader_(as_bytes(data)) {}

  uint64_t integer() { return load_little_endian<uint64_t>(reader_.take(sizeof(uint64_t))); }
  Fr element(std::string_view what) { return decode_element(reader_.take(sizeof(Bytes32)), what); }
  MerkleProof merkle_proof();

  // Reads a length, then calls `read_item` that many times.
  template <std::invocable ReadItem>
  auto list(std::string_view what, size_t longest, ReadItem&& read_item) {
    std::vector<std::invoke_result_t<ReadItem>> items;
    const size_t count = length(what, longest);
    items.reserve(count);
    while (items.size() < count) items.push_back(read_item());
    return items;
  }

  size_t length(std::string_view what, size_t longest);

 private:
  void read_levels(MerkleProof& proof);

  ByteReader reader_;
};

class BincodeWriter {
 public:
  void integer(uint64_t value) { data_ += as_text(little_endian(value)); }
  void element(const Fr& value) { data_ += as_text(value.to_bytes()); }
  void merkle_proof(const MerkleProof& proof, const Tree& tree, unsigned tiers);

  std::string finish() && { return std::move(data_); }

 private:
  void write_levels(const MerklePath& path, std::span<const Tree::Level> levels);

  std::string data_;
};

}  // namespace grotto
