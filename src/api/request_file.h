// Errors thrown here name the file.
#pragma once

#include <filesystem>
#include <variant>

#include "filecoin/request.h"

namespace grotto {

// Leaves room to indent the largest real input.
inline constexpr uint64_t kMaxInputFileSize = 512 * kMiB;

// Reads a SubmitProofRequest in protobuf's JSON form. Any other JSON is taken for a C1 output.
Request read_request_file(const std::filesystem::path& path);

// Empty unless the text is a JSON object with a proof kind.
std::optional<Request> try_parse_request(std::string_view text);

void write_request_file(const std::filesystem::path& path, Request request);

// cuzk-bench's forms give only the proofs: a JSON array of base64 strings, or one proof in bincode.
using VanillaFile = std::variant<std::vector<std::string>, Request>;

VanillaFile read_vanilla_file(const std::filesystem::path& path);

}  // namespace grotto
