#include "server/http_server.h"

#include <httplib.h>

#include "server/config_values.h"
#include "server/page_json.h"
#include "server/pages.h"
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

void guard(httplib::Server& server, const Config& config, Denials& denials) {
  const bool has_own_list = !config.status_allow.empty();
  server.set_pre_routing_handler([&denials,
                                  allow = has_own_list ? config.status_allow : config.allow,
                                  key = has_own_list ? "daemon.status_allow" : "daemon.allow"](
                                     const httplib::Request& request, httplib::Response& response) {
    if (denials.check(allow, key, request.remote_addr))
      return httplib::Server::HandlerResponse::Unhandled;
    response.status = 403;
    response.set_content(fmt::format("{} is not in {}\n", request.remote_addr, key), "text/plain");
    return httplib::Server::HandlerResponse::Handled;
  });
}

void add_dashboard(httplib::Server& server, const ProverState& state) {
  for (const WebFile& file : web_files()) {
    if (file.name.starts_with("timeline.")) continue;
    server.Get(file.name == "dashboard.html" ? "/" : fmt::format("/{}", file.name),
               [file](const httplib::Request& /*request*/, httplib::Response& response) {
                 response.set_header("Content-Security-Policy",
                                     "default-src 'self'; img-src data:");
                 response.set_content(std::string(file.text), file.content_type());
               });
  }
  server.Get("/dashboard.json", [&](const httplib::Request& request, httplib::Response& response) {
    try {
      const std::string window =
          request.has_param("window") ? request.get_param_value("window") : "5m";
      // Without the charset, the library would spend seconds on Brotli's highest level.
      response.set_content(dashboard_json(state, parse_duration(window)),
                           "application/json; charset=utf-8");
    } catch (const Error& error) {
      response.status = error.cause() == Cause::bad_input ? 400 : 500;
      response.set_content(fmt::format("{}\n", error.what()), "text/plain");
    }
  });
}

}  // namespace

HttpServer::HttpServer(const Config& config, ProverState& state)
    : server_(std::make_unique<httplib::Server>()), port_(bind_to(*server_, config.status_listen)) {
  using httplib::Response;
  server_->set_default_headers({{"X-Content-Type-Options", "nosniff"}});
  guard(*server_, config, state.denials);
  add_dashboard(*server_, state);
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
