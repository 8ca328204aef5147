// The pages made from the files in frontends/http/web.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace grotto {

struct WebFile {
  std::string_view name;
  std::string_view text;

  const char* content_type() const;
};

// Defined by cmake/Embed.cmake.
std::vector<WebFile> web_files();

// One page that needs no other file. `waterfall` is JSON in ASCII.
std::string timeline_page(std::string_view waterfall);

}  // namespace grotto
