// Errors thrown here name the file.
#pragma once

#include <filesystem>

#include "filecoin/request.h"

namespace grotto {

// Leaves room to indent the largest real input.
inline constexpr uint64_t kMaxInputFileSize = 512 * kMiB;

// Reads a SubmitProofRequest in protobuf's JSON form. Any other JSON is taken for a C1 output.
Request read_request_file(const std::filesystem::path& path);

void write_request_file(const std::filesystem::path& path, Request request);

// cuzk-bench's form: a JSON array of base64 strings, or else one vanilla proof as it is.
std::vector<std::string> read_vanilla_proofs_file(const std::filesystem::path& path);

}  // namespace grotto
