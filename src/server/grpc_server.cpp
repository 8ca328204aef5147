#include "server/grpc_server.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/server_builder.h>
#include <grpcpp/server_posix.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "api/health.pb.h"
#include "api/request_message.h"
#include "server/config_values.h"
#include "server/gated_port.h"
#include "server/introspection_service.h"
#include "server/proving_service.h"
#include "server/tls.h"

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

std::string with_port(const std::string& address, int port) {
  return fmt::format("{}:{}", address.substr(0, address.rfind(':')), port);
}

}  // namespace

struct GrpcServer::Parts {
  explicit Parts(ProverState& state) : proving(state), introspection(state) {}

  ProvingService proving;
  IntrospectionService introspection;
  std::unique_ptr<grpc::Server> server;
  std::optional<GatedPort> gate;
};

GrpcServer::GrpcServer(const Config& config, ProverState& state)
    : parts_(std::make_unique<Parts>(state)) {
  const std::string socket_path = parse_socket_path(config.listen);
  if (!socket_path.empty()) prepare_socket(socket_path);
  const bool is_gated = socket_path.empty() && !config.allow.empty();

  grpc::EnableDefaultHealthCheckService(true);
  grpc::health::v1::HealthCheckRequest::descriptor();  // Links it in, for reflection to find.
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  int port = 0;
  int tls_port = 0;
  if (!is_gated) {
    builder.AddListeningPort(socket_path.empty() ? config.listen : "unix:" + socket_path,
                             grpc::InsecureServerCredentials(), &port);
  }
  if (!config.tls.listen.empty()) {
    builder.AddListeningPort(config.tls.listen, tls_credentials(config.tls, state.denials),
                             &tls_port);
  }
  // Or two daemons would split one port's calls.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  builder.SetMaxReceiveMessageSize(kMaxMessageSize);
  builder.RegisterService(&parts_->proving);
  builder.RegisterService(&parts_->introspection);
  parts_->server = builder.BuildAndStart();
  if (!parts_->server) {
    throw Error(Cause::system,
                "cannot listen on {}: it is taken, or is not an address of this machine",
                is_gated || port != 0 ? config.tls.listen : config.listen);
  }
  parts_->server->GetHealthCheckService()->SetServingStatus(
      cuzk::v1::ProvingEngine::service_full_name(), true);

  if (is_gated) {
    const auto admits = [&state, allow = config.allow](const std::string& peer) {
      return state.denials.check(allow, "daemon.allow", peer);
    };
    const auto serve = [server = parts_->server.get()](int socket) {
      grpc::AddInsecureChannelFromFd(server, socket);
    };
    port = parts_->gate.emplace(config.listen, admits, serve).port();
  }
  address_ = socket_path.empty() ? with_port(config.listen, port) : config.listen;
  if (tls_port != 0) tls_address_ = with_port(config.tls.listen, tls_port);
}

GrpcServer::~GrpcServer() {
  parts_->gate.reset();
  parts_->server->Shutdown(std::chrono::system_clock::now() + std::chrono::seconds(2));
}

void GrpcServer::report_not_serving() { parts_->server->GetHealthCheckService()->Shutdown(); }

}  // namespace grotto
