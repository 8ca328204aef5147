#include "fetch/gateways.h"

#include <algorithm>
#include <cstdlib>
#include <sstream>

#include "base/error.h"

namespace grotto::fetch {

Gateways::Gateways(const std::optional<std::string>& list) {
  const char* variable = std::getenv("IPFS_GATEWAY");
  std::string text = list.value_or(variable != nullptr ? variable : "");
  if (!list && text.empty()) {
    urls_.assign(kPublic.begin(), kPublic.end());
    return;
  }
  std::ranges::replace(text, ',', ' ');
  std::istringstream words(text);
  for (std::string url; words >> url;)
    urls_.push_back(url.ends_with('/') || url.ends_with('=') ? url : url + '/');
  if (urls_.empty())
    throw bad_input("{} names no gateway, such as https://HOST/ipfs/",
                    list ? "--gateways" : "IPFS_GATEWAY");
}

void Gateways::prefer(size_t index) {
  std::ranges::rotate(urls_, urls_.begin() + static_cast<ptrdiff_t>(index));
}

}  // namespace grotto::fetch
