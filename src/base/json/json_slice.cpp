#include "base/json/json_slice.h"

#include "base/json/json_scan.h"
#include "base/os/file.h"

namespace grotto {
namespace {

// Long arrays and strings go to the parser in runs of about this length.
constexpr size_t kRunLength = 32 * kKiB;

// Takes punctuation and whole values from the front of a text, passing over white space.
class SliceCursor {
 public:
  explicit SliceCursor(std::string_view text) : text_(text) {}

  bool take(char mark) {
    skip_space();
    if (at_ == text_.size() || text_[at_] != mark) return false;
    ++at_;
    return true;
  }

  void expect(char mark) {
    if (!take(mark)) throw unexpected(fmt::format("'{}'", mark));
  }

  void expect_end() {
    skip_space();
    if (at_ != text_.size()) throw unexpected("the end");
  }

  std::string_view take_value() {
    skip_space();
    const size_t begin = std::exchange(at_, end_of_json_value(text_, at_));
    return text_.substr(begin, at_ - begin);
  }

 private:
  void skip_space() {
    while (at_ < text_.size() && is_json_space(text_[at_])) ++at_;
  }

  Error unexpected(std::string_view wanted) const {
    const std::string found =
        at_ == text_.size() ? "it ends" : "it has " + quote(text_.substr(at_, 16));
    return malformed_json(fmt::format("{} where {} should be", found, wanted));
  }

  std::string_view text_;
  size_t at_ = 0;
};

void require_type(const JsonSlice& slice, char first_mark, std::string_view type_name) {
  if (slice.source().starts_with(first_mark)) return;
  // If the value is malformed as well, that is the more useful thing to report.
  end_of_json_value(slice.source(), 0);
  if (slice.source().size() <= JsonDocument::kLongest) const JsonDocument parsed(slice.source());
  throw bad_input("{} is not {}", slice.key(), type_name);
}

// Calls take_member(cursor) at each member of the array or object that `source` is.
void walk_members(std::string_view source, char open, char close, const auto& take_member) {
  SliceCursor cursor(source);
  cursor.expect(open);
  if (!cursor.take(close)) {
    take_member(cursor);
    while (cursor.take(',')) take_member(cursor);
    cursor.expect(close);
  }
  cursor.expect_end();
}

// What lies between the quotes of a string, or the brackets of an array. The caller checks it.
std::string_view inside_of(const JsonSlice& slice, char open, char close,
                           std::string_view type_name) {
  require_type(slice, open, type_name);
  const std::string_view source = slice.source();
  if (source.size() < 2 || source.back() != close)
    throw malformed_json(fmt::format("{} is never closed", type_name));
  return source.substr(1, source.size() - 2);
}

// Meant for base64: a surrogate pair that falls between two runs is refused.
std::string unescape_ascii(std::string_view letters) {
  std::string text;
  text.reserve(letters.size() + 2);  // With room for base64's padding.
  while (!letters.empty()) {
    const std::string_view front = letters.substr(0, kRunLength);
    size_t escape_end = 0;
    for (size_t at = front.find('\\'); at < front.size(); at = front.find('\\', escape_end))
      escape_end = at + (letters.substr(at).starts_with("\\u") ? 6 : 2);
    const std::string_view run = letters.substr(0, std::max(front.size(), escape_end));
    if (escape_end == 0) {
      text += run;
    } else {
      text += JsonDocument(fmt::format("\"{}\"", run)).root().text();
    }
    letters.remove_prefix(run.size());
  }
  return text;
}

}  // namespace

JsonSlice::JsonSlice(std::string_view source, std::string_view key)
    : source_(without_bom(source)), key_(key) {
  while (!source_.empty() && is_json_space(source_.front())) source_.remove_prefix(1);
  while (!source_.empty() && is_json_space(source_.back())) source_.remove_suffix(1);
}

size_t JsonSlice::size() const {
  size_t count = 0;
  for_each_item([&](const JsonSlice&) { ++count; });
  return count;
}

void JsonSlice::for_each_item(const std::function<void(const JsonSlice&)>& visit) const {
  require_type(*this, '[', "an array");
  walk_members(source_, '[', ']',
               [&](SliceCursor& cursor) { visit(JsonSlice(cursor.take_value(), key_)); });
}

std::string JsonSlice::bytes() const {
  const std::string_view items = inside_of(*this, '[', ']', "an array");
  std::string bytes;
  for (size_t begin = 0; begin <= items.size();) {
    const std::string_view run = items.substr(begin, items.find(',', begin + kRunLength) - begin);
    JsonDocument::check_length(run.size(), key_);
    const Bytes decoded = JsonDocument(fmt::format("[{}]", run), key_).root().bytes();
    if (decoded.empty() && run.size() != items.size())
      throw malformed_json("an array has a stray comma");
    bytes += as_text(decoded);
    begin += run.size() + 1;
  }
  bytes.shrink_to_fit();
  return bytes;
}

LargeArray<uint8_t> JsonSlice::base64() const {
  const std::string_view letters = inside_of(*this, '"', '"', "a string");
  if (letters.find('\\') == std::string_view::npos) return from_base64(letters);
  return from_base64(unescape_ascii(letters));
}

LargeArray<uint8_t> JsonSlice::lenient_base64() const {
  std::string letters = unescape_ascii(inside_of(*this, '"', '"', "a string"));
  if (find_mark<'-', '_', ' ', '\t', '\r', '\n'>(letters, 0) != letters.size()) {
    std::erase_if(letters, is_json_space);
    std::ranges::replace(letters, '-', '+');
    std::ranges::replace(letters, '_', '/');
  }
  if (letters.size() % 4 > 1 && !letters.ends_with('='))
    letters.append(4 - letters.size() % 4, '=');
  return from_base64(letters);
}

JsonObject::JsonObject(const JsonSlice& slice) : name_(slice.key()) {
  require_type(slice, '{', "an object");
  size_t length_of_keys = 0;
  walk_members(slice.source(), '{', '}', [&](SliceCursor& cursor) {
    if (fields_.size() == kMostKeys) throw bad_input("{} has more than {} keys", name_, kMostKeys);
    const std::string_view key = cursor.take_value();
    if (!key.starts_with('"')) throw malformed_json("a key is not a string");
    length_of_keys += key.size();
    JsonDocument::check_length(length_of_keys, name_);
    cursor.expect(':');
    fields_.push_back({std::string(JsonDocument(key).root().text()), key, cursor.take_value()});
  });
}

std::optional<JsonSlice> JsonObject::find(std::string_view key) const {
  const auto field = std::ranges::find(fields_, key, &Field::key);
  if (field == fields_.end()) return std::nullopt;
  return JsonSlice(field->value_source, key);
}

JsonSlice JsonObject::operator[](std::string_view key) const {
  const auto value = find(key);
  if (!value) throw bad_input("{} has no key \"{}\"", name_, key);
  return *value;
}

std::string JsonObject::without(std::initializer_list<std::string_view> keys) const {
  std::string text = "{";
  for (const Field& field : fields_) {
    if (field.is_among(keys)) continue;
    if (text.size() > 1) text += ',';
    text.append(field.key_source).append(":");
    JsonDocument::check_length(text.size() + field.value_source.size(), name_);
    text += field.value_source;
  }
  return text + '}';
}

size_t JsonObject::count(std::initializer_list<std::string_view> keys) const {
  return std::ranges::count_if(fields_, [&](const Field& field) { return field.is_among(keys); });
}

}  // namespace grotto
