#include "frontends/grpc/call_failure.h"

namespace grotto {
namespace {

grpc::StatusCode code_of(Cause cause) {
  switch (cause) {
    case Cause::bad_input:
      return grpc::StatusCode::INVALID_ARGUMENT;
    case Cause::unsupported:
      return grpc::StatusCode::UNIMPLEMENTED;
    case Cause::bad_key:
      return grpc::StatusCode::FAILED_PRECONDITION;
    case Cause::overloaded:
    case Cause::device_full:
      return grpc::StatusCode::RESOURCE_EXHAUSTED;
    default:
      return grpc::StatusCode::UNAVAILABLE;
  }
}

}  // namespace

grpc::Status status_of(const Error& error) {
  return {code_of(error.cause()), describe_failure(error)};
}

grpc::Status guarded(const std::function<void()>& handle) {
  try {
    handle();
    return grpc::Status::OK;
  } catch (const Error& error) {
    return status_of(error);
  } catch (const ProtocolFailure& failure) {
    return failure.status();
  } catch (const std::exception& error) {
    return status_of(Error(Cause::host, "{}", error.what()));
  }
}

}  // namespace grotto
