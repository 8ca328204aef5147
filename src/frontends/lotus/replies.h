// Our side's JSON-RPC replies.
#pragma once

#include <fmt/core.h>

#include "frontends/lotus/miner.h"
#include "service/net/http_port.h"

namespace grotto::lotus {

// Lotus gives the codes from 2 up meanings of its own.
inline constexpr int kCallFailed = 1;
inline constexpr int kUnreadableCall = -32700;

inline std::optional<Exchange::Reply> refusal_unless_call(const Exchange& exchange) {
  if (exchange.method != "POST") return {{405, "only POST is served"}};
  if (!exchange.states_length) return {{411, "a call must state its length"}};
  return std::nullopt;
}

// `id` is in JSON.
inline Exchange::Reply result_reply(std::string_view id, const Message& result) {
  return {200, fmt::format(R"({{"jsonrpc":"2.0","id":{},"result":{}}})", id, to_text(result))};
}

inline Exchange::Reply error_reply(std::string_view id, int code, std::string_view message) {
  return {code == kUnreadableCall ? 400 : 200,
          fmt::format(R"({{"jsonrpc":"2.0","id":{},"error":{}}})", id,
                      to_text({{"code", code}, {"message", message}}))};
}

}  // namespace grotto::lotus
