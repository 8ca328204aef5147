#pragma once

#include <simdjson.h>

#include <optional>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "base/error.h"

namespace grotto {

Error malformed_json(std::string_view reason);

// A value in an untrusted JSON document. Asking for the wrong type throws bad_input naming its key.
class Json {
 public:
  Json(simdjson::dom::element element, std::string_view key) : element_(element), key_(key) {}

  std::string_view key() const { return key_; }

  std::optional<Json> find(std::string_view key) const;
  Json operator[](std::string_view key) const;

  size_t size() const;                          // The number of items in an array.
  std::vector<Json> items(size_t count) const;  // The array must have exactly `count` items.
  uint64_t integer() const;
  bool boolean() const;
  bool is_null() const { return element_.is_null(); }
  std::string_view text() const;
  Bytes32 bytes32() const;  // Decodes an array of 32 integers below 256.
  Bytes bytes() const;      // Decodes such an array of any length.
  std::string to_json() const { return simdjson::minify(element_); }

 private:
  uint8_t byte() const;

  template <class T>
  T as(std::string_view type_name) const;
  simdjson::dom::array array(size_t count) const;

  simdjson::dom::element element_;
  std::string_view key_;
};

// Parsed JSON. Small values take many times their length once parsed, so a document's length is
// limited. JsonSlice and JsonOutline take larger ones apart.
class JsonDocument {
 public:
  // White space does not count. The longest real document, a C1 output's challenge, is half this.
  static constexpr size_t kLongest = 512 * kKiB;

  // For each byte that counts: 4 in the parser's index, and up to 8 in its tree of values. Besides
  // that, the parser copies the text, and then the strings in it.
  static constexpr size_t kMostMemoryPerByte = 12;

  // Refuses a length past kLongest, so that a caller can do so before it copies any text.
  static void check_length(size_t length, std::string_view name);

  // Errors call the root `name`.
  explicit JsonDocument(std::string_view text, std::string_view name = "the document");

  Json root() const { return {parser_.doc.root(), name_}; }

 private:
  simdjson::dom::parser parser_;
  std::string_view name_;
};

}  // namespace grotto
