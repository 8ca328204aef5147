#pragma once

#include <functional>
#include <optional>
#include <string>

#include "base/time.h"

namespace grotto::lotus {

struct HttpResponse {
  long status = 0;  // Zero if there was none, and then the body says why.
  std::string body;
};

// A POST of JSON.
struct HttpPost {
  std::string url;
  std::string_view token;
  std::string body;
  size_t longest_response = 0;
  std::optional<Clock::duration> time_limit;
  std::function<bool()> is_abandoned;  // It is asked about once a second.

  // Follows redirects, but takes the token to no other host, and not from TLS to plain HTTP.
  HttpResponse send() const;
};

}  // namespace grotto::lotus
