#include "api/message_text.h"

#include <nlohmann/json.hpp>

namespace grotto {

std::string as_utf8(const std::string& text) {
  using nlohmann::json;
  return json::parse(json(text).dump(-1, ' ', false, json::error_handler_t::replace));
}

}  // namespace grotto
