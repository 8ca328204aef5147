#include "api/request_file.h"

#include <google/protobuf/util/json_util.h>

#include "api/request_message.h"
#include "base/error.h"
#include "base/json/json_fault.h"
#include "base/json/json_slice.h"
#include "base/os/file.h"

namespace grotto {
namespace {

void check_proof_count(const JsonSlice& proofs, size_t count) {
  if (count > kMostVanillaProofs) {
    throw bad_input("{} has {} vanilla proofs, and the limit is {}", proofs.key(), count,
                    kMostVanillaProofs);
  }
}

// Protobuf's JSON form has two spellings for each field, and takes null to mean that it is absent.
std::optional<JsonSlice> find_field(const JsonObject& fields, std::string_view camel_case,
                                    std::string_view snake_case) {
  if (fields.count({camel_case, snake_case}) > 1) throw bad_input("{} is given twice", camel_case);
  auto value = fields.find(camel_case);
  if (!value) value = fields.find(snake_case);
  return value && !value->is_null() ? value : std::nullopt;
}

// Protobuf's parser copies a value several times and has no limit on counts, so it is given only
// the small fields.
cuzk::v1::SubmitProofRequest read_message(const JsonObject& fields) {
  cuzk::v1::SubmitProofRequest message;
  const auto status = google::protobuf::util::JsonStringToMessage(
      fields.without({"vanillaProof", "vanilla_proof", "vanillaProofs", "vanilla_proofs"}),
      &message);
  if (!status.ok()) throw bad_input("{}", quote(std::string(status.message())));

  const auto decode = [](const JsonSlice& text) {
    return in_context(text.key(), [&] { return std::string(as_text(text.lenient_base64())); });
  };
  if (const auto proof = find_field(fields, "vanillaProof", "vanilla_proof"))
    message.set_vanilla_proof(decode(*proof));
  if (const auto proofs = find_field(fields, "vanillaProofs", "vanilla_proofs")) {
    check_proof_count(*proofs, proofs->size());
    proofs->for_each_item(
        [&](const JsonSlice& proof) { message.add_vanilla_proofs(decode(proof)); });
  }
  return message;
}

bool is_request(const JsonObject& fields) { return fields.count({"proofKind", "proof_kind"}) > 0; }

Request request_of(const JsonObject& fields) {
  auto message = in_context("not a valid request", [&] { return read_message(fields); });
  return take_request(message);
}

std::vector<std::string> vanilla_proofs_in(const JsonSlice& array) {
  check_proof_count(array, array.size());
  std::vector<std::string> proofs;
  array.for_each_item([&](const JsonSlice& item) { proofs.emplace_back(as_text(item.base64())); });
  return proofs;
}

template <class Read>
auto read_input_file(const std::filesystem::path& path, const Read& read) {
  return in_context(path.string(), [&] {
    const Bytes contents = read_file(path, kMaxInputFileSize);
    return locating_json_faults(as_text(contents), [&] { return read(as_text(contents)); });
  });
}

}  // namespace

Request read_request_file(const std::filesystem::path& path) {
  return read_input_file(path, [](std::string_view text) {
    const JsonObject fields((JsonSlice(text)));
    if (is_request(fields)) return request_of(fields);
    return Request{.kind = ProofKind::porep, .vanilla_proof = std::string(without_bom(text))};
  });
}

std::optional<Request> try_parse_request(std::string_view text) {
  std::optional<JsonObject> fields;
  try {
    fields.emplace(JsonSlice(text));
  } catch (const Error&) {
    return std::nullopt;
  }
  return is_request(*fields) ? std::optional(request_of(*fields)) : std::nullopt;
}

void write_request_file(const std::filesystem::path& path, Request request) {
  in_context(path.string(), [&] {
    std::string text;
    const auto status =
        google::protobuf::util::MessageToJsonString(to_message(std::move(request)), &text);
    if (!status.ok()) throw Error(Cause::host, "{}", std::string(status.message()));
    write_file(path, as_bytes(text += '\n'));
  });
}

VanillaFile read_vanilla_file(const std::filesystem::path& path) {
  return read_input_file(path, [](std::string_view text) -> VanillaFile {
    // Bincode's lengths are full of zero bytes, and JSON has none.
    if (text.find('\0') != std::string_view::npos) return std::vector{std::string(text)};
    const JsonSlice document(text, "the file");
    if (!document.source().starts_with('{')) return vanilla_proofs_in(document);
    const JsonObject fields(document);
    if (!is_request(fields))
      throw bad_input("it is neither a request nor a list of vanilla proofs");
    return request_of(fields);
  });
}

}  // namespace grotto
