#include "service/config/lotus_config.h"

#include "base/error.h"
#include "service/config/config_values.h"

namespace grotto {

bool LotusConfig::has_fixed_port() const { return parse_host_and_port(listen).port != 0; }

void LotusConfig::check() const {
  if (listen.empty()) throw bad_input("lotus.listen: it must be set, such as to \"10.0.0.5:3457\"");
  const std::string host = parse_host_and_port(listen).host;
  if (advertise.empty() && (host == "0.0.0.0" || host == "::"))
    throw bad_input("lotus.advertise: it must be set, since the miner cannot dial {}", listen);
  // Refuse a Lotus token that was pasted in place of a file's name, or errors would log it.
  if (api_info_file.find("eyJhbGci") != std::string::npos)
    throw bad_input(
        "lotus.api_info_file: it must name a file that holds the token, not the token itself");
}

void LotusConfig::set_apart_from(std::span<const LotusConfig> others) {
  const auto is_shared = [&](std::string LotusConfig::* setting) {
    return std::ranges::count(others, this->*setting, setting) > 0;
  };
  if (has_fixed_port() && is_shared(&LotusConfig::listen))
    throw bad_input("lotus.listen: an earlier table has {}, and each miner needs a port", listen);
  if (api_info_file.empty() && is_shared(&LotusConfig::api_info_file))
    throw bad_input("lotus.api_info_file: it must be set, since MINER_API_INFO names one miner");
  if (name.empty()) {
    name = listen;
    if (is_shared(&LotusConfig::name)) name += fmt::format(" ({})", others.size() + 1);
  }
  if (is_shared(&LotusConfig::name))
    throw bad_input("lotus.name: an earlier table is also called {}", quote(name));
}

}  // namespace grotto
