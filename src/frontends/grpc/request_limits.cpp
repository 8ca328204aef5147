#include "frontends/grpc/request_limits.h"

#include <google/protobuf/io/coded_stream.h>
#include <grpcpp/support/proto_buffer_reader.h>

#include "api/proving.pb.h"
#include "frontends/grpc/call_failure.h"

namespace grotto {
namespace {

using google::protobuf::FieldDescriptor;
using Submit = cuzk::v1::SubmitProofRequest;

constexpr size_t kMostVanillaProofs = 1 << 16;
constexpr size_t kMostFields = 2 * kMostVanillaProofs;
constexpr int kLongestSmallField = 4 * kKiB;  // Any but the vanilla proofs.

enum class WireType : uint8_t { varint = 0, fixed64 = 1, bytes = 2, fixed32 = 5 };

bool is_submit_field(const FieldDescriptor* field, int number) {
  return field == Submit::descriptor()->FindFieldByNumber(number);
}

// Each `pass_` method returns whether the encoding was sound.
struct FieldCount {
  bool pass_message(const google::protobuf::Descriptor& type) {
    while (const uint32_t tag = input.ReadTag()) {
      if (++fields > kMostFields)
        throw bad_input("the request has more than {} fields", kMostFields);
      if (!pass_field(type.FindFieldByNumber(tag >> 3), static_cast<WireType>(tag & 7)))
        return false;
    }
    return input.ConsumedEntireMessage();
  }

  bool pass_field(const FieldDescriptor* field, WireType type) {
    if (type == WireType::fixed64) return input.Skip(8);
    if (type == WireType::fixed32) return input.Skip(4);
    if (int size = 0; type == WireType::bytes)
      return input.ReadVarintSizeAsInt(&size) && pass_bytes(field, size);
    uint64_t value = 0;
    if (type != WireType::varint || !input.ReadVarint64(&value)) return false;
    const uint32_t index = value - 1;  // Protobuf, too, keeps only 32 bits of an enumeration.
    if (is_submit_field(field, Submit::kProofKindFieldNumber) && index < kProofKinds.size())
      label.kind = kProofKinds.at(index);
    return true;
  }

  bool pass_bytes(const FieldDescriptor* field, int size) {
    if (field != nullptr && field->message_type() != nullptr) {
      const auto outer_limit = input.PushLimit(size);
      const bool is_sound = pass_message(*field->message_type());
      input.PopLimit(outer_limit);
      return is_sound;
    }
    if (is_submit_field(field, Submit::kVanillaProofsFieldNumber)) {
      if (++vanilla_proofs > kMostVanillaProofs)
        throw bad_input("the request has more than {} vanilla_proofs", kMostVanillaProofs);
    } else if (field != nullptr && !is_submit_field(field, Submit::kVanillaProofFieldNumber)) {
      if (size > kLongestSmallField)
        throw bad_input("{} is far too long, at {} bytes", field->name(), size);
      if (is_submit_field(field, Submit::kRequestIdFieldNumber))
        return input.ReadString(&label.id, size);
    }
    return input.Skip(size);
  }

  google::protobuf::io::CodedInputStream& input;
  RequestLabel& label;
  size_t fields = 0;
  size_t vanilla_proofs = 0;
};

}  // namespace

void check_limits(grpc::ByteBuffer& bytes, const google::protobuf::Descriptor& type,
                  RequestLabel& label) {
  grpc::ProtoBufferReader reader(&bytes);
  google::protobuf::io::CodedInputStream input(&reader);
  if (!FieldCount{input, label}.pass_message(type)) throw ProtocolFailure::malformed();
}

}  // namespace grotto
