#include "api/request_file.h"

#include <google/protobuf/util/json_util.h>

#include "api/request_message.h"
#include "base/error.h"
#include "base/file.h"
#include "base/json.h"

namespace grotto {
namespace {

bool is_request(std::string_view text) {
  const JsonDocument document(text);
  return document.root().find("proofKind") || document.root().find("proof_kind");
}

}  // namespace

Request read_request_file(const std::filesystem::path& path) {
  return in_context(path.string(), [&] {
    const Bytes contents = read_file(path, kMaxInputFileSize);
    std::string text(without_bom(as_text(contents)));
    if (!is_request(text))
      return Request{.kind = ProofKind::porep, .vanilla_proof = std::move(text)};

    cuzk::v1::SubmitProofRequest message;
    const auto status = google::protobuf::util::JsonStringToMessage(text, &message);
    if (!status.ok())
      throw bad_input("not a valid request: {}", quote(std::string(status.message())));
    return take_request(message);
  });
}

void write_request_file(const std::filesystem::path& path, Request request) {
  in_context(path.string(), [&] {
    std::string text;
    const auto status =
        google::protobuf::util::MessageToJsonString(to_message(std::move(request)), &text);
    if (!status.ok()) throw Error(Cause::system, "{}", std::string(status.message()));
    write_file(path, as_bytes(text += '\n'));
  });
}

std::vector<std::string> read_vanilla_proofs_file(const std::filesystem::path& path) {
  const Bytes contents =
      in_context(path.string(), [&] { return read_file(path, kMaxInputFileSize); });
  try {
    const JsonDocument document(as_text(contents));
    std::vector<std::string> proofs;
    for (const Json& item : document.root().items(document.root().size())) {
      proofs.emplace_back(as_text(from_base64(item.text())));
    }
    return proofs;
  } catch (const Error&) {
    return {std::string(as_text(contents))};
  }
}

}  // namespace grotto
