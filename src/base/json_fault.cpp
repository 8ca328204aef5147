#include "base/json_fault.h"

#include <charconv>

#include "base/file.h"
#include "base/json.h"
#include "base/json_scan.h"

namespace grotto {
namespace {

// Each `pass_` method moves past one piece of JSON, or stops at the fault and returns false.
class SyntaxWalk {
 public:
  explicit SyntaxWalk(std::string_view text) : text_(text) {}

  std::optional<size_t> first_fault() {
    const bool is_sound = pass_value(0) && next() == '\0' && at_ == text_.size();
    return is_sound || is_too_deep_ ? std::nullopt : std::optional(at_);
  }

 private:
  static constexpr size_t kDeepest = 256;

  char next() {
    while (at_ < text_.size() && is_json_space(text_[at_])) ++at_;
    return at_ < text_.size() ? text_[at_] : '\0';
  }

  bool pass_mark(char mark) {
    if (next() != mark) return false;
    ++at_;
    return true;
  }

  bool pass_string() {
    if (!pass_mark('"')) return false;
    for (; at_ < text_.size() && text_[at_] != '"'; ++at_) {
      if (static_cast<unsigned char>(text_[at_]) < ' ') return false;
      if (text_[at_] != '\\') continue;
      ++at_;
      if (text_.substr(at_, 1).find_first_of("\"\\/bfnrtu") != 0) return false;
    }
    return pass_mark('"');
  }

  bool pass_scalar() {
    const std::string_view word =
        text_.substr(at_, find_mark<',', ']', '}', ' ', '\t', '\r', '\n'>(text_, at_) - at_);
    double number = 0;
    const bool is_number = word.find_first_of("-0123456789") == 0 &&
                           std::from_chars(word.begin(), word.end(), number).ptr == word.end();
    if (!is_number && word != "true" && word != "false" && word != "null") return false;
    at_ += word.size();
    return true;
  }

  bool pass_value(size_t depth) {
    if (next() == '"') return pass_string();
    const bool is_object = pass_mark('{');
    if (!is_object && !pass_mark('[')) return pass_scalar();
    is_too_deep_ = depth == kDeepest;
    const char close = is_object ? '}' : ']';
    if (pass_mark(close)) return true;
    for (bool has_more = true; has_more; has_more = pass_mark(',')) {
      if (is_object && !(pass_string() && pass_mark(':'))) return false;
      if (is_too_deep_ || !pass_value(depth + 1)) return false;
    }
    return pass_mark(close);
  }

  std::string_view text_;
  size_t at_ = 0;
  bool is_too_deep_ = false;
};

}  // namespace

Error with_json_position(const Error& error, std::string_view text) {
  if (error.reason().find(malformed_json("").reason()) == std::string_view::npos) return error;
  text = without_bom(text);
  const std::optional<size_t> fault = SyntaxWalk(text).first_fault();
  if (!fault) return error;
  const std::string_view before = text.substr(0, *fault);
  return {error.cause(), "line {}, column {}: {}", std::ranges::count(before, '\n') + 1,
          before.size() - (before.rfind('\n') + 1) + 1, error.what()};
}

}  // namespace grotto
