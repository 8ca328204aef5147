#include "base/json/json_scan.h"

#include "base/json/json.h"

namespace grotto {
namespace {

size_t end_of_string(std::string_view text, size_t begin) {
  size_t at = find_mark<'"', '\\'>(text, begin + 1);
  while (at < text.size() && text[at] == '\\') at = find_mark<'"', '\\'>(text, at + 2);
  if (at == text.size()) throw malformed_json("a string is never closed");
  return at + 1;
}

template <char kOpen, char kClose>
size_t end_of_container(std::string_view text, size_t begin) {
  size_t at = begin + 1;
  for (size_t depth = 1; depth > 0;) {
    at = find_mark<kOpen, kClose, '"'>(text, at);
    if (at == text.size()) throw malformed_json(fmt::format("a '{}' is never closed", kOpen));
    if (text[at] == kOpen) ++depth;
    if (text[at] == kClose) --depth;
    at = text[at] == '"' ? end_of_string(text, at) : at + 1;
  }
  return at;
}

}  // namespace

size_t end_of_json_value(std::string_view text, size_t begin) {
  if (begin >= text.size()) throw malformed_json("it ends where a value should be");
  const char first = text[begin];
  if (first == '"') return end_of_string(text, begin);
  if (first == '{') return end_of_container<'{', '}'>(text, begin);
  if (first == '[') return end_of_container<'[', ']'>(text, begin);
  if (std::string_view("0123456789-tfn").find(first) == std::string_view::npos)
    throw malformed_json(fmt::format("{} is not a value", quote(text.substr(begin, 16))));
  return find_mark<',', ']', '}', '"', ' ', '\t', '\r', '\n'>(text, begin);
}

}  // namespace grotto
