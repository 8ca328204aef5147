#include "frontends/grpc/grpc_server.h"

#include <grpcpp/server_builder.h>

#include "api/health.grpc.pb.h"
#include "api/proving.grpc.pb.h"
#include "api/steering.grpc.pb.h"
#include "api/timeline.grpc.pb.h"
#include "frontends/grpc/health_service.h"
#include "frontends/grpc/proving_service.h"
#include "frontends/grpc/steering_service.h"
#include "frontends/grpc/tls.h"
#include "service/report/introspection.h"

namespace grotto {
namespace {

// The error ends the process as plain text, so a collector of JSON logs needs a line of its own.
Listener listen_on(const std::string& address, const Config& config, ProverState& state) {
  try {
    return {address, {state.listener_watch()}};
  } catch (const Error& error) {
    if (config.log_format == LogFormat::json)
      state.log.error(fmt::format("gRPC: {}", error.what()));
    throw;
  }
}

void add_introspection_routes(Router& router, const ProverState& state) {
  const std::string_view service = v1::Introspection::service_full_name();
  router.add<v1::GetTimelineRequest>(service, "GetTimeline",
                                     [&](const auto&) { return timeline_message(state); });
  router.add<v1::GetLotusStatusRequest>(
      service, "GetLotusStatus", [&](const auto&) { return lotus_message(state.lotus.read()); });
  router.add<v1::GetReadinessRequest>(service, "GetReadiness", [&](const auto&) {
    const EngineStatus engine = state.engine.status();
    return readiness_message(state.readiness.judge(engine), engine.devices);
  });
}

}  // namespace

// Accepts connections on gRPC's behalf, because gRPC's own listener has no allow-list, and cannot
// take a socket from systemd.
class Entrance {
 public:
  Entrance(const std::string& address, std::shared_ptr<grpc::ServerCredentials> credentials,
           grpc::ServerBuilder& builder, const Config& config, ProverState& state)
      : listener_(listen_on(address, config, state)),
        acceptor_(builder.experimental().AddExternalConnectionAcceptor(
            grpc::ServerBuilder::experimental_type::ExternalConnectionType::FROM_FD,
            std::move(credentials))) {}

  const std::string& address() const { return listener_.address(); }

  // Callers whom the gate, if any, refuses are closed unread. It does not apply to a Unix socket.
  void open(const Gate* gate, TrafficMeter& meter) {
    thread_ = std::jthread([this, gate, &meter](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
        for (auto& [socket, peer, port] : listener_.await_callers()) {
          if (!peer.empty() && gate != nullptr && gate->refusal_of(peer)) continue;
          meter.add(socket.number(), port);
          // Newer gRPC insists on a listener's descriptor, but only passes the number on.
          Acceptor::NewConnectionParameters connection{.listener_fd = socket.number(),
                                                       .fd = socket.release()};
          acceptor_->HandleNewConnection(&connection);
        }
      }
    });
  }

 private:
  using Acceptor = grpc::experimental::ExternalConnectionAcceptor;

  Listener listener_;
  std::unique_ptr<Acceptor> acceptor_;
  std::jthread thread_;
};

struct GrpcServer::Parts {
  Parts(const Config& config, ProverState& state)
      : intake(state.settings.upload_quota(), meter),
        proving(state, config.result_ttl),
        router(state, intake, reflection) {}

  TrafficMeter meter;
  Intake intake;
  ProvingService proving;
  HealthService health;
  cuzk::v1::ProvingEngine::Service listed_proving;
  v1::Introspection::Service listed_introspection;
  v1::Steering::Service listed_steering;
  grpc::health::v1::Health::Service listed_health;
  std::optional<TlsGuard> tls_guard;
  Reflection reflection{&listed_proving, &listed_introspection, &listed_steering, &listed_health};
  Router router;
  std::unique_ptr<grpc::Server> server;
  std::optional<Entrance> plain;
  std::optional<Entrance> tls;
};

GrpcServer::GrpcServer(const Config& config, ProverState& state)
    : parts_(std::make_unique<Parts>(config, state)) {
  Parts& parts = *parts_;
  grpc::ServerBuilder builder;

  parts.plain.emplace(config.listen, grpc::InsecureServerCredentials(), builder, config, state);
  address_ = parts.plain->address();
  if (!config.tls.listen.empty()) {
    parts.tls_guard.emplace(TlsSecrets::read(config.tls), state.denials);
    parts.tls.emplace(config.tls.listen, parts.tls_guard->make_credentials(), builder, config,
                      state);
    tls_address_ = parts.tls->address();
  }

  parts.intake.configure(builder);
  // By default gRPC cuts off a caller that sends keepalives while it waits for its proof.
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PING_STRIKES, 0);

  parts.proving.add_routes(parts.router);
  parts.health.add_routes(parts.router);
  add_introspection_routes(parts.router, state);
  add_steering_routes(parts.router, state);
  builder.RegisterCallbackGenericService(&parts.router);
  Reflection::leave_out_of(builder);

  parts.server = builder.BuildAndStart();
  if (!parts.server) throw Error(Cause::host, "the gRPC library cannot start its server");
  parts.plain->open(&state.grpc_gate, parts.meter);
  if (parts.tls) parts.tls->open(nullptr, parts.meter);
}

GrpcServer::~GrpcServer() {
  parts_->plain.reset();
  parts_->tls.reset();
  parts_->server->Shutdown(std::chrono::system_clock::now() + std::chrono::seconds(2));
}

void GrpcServer::replace_tls(TlsSecrets secrets) {
  parts_->tls_guard.value().replace(std::move(secrets));
}

void GrpcServer::report_not_serving() { parts_->health.report_not_serving(); }

}  // namespace grotto
