// For JSON that may be too large to parse whole. These classes take it apart where it lies, one
// level at a time, so that the bulk can be decoded directly and only the rest need be parsed.
#pragma once

#include <functional>
#include <initializer_list>
#include <string>

#include "base/json/json.h"

namespace grotto {

// The unparsed text of one value, which must outlive the slice. Reading it as the wrong type throws
// bad_input naming its key.
class JsonSlice {
 public:
  explicit JsonSlice(std::string_view source, std::string_view key = "the document");

  std::string_view source() const { return source_; }
  std::string_view key() const { return key_; }
  bool is_null() const { return source_ == "null"; }

  // The number of items in an array. Counting them allocates nothing.
  size_t size() const;
  void for_each_item(const std::function<void(const JsonSlice&)>& visit) const;

  // Decodes an array of integers below 256.
  std::string bytes() const;

  // Decodes a string of standard padded base64.
  LargeArray<uint8_t> base64() const;
  // Also takes what protobuf's JSON form allows: the URL-safe alphabet, white space and no padding.
  LargeArray<uint8_t> lenient_base64() const;

 private:
  std::string_view source_;
  std::string_view key_;
};

// An object whose keys have been read, and whose values are still slices.
class JsonObject {
 public:
  static constexpr size_t kMostKeys = 1024;

  explicit JsonObject(const JsonSlice& slice);

  // The first of equal keys counts. The slice keeps a view of `key`.
  std::optional<JsonSlice> find(std::string_view key) const;
  JsonSlice operator[](std::string_view key) const;

  // The object's text with `keys` left out, for a parser. It must fit JsonDocument::kLongest.
  std::string without(std::initializer_list<std::string_view> keys) const;

  // How many of the object's keys are among `keys`, repeats included.
  size_t count(std::initializer_list<std::string_view> keys) const;

 private:
  struct Field {
    std::string key;              // Unescaped.
    std::string_view key_source;  // As it is written, with its quotes.
    std::string_view value_source;

    bool is_among(std::initializer_list<std::string_view> keys) const {
      return std::ranges::find(keys, key) != keys.end();
    }
  };

  std::string_view name_;
  std::vector<Field> fields_;
};

}  // namespace grotto
