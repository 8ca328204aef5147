#include "frontends/grpc/wire_format.h"

#include "api/proving.pb.h"
#include "frontends/grpc/call_failure.h"

namespace grotto {
namespace {

using Submit = cuzk::v1::SubmitProofRequest;

constexpr size_t kMostVanillaProofs = 1 << 16;
constexpr size_t kMostFields = 2 * kMostVanillaProofs;
constexpr size_t kLongestSmallField = 4 * kKiB;  // Any but the vanilla proofs.

enum class WireType : uint8_t { varint = 0, fixed64 = 1, bytes = 2, fixed32 = 5 };

struct WireField {
  uint64_t number = 0;
  WireType type = WireType::varint;
  uint64_t value = 0;         // A varint's value, or the size that any other field should have.
  std::string_view contents;  // Shorter than `value` if the input ends early.

  bool is_cut() const { return type != WireType::varint && contents.size() < value; }
};

std::optional<uint64_t> take_varint(std::string_view& rest) {
  uint64_t value = 0;
  for (unsigned shift = 0; shift < 64 && !rest.empty(); shift += 7) {
    const auto byte = static_cast<uint8_t>(rest.front());
    rest.remove_prefix(1);
    value |= uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return value;
  }
  return std::nullopt;
}

std::optional<WireField> take_field(std::string_view& rest) {
  const uint64_t tag = take_varint(rest).value_or(0);
  WireField field{.number = tag >> 3, .type = static_cast<WireType>(tag & 7)};
  std::optional<uint64_t> value;
  if (field.type == WireType::varint || field.type == WireType::bytes) value = take_varint(rest);
  if (field.type == WireType::fixed64) value = 8;
  if (field.type == WireType::fixed32) value = 4;
  if (!value || field.number == 0 || tag > UINT32_MAX) return std::nullopt;
  field.value = *value;
  if (field.type != WireType::varint) field.contents = rest.substr(0, field.value);
  rest.remove_prefix(field.contents.size());
  return field;
}

class RequestParser {
 public:
  RequestParser(const char* start, const std::function<void(size_t)>& has_read)
      : start_(start), has_read_(has_read) {}

  void merge(std::string_view rest, google::protobuf::Message& message) {
    while (!rest.empty()) {
      const std::string_view from_field = rest;
      const std::optional<WireField> field = take_field(rest);
      if (!field || field->is_cut()) throw ProtocolFailure::malformed();
      if (++field_count_ > kMostFields)
        throw bad_input("the request has more than {} fields", kMostFields);
      merge_field(*field, from_field.substr(0, from_field.size() - rest.size()), message);
      has_read_(rest.data() - start_);
    }
  }

 private:
  void merge_field(const WireField& field, std::string_view encoded,
                   google::protobuf::Message& message) {
    const auto* known = message.GetDescriptor()->FindFieldByNumber(static_cast<int>(field.number));
    if (known == nullptr) return;
    if (field.type == WireType::bytes) {
      if (known->message_type() != nullptr)
        return merge(field.contents, *message.GetReflection()->MutableMessage(&message, known));
      if (std::string* proof = place_for_proof(field, message)) return copy(field.contents, *proof);
    }
    if (field.contents.size() > kLongestSmallField)
      throw bad_input("{} is far too long, at {} bytes", known->name(), field.contents.size());
    if (!message.MergeFromString(std::string(encoded))) throw ProtocolFailure::malformed();
    message.DiscardUnknownFields();  // Protobuf keeps a field of the wrong type as an unknown one.
  }

  static std::string* place_for_proof(const WireField& field, google::protobuf::Message& message) {
    auto* submit = dynamic_cast<Submit*>(&message);
    if (submit == nullptr) return nullptr;
    if (field.number == Submit::kVanillaProofFieldNumber) return submit->mutable_vanilla_proof();
    if (field.number != Submit::kVanillaProofsFieldNumber) return nullptr;
    if (std::cmp_greater_equal(submit->vanilla_proofs_size(), kMostVanillaProofs))
      throw bad_input("the request has more than {} vanilla_proofs", kMostVanillaProofs);
    return submit->add_vanilla_proofs();
  }

  void copy(std::string_view contents, std::string& into) const {
    std::string().swap(into);
    into.reserve(contents.size());
    while (!contents.empty()) {
      const std::string_view step = contents.substr(0, kMiB);
      into.append(step);
      contents.remove_prefix(step.size());
      has_read_(contents.data() - start_);
    }
  }

  const char* start_;
  const std::function<void(size_t)>& has_read_;
  size_t field_count_ = 0;
};

}  // namespace

RequestPreview preview_request(std::string_view first_bytes) {
  // Field 1 is a SubmitProofRequest's id, or a ProveRequest's `submit`. Only the latter is long.
  std::string_view after_first = first_bytes;
  const std::optional<WireField> first = take_field(after_first);
  if (first && first->number == 1 && first->value > kLongestRequestId)
    first_bytes = first->contents;

  RequestPreview preview;
  while (const std::optional<WireField> field = take_field(first_bytes)) {
    if (field->number == Submit::kRequestIdFieldNumber)
      preview.id = field->contents.substr(0, kLongestRequestId);
    if (field->number == Submit::kProofKindFieldNumber && field->value - 1 < kProofKinds.size())
      preview.kind = kProofKinds.at(field->value - 1);
  }
  return preview;
}

void parse_request(std::string_view wire, google::protobuf::Message& message,
                   const std::function<void(size_t)>& has_read) {
  RequestParser(wire.begin(), has_read).merge(wire, message);
}

}  // namespace grotto
