#include "frontends/http/pages.h"

#include <algorithm>

namespace grotto {
namespace {

// A '<' is only ever inside a string, where a request id could otherwise close the script element.
std::string as_script_text(std::string_view json) {
  std::string text;
  for (const char c : json) text += c == '<' ? "\\u003c" : std::string_view(&c, 1);
  return text;
}

void fill_in(std::string& page, std::string_view name, std::string_view text) {
  const std::string mark = "{{" + std::string(name) + "}}";
  if (const size_t at = page.find(mark); at != std::string::npos)
    page.replace(at, mark.size(), text);
}

}  // namespace

const char* WebFile::content_type() const {
  if (name.ends_with(".css")) return "text/css; charset=utf-8";
  if (name.ends_with(".js")) return "text/javascript; charset=utf-8";
  return "text/html; charset=utf-8";
}

std::string timeline_page(std::string_view waterfall) {
  const std::vector<WebFile> files = web_files();
  std::string page(std::ranges::find(files, "timeline.html", &WebFile::name)->text);
  for (const WebFile& file : files) fill_in(page, file.name, file.text);
  // The data goes in last, since a request id in it may look like one of the page's placeholders.
  fill_in(page, "waterfall", as_script_text(waterfall));
  return page;
}

}  // namespace grotto
