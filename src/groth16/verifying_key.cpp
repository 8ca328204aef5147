#include "groth16/verifying_key.h"

#include "base/error.h"

namespace grotto {
namespace {

// Filecoin's largest circuit has 25,840.
constexpr uint32_t kMaxInputs = 1 << 20;

uint32_t checked_input_count(ByteView bytes) {
  const auto count = load_big_endian<uint32_t>(bytes);
  if (count == 0 || count > kMaxInputs) {
    throw bad_input("not a Groth16 key: it claims {} inputs", count);
  }
  return count;
}

template <class Group>
void read_point(ByteReader& reader, std::string_view name, Affine<Group>& point) {
  point = in_context(
      name, [&] { return Affine<Group>::decode(reader.take<Affine<Group>::kEncodedSize>()); });
}

}  // namespace

Bytes VerifyingKey::read_encoding(const InputFile& file) {
  const uint32_t count = checked_input_count(file.read(kFixedPartSize, sizeof(uint32_t)));
  if (encoded_size(count) > file.size()) {
    throw bad_input("truncated: section ic ends at byte {}, but the file has only {}",
                    encoded_size(count), file.size());
  }
  return file.read(0, encoded_size(count));
}

VerifyingKey VerifyingKey::decode(ByteReader& reader) {
  VerifyingKey key;
  read_point(reader, "alpha", key.alpha);
  read_point(reader, "beta in G1", key.beta_g1);
  read_point(reader, "beta in G2", key.beta);
  read_point(reader, "gamma", key.gamma);
  read_point(reader, "delta in G1", key.delta_g1);
  read_point(reader, "delta in G2", key.delta);
  key.inputs.resize(checked_input_count(reader.take(sizeof(uint32_t))));
  for (size_t i = 0; i < key.inputs.size(); ++i) {
    read_point(reader, fmt::format("section ic, point {}", i), key.inputs[i]);
  }
  return key;
}

Bytes VerifyingKey::encode() const {
  Bytes bytes;
  const auto write = [&](const auto&... points) { (append(bytes, points.encode()), ...); };
  write(alpha, beta_g1, beta, gamma, delta_g1, delta);
  append(bytes, big_endian(static_cast<uint32_t>(inputs.size())));
  for (const auto& point : inputs) write(point);
  return bytes;
}

}  // namespace grotto
