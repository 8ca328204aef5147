#include "frontends/http/http_server.h"

#include <absl/strings/str_split.h>
#include <curl/curl.h>
#include <fmt/ranges.h>

#include "frontends/http/page_json.h"
#include "frontends/http/pages.h"
#include "frontends/http/status_json.h"
#include "service/config/config_values.h"

namespace grotto {
namespace {

// A browser sends the cookies of every other service on the same host.
constexpr size_t kRoomForCookies = 64 * kKiB;

// The first that has this name. Beast leaves a query whole, and Debian 12's Boost has no Boost.URL.
std::optional<std::string> parameter_in(const std::string& query, const std::string& name) {
  for (const absl::string_view parameter : absl::StrSplit(query, '&')) {
    const std::pair<std::string, std::string> parts =
        absl::StrSplit(parameter, absl::MaxSplits('=', 1));
    if (parts.first != name) continue;
    const std::unique_ptr<char, void (*)(void*)> value(
        curl_easy_unescape(nullptr, parts.second.c_str(), 0, nullptr), curl_free);
    if (!value) throw std::bad_alloc();
    return value.get();
  }
  return std::nullopt;
}

Exchange::Reply text_reply(int status, std::string_view text) {
  return {status, fmt::format("{}\n", text), "text/plain"};
}

Exchange::Reply verdict_on(const std::vector<std::string>& faults,
                           const std::vector<std::string>& notices) {
  std::vector<std::string> lines = faults.empty() ? std::vector<std::string>{"ok"} : faults;
  lines.insert(lines.end(), notices.begin(), notices.end());
  return text_reply(faults.empty() ? 200 : 503, fmt::format("{}", fmt::join(lines, "\n")));
}

// A paused daemon is healthy and ready, so that a load balancer still sends it PoSts.
Exchange::Reply answer_probe(std::string_view path, Readiness readiness) {
  if (path == "/healthz") return verdict_on(readiness.ailments, readiness.pauses);
  const bool is_pause_an_obstacle = path == "/readyz/sealing" && readiness.is_paused;
  std::ranges::copy(readiness.pauses, std::back_inserter(is_pause_an_obstacle ? readiness.obstacles
                                                                              : readiness.notices));
  return verdict_on(readiness.obstacles, readiness.notices);
}

Exchange::Reply web_file_at(std::string_view path) {
  for (const WebFile& file : web_files()) {
    const std::string its_path =
        file.name == "dashboard.html" ? "/" : fmt::format("/{}", file.name);
    if (path != its_path || file.name.starts_with("timeline.")) continue;
    return {200,
            std::string(file.text),
            file.content_type(),
            {{"Content-Security-Policy", "default-src 'self'; img-src data:"}}};
  }
  return text_reply(404, "no such page");
}

}  // namespace

HttpServer::HttpServer(const Config& config, ProverState& state)
    : state_(state),
      params_dir_(std::filesystem::absolute(config.params_dir)),
      port_(config.status_listen, [this](const Exchange& exchange) { return answer(exchange); },
            {.listener = {.on_fault = state.listener_watch(), .keeps_to_ipv4 = true},
             .longest_headers = kRoomForCookies}) {}

int HttpServer::port() const { return parse_host_and_port(port_.address()).port; }

Exchange::Reply HttpServer::answer(const Exchange& exchange) {
  Exchange::Reply reply;
  try {
    const std::optional<std::string> refusal = state_.status_gate.refusal_of(exchange.peer);
    reply = refusal ? text_reply(403, *refusal) : page_for(exchange);
  } catch (const Error& error) {
    reply = text_reply(error.cause() == Cause::bad_input ? 400 : 500, error.what());
  }
  reply.headers["X-Content-Type-Options"] = "nosniff";
  return reply;
}

Exchange::Reply HttpServer::page_for(const Exchange& exchange) const {
  const std::string& path = exchange.path;
  if (exchange.method != "GET" && exchange.method != "HEAD")
    return text_reply(404, "the pages can only be read");
  if (path == "/healthz" || path == "/readyz" || path == "/readyz/sealing")
    return answer_probe(path, state_.judge_readiness());
  if (path == "/metrics")
    return {200, state_.metrics.render(state_.snapshot()), "text/plain; version=0.0.4"};
  if (path == "/status")
    return {200, status_json(state_), "application/json", {{"Access-Control-Allow-Origin", "*"}}};
  if (path != "/dashboard.json") return web_file_at(path);
  const std::string window = parameter_in(exchange.query, "window").value_or("5m");
  return {200, dashboard_json(state_, params_dir_, parse_duration(window))};
}

}  // namespace grotto
