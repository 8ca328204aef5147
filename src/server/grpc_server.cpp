#include "server/grpc_server.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/server_builder.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "api/health.pb.h"
#include "api/request_message.h"
#include "server/config_values.h"
#include "server/introspection_service.h"
#include "server/proving_service.h"

namespace grotto {
namespace {

// gRPC replaces any socket that it finds at the path, which is right only for a dead daemon's.
void prepare_socket(const std::filesystem::path& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.native().size() >= sizeof(address.sun_path))
    throw bad_input("{}: the path is too long for a socket", path.string());
  std::ranges::copy(path.native(), address.sun_path);
  const Descriptor probe(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (connect(probe.number(), reinterpret_cast<const sockaddr*>(&address), sizeof(address)) == 0) {
    throw Error(Cause::system, "cannot listen on {}: another daemon is listening there",
                path.string());
  }
  if (path.has_parent_path()) std::filesystem::create_directories(path.parent_path());
}

}  // namespace

struct GrpcServer::Parts {
  explicit Parts(ProverState& state) : proving(state), introspection(state) {}

  ProvingService proving;
  IntrospectionService introspection;
  std::unique_ptr<grpc::Server> server;
};

GrpcServer::GrpcServer(const std::string& address, ProverState& state)
    : address_(address), parts_(std::make_unique<Parts>(state)) {
  const std::string socket_path = parse_socket_path(address);
  if (!socket_path.empty()) prepare_socket(socket_path);

  grpc::EnableDefaultHealthCheckService(true);
  grpc::health::v1::HealthCheckRequest::descriptor();  // Links it in, for reflection to find.
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  int port = 0;
  builder.AddListeningPort(socket_path.empty() ? address : "unix:" + socket_path,
                           grpc::InsecureServerCredentials(), &port);
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT,
                             0);  // Or two daemons would split one port's calls.
  builder.SetMaxReceiveMessageSize(kMaxMessageSize);
  builder.RegisterService(&parts_->proving);
  builder.RegisterService(&parts_->introspection);
  parts_->server = builder.BuildAndStart();
  if (!parts_->server)
    throw Error(Cause::system,
                "cannot listen on {}: it is taken, or is not an address of this machine", address);

  parts_->server->GetHealthCheckService()->SetServingStatus(
      cuzk::v1::ProvingEngine::service_full_name(), true);
  if (socket_path.empty())
    address_ = fmt::format("{}:{}", address.substr(0, address.rfind(':')), port);
}

GrpcServer::~GrpcServer() {
  parts_->server->Shutdown(std::chrono::system_clock::now() + std::chrono::seconds(2));
}

void GrpcServer::report_not_serving() { parts_->server->GetHealthCheckService()->Shutdown(); }

}  // namespace grotto
