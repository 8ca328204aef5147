#include "base/json/json_outline.h"

#include "base/json/json_scan.h"

namespace grotto {
namespace {

bool is_array_item(std::string_view text, size_t begin) {
  while (begin > 0 && is_json_space(text[begin - 1])) --begin;
  return begin > 0 && (text[begin - 1] == '[' || text[begin - 1] == ',');
}

}  // namespace

// Whatever is malformed outside the pieces stays in the outline, for the parser to refuse.
std::string JsonOutline::cut_out_pieces(const JsonSlice& slice) {
  const std::string_view text = slice.source();
  std::string outline;
  const auto keep = [&](std::string_view part) {
    JsonDocument::check_length(outline.size() + part.size(), slice.key());
    outline += part;
  };

  size_t copied = 0;
  for (size_t at = 0; (at = find_mark<'{', '"'>(text, at)) < text.size();) {
    if (text[at] == '"') {
      at = end_of_json_value(text, at);
    } else if (is_array_item(text, at)) {
      const size_t end = end_of_json_value(text, at);
      keep(text.substr(copied, at - copied));
      keep(fmt::format(R"({{"":{}}})", pieces_.size()));
      pieces_.push_back(text.substr(at, end - at));
      at = copied = end;
    } else {
      ++at;
    }
  }
  keep(text.substr(copied));
  return outline;
}

JsonDocument JsonOutline::open(const Json& item) const {
  return JsonDocument(pieces_.at(item[""].integer()), item.key());
}

}  // namespace grotto
