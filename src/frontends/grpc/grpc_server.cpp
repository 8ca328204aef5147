#include "frontends/grpc/grpc_server.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/server_builder.h>

#include "api/health.pb.h"
#include "frontends/grpc/introspection_service.h"
#include "frontends/grpc/proving_service.h"
#include "frontends/grpc/relay.h"

namespace grotto {
namespace {

// The error ends the process as plain text, so a collector of JSON logs needs a line of its own.
std::unique_ptr<Listener> listen_on(const std::string& address, const Config& config,
                                    ProverState& state) {
  try {
    return std::make_unique<Listener>(address, Listener::Options{state.listener_watch()});
  } catch (const Error& error) {
    if (config.log_format == LogFormat::json)
      state.log.error(fmt::format("gRPC: {}", error.what()));
    throw;
  }
}

HandOver add_entrance(grpc::ServerBuilder& builder,
                      std::shared_ptr<grpc::ServerCredentials> credentials) {
  using Acceptor = grpc::experimental::ExternalConnectionAcceptor;
  const std::shared_ptr<Acceptor> acceptor = builder.experimental().AddExternalConnectionAcceptor(
      grpc::ServerBuilder::experimental_type::ExternalConnectionType::FROM_FD,
      std::move(credentials));
  return [acceptor](int socket) {
    Acceptor::NewConnectionParameters connection{.fd = socket};
    acceptor->HandleNewConnection(&connection);
  };
}

}  // namespace

struct GrpcServer::Parts {
  Parts(const Config& config, ProverState& state)
      : uploads(state), proving(state, uploads, config.result_ttl), introspection(state, uploads) {}

  UploadStore uploads;
  ProvingService proving;
  IntrospectionService introspection;
  std::unique_ptr<grpc::Server> server;
  std::optional<Relay> relay;
};

GrpcServer::GrpcServer(const Config& config, ProverState& state)
    : parts_(std::make_unique<Parts>(config, state)) {
  grpc::EnableDefaultHealthCheckService(true);
  grpc::health::v1::HealthCheckRequest::descriptor();  // Links it in, for reflection to find.
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;

  std::vector<Relay::Port> ports;
  ports.push_back({.listener = listen_on(config.listen, config, state), .allow = config.allow});
  ports.back().hand_over = add_entrance(builder, grpc::InsecureServerCredentials());
  address_ = ports.back().listener->address();
  if (!config.tls.listen.empty()) {
    Relay::Port& port = ports.emplace_back();
    port.tls = make_tls_context(config.tls);
    port.hand_over = add_entrance(builder, token_credentials(config.tls, state.denials));
    port.listener = listen_on(config.tls.listen, config, state);
    tls_address_ = port.listener->address();
  }

  builder.SetMaxReceiveMessageSize(UploadFilter::kLongestSmallMessage);
  // What a compressed message will take is not known until it has taken it.
  for (const auto algorithm : {GRPC_COMPRESS_DEFLATE, GRPC_COMPRESS_GZIP})
    builder.SetCompressionAlgorithmSupportStatus(algorithm, false);
  builder.RegisterService(&parts_->proving);
  builder.RegisterService(&parts_->introspection);
  parts_->server = builder.BuildAndStart();
  if (!parts_->server) throw Error(Cause::host, "the gRPC library cannot start its server");
  parts_->server->GetHealthCheckService()->SetServingStatus(
      cuzk::v1::ProvingEngine::service_full_name(), true);
  parts_->relay.emplace(std::move(ports), state, parts_->uploads);
}

GrpcServer::~GrpcServer() {
  parts_->relay->stop_listening();
  parts_->server->Shutdown(std::chrono::system_clock::now() + std::chrono::seconds(2));
}

void GrpcServer::report_not_serving() { parts_->server->GetHealthCheckService()->Shutdown(); }

}  // namespace grotto
