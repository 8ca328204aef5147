#include "server/http_server.h"

#include <httplib.h>

#include "server/config_values.h"
#include "server/status_json.h"

namespace grotto {
namespace {

int bind_to(httplib::Server& server, const std::string& address) {
  // The library's default would share the port with another daemon.
  server.set_socket_options([](int socket) {
    const int on = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
  });
  const auto [host, port] = parse_host_and_port(address);
  if (port != 0 && server.bind_to_port(host, port)) return port;
  const int chosen = port == 0 ? server.bind_to_any_port(host) : -1;
  if (chosen < 0) throw Error(Cause::system, "cannot listen on {}", address);
  return chosen;
}

}  // namespace

HttpServer::HttpServer(const std::string& address, const ProverState& state)
    : server_(std::make_unique<httplib::Server>()), port_(bind_to(*server_, address)) {
  using httplib::Response;
  server_->set_payload_max_length(kKiB);
  server_->set_keep_alive_max_count(1);  // An idle connection would hold up shutting down.
  server_->Get("/status", [&](const httplib::Request& /*request*/, Response& response) {
    response.set_header("Access-Control-Allow-Origin", "*");
    response.set_content(status_json(state), "application/json");
  });
  server_->Get("/metrics", [&](const httplib::Request& /*request*/, Response& response) {
    response.set_content(state.metrics.render(state.snapshot()), "text/plain; version=0.0.4");
  });
  server_->Get("/healthz", [&](const httplib::Request& /*request*/, Response& response) {
    const bool is_accepting = state.engine.status().is_accepting;
    response.status = is_accepting ? 200 : 503;
    response.set_content(is_accepting ? "ok\n" : "shutting down\n", "text/plain");
  });

  thread_ = std::jthread([this] { server_->listen_after_bind(); });
  // Until it runs, it would not hear a request to stop.
  while (!server_->is_running()) std::this_thread::yield();
}

HttpServer::~HttpServer() { server_->stop(); }

}  // namespace grotto
