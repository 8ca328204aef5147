#include "base/error.h"

#include <fmt/format.h>

namespace grotto {

std::string quote(std::string_view text) {
  constexpr size_t kLongest = 120;
  return fmt::format("{:?}{}", text.substr(0, kLongest), text.size() > kLongest ? "..." : "");
}

}  // namespace grotto
