#include "base/json/json.h"

#include "base/json/json_scan.h"
#include "base/os/file.h"

namespace grotto {
namespace {

constexpr std::string_view kInteger = "a non-negative integer";

// Throwing has its own function so that Json::as stays small enough to inline.
[[noreturn]] void throw_wrong_type(std::string_view key, std::string_view type_name) {
  throw bad_input("{} is not {}", key, type_name);
}

}  // namespace

Error malformed_json(std::string_view reason) {
  return bad_input("truncated or malformed JSON: {}", reason);
}

template <class T>
inline T Json::as(std::string_view type_name) const {
  T value{};
  if (element_.get(value) != simdjson::SUCCESS) throw_wrong_type(key_, type_name);
  return value;
}

std::optional<Json> Json::find(std::string_view key) const {
  for (const auto field : as<simdjson::dom::object>("an object")) {
    if (field.key == key) return Json(field.value, field.key);
  }
  return std::nullopt;
}

Json Json::operator[](std::string_view key) const {
  const auto value = find(key);
  if (!value) throw bad_input("{} has no key \"{}\"", key_, key);
  return *value;
}

size_t Json::size() const { return as<simdjson::dom::array>("an array").size(); }

simdjson::dom::array Json::array(size_t count) const {
  if (size() != count) throw bad_input("{} has {} entries, not {}", key_, size(), count);
  return as<simdjson::dom::array>("an array");
}

std::vector<Json> Json::items(size_t count) const {
  const simdjson::dom::array elements = array(count);
  std::vector<Json> items;
  items.reserve(count);
  for (const auto item : elements) items.emplace_back(item, key_);
  return items;
}

uint64_t Json::integer() const { return as<uint64_t>(kInteger); }

bool Json::boolean() const { return as<bool>("true or false"); }

std::string_view Json::text() const { return as<std::string_view>("a string"); }

uint8_t Json::byte() const {
  const auto value = as<uint64_t>(kInteger);
  if (value > UINT8_MAX) throw bad_input("{} holds {}, which is not a byte", key_, value);
  return static_cast<uint8_t>(value);
}

Bytes32 Json::bytes32() const {
  Bytes32 bytes{};
  auto byte = bytes.begin();
  for (const auto item : array(bytes.size())) *byte++ = Json(item, key_).byte();
  return bytes;
}

Bytes Json::bytes() const {
  Bytes bytes;
  for (const auto item : as<simdjson::dom::array>("an array"))
    bytes.push_back(Json(item, key_).byte());
  return bytes;
}

void JsonDocument::check_length(size_t length, std::string_view name) {
  if (length > kLongest) {
    throw bad_input("{} has more than {} KiB of JSON in a place where no real input does", name,
                    kLongest / kKiB);
  }
}

JsonDocument::JsonDocument(std::string_view text, std::string_view name) : name_(name) {
  text = without_bom(text);
  if (text.size() > kLongest)
    check_length(text.size() - std::ranges::count_if(text, [](char c) { return is_json_space(c); }),
                 name);
  const auto outcome = parser_.parse(text.data(), text.size()).error();
  if (outcome == simdjson::MEMALLOC) throw std::bad_alloc();
  if (outcome != simdjson::SUCCESS) throw malformed_json(simdjson::error_message(outcome));
}

}  // namespace grotto
