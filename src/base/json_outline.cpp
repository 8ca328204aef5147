#include "base/json_outline.h"

#include <cstring>

#include "base/error.h"

namespace grotto {
namespace {

// The place of the first of kMarks from `at` on, or text.size(). It looks at 16 bytes at a time.
template <char... kMarks>
size_t find_mark(std::string_view text, size_t at) {
  using Lanes [[gnu::vector_size(16)]] = char;
  for (; at + sizeof(Lanes) <= text.size(); at += sizeof(Lanes)) {
    Lanes lanes;
    std::memcpy(&lanes, &text[at], sizeof(lanes));
    const auto [low, high] = std::bit_cast<std::array<uint64_t, 2>>(((lanes == kMarks) | ...));
    if ((low | high) != 0)
      return at + (low != 0 ? std::countr_zero(low) : 64 + std::countr_zero(high)) / 8;
  }
  while (at < text.size() && ((text[at] != kMarks) && ...)) ++at;
  return std::min(at, text.size());
}

// Visits a document's braces and strings, and passes over everything else.
class Landmarks {
 public:
  explicit Landmarks(std::string_view text) : text_(text) {}

  // Moves to the next, if there is one.
  bool advance() {
    begin_ = find_mark<'{', '}', '"'>(text_, end_);
    if (begin_ == text_.size()) return false;
    size_t last = begin_;
    has_escapes_ = false;
    if (mark() == '"') {
      last = find_mark<'"', '\\'>(text_, last + 1);
      for (; last < text_.size() && text_[last] == '\\'; has_escapes_ = true) {
        last = find_mark<'"', '\\'>(text_, last + 2);
      }
      if (last == text_.size()) return false;
    }
    end_ = last + 1;
    if (mark() == '{') ++depth_;
    if (mark() == '}') --depth_;
    return true;
  }

  // Moves from an opening brace to its partner, if it has one.
  bool skip_object() {
    for (const ptrdiff_t inside = depth_; depth_ >= inside;) {
      if (!advance()) return false;
    }
    return true;
  }

  char mark() const { return text_[begin_]; }
  size_t begin() const { return begin_; }
  size_t end() const { return end_; }
  ptrdiff_t depth() const { return depth_; }
  bool has_escapes() const { return has_escapes_; }
  std::string_view contents() const { return text_.substr(begin_ + 1, end_ - begin_ - 2); }

  bool follows(std::string_view punctuation) const {
    const size_t before = text_.substr(0, begin_).find_last_not_of(" \t\r\n");
    return before != std::string_view::npos &&
           punctuation.find(text_[before]) != std::string_view::npos;
  }

 private:
  std::string_view text_;
  size_t begin_ = 0;
  size_t end_ = 0;
  ptrdiff_t depth_ = 0;
  bool has_escapes_ = false;
};

}  // namespace

JsonOutline::JsonOutline(std::string_view text, std::string_view bulk_key)
    : bulk_key_(bulk_key), outline_(cut(text)) {}

// Whatever is malformed outside the pieces stays in the outline, for the parser to refuse.
std::string JsonOutline::cut(std::string_view text) {
  std::string outline;
  size_t copied = 0;
  const auto replace = [&](size_t begin, size_t end, std::string_view stand_in) {
    outline.append(text.substr(copied, begin - copied)).append(stand_in);
    copied = end;
  };

  bool may_have_passed_bulk_key = false;  // The first of equal keys counts, however it is spelt.
  bool is_after_bulk_key = false;
  for (Landmarks at(text); at.advance();) {
    const size_t begin = at.begin();
    if (at.mark() == '{' && at.follows("[,")) {
      if (!at.skip_object()) break;
      if (pieces_.size() == kMostPieces)
        throw bad_input("the JSON's arrays hold more than {} objects", kMostPieces);
      replace(begin, at.end(), fmt::format(R"({{"":{}}})", pieces_.size()));
      pieces_.push_back(text.substr(begin, at.end() - begin));
    } else if (at.mark() == '"' && at.depth() == 1 && !bulk_key_.empty()) {
      if (!at.follows(":")) {
        is_after_bulk_key = at.contents() == bulk_key_ && !may_have_passed_bulk_key;
        may_have_passed_bulk_key |= is_after_bulk_key || at.has_escapes();
      } else if (is_after_bulk_key && !at.has_escapes()) {
        replace(begin, at.end(), R"("")");
        bulk_ = at.contents();
      }
    }
  }
  return outline.append(text.substr(copied));
}

JsonDocument JsonOutline::open(const Json& item) const {
  return JsonDocument(pieces_.at(item[""].integer()), item.key());
}

std::string_view JsonOutline::bulk_text() const { return bulk_.value_or(root()[bulk_key_].text()); }

}  // namespace grotto
