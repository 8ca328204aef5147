#pragma once

#include <grpcpp/support/status.h>

#include <functional>

#include "base/error.h"

namespace grotto {

// A failure of the protocol itself, for which callers expect gRPC's own code and wording.
struct ProtocolFailure : std::runtime_error {
  ProtocolFailure(grpc::StatusCode status_code, const std::string& message)
      : std::runtime_error(message), code(status_code) {}

  static ProtocolFailure malformed() {
    return {grpc::StatusCode::INTERNAL, "the request is not a valid protobuf message"};
  }

  grpc::Status status() const { return {code, what()}; }

  grpc::StatusCode code;
};

grpc::Status status_of(const Error& error);

// Runs a call's handler, and turns whatever it throws into the call's status.
grpc::Status guarded(const std::function<void()>& handle);

}  // namespace grotto
