#pragma once

#include <simdjson.h>

#include <optional>
#include <string_view>
#include <vector>

#include "base/bytes.h"

namespace grotto {

// A value in an untrusted JSON document. Asking for the wrong type throws bad_input naming its key.
class Json {
 public:
  Json(simdjson::dom::element element, std::string_view key) : element_(element), key_(key) {}

  std::string_view key() const { return key_; }

  std::optional<Json> find(std::string_view key) const;
  Json operator[](std::string_view key) const;

  size_t size() const;                          // Of an array.
  std::vector<Json> items(size_t count) const;  // Of an array that must have exactly so many.
  uint64_t integer() const;
  std::string_view text() const;
  Bytes32 bytes32() const;  // An array of 32 integers below 256.
  Bytes bytes() const;      // The same, of any length.
  std::string to_json() const { return simdjson::minify(element_); }

 private:
  uint8_t byte() const;

  template <class T>
  T as(std::string_view type_name) const;
  simdjson::dom::array array(size_t count) const;

  simdjson::dom::element element_;
  std::string_view key_;
};

class JsonDocument {
 public:
  // Errors call the root `name`.
  explicit JsonDocument(std::string_view text, std::string_view name = "the document");

  Json root() const { return {parser_.doc.root(), name_}; }

 private:
  simdjson::dom::parser parser_;
  std::string_view name_;
};

}  // namespace grotto
