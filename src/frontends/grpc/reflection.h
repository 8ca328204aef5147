#pragma once

#include <grpcpp/generic/async_generic_service.h>
#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/server_builder.h>

namespace grotto {

// gRPC's own reflection service parses a request of any length, and tiny fields take forty times
// their size. So it runs on a server that has no port, and is passed only short requests.
class Reflection {
 public:
  // The services are only described, and get no calls. They must outlive this.
  explicit Reflection(std::initializer_list<grpc::Service*> listed);

  // gRPC adds reflection to every server that it builds, unless this is called.
  static void leave_out_of(grpc::ServerBuilder& builder);

  static bool serves(std::string_view method) { return method.starts_with("/grpc.reflection."); }
  grpc::ServerGenericBidiReactor* start_call(const std::string& method);

 private:
  std::unique_ptr<grpc::Server> server_;
  grpc::GenericStub stub_;
};

}  // namespace grotto
