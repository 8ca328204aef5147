#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "base/json.h"

namespace grotto {

// A large JSON document with its bulk cut out, which one quick scan does. Threads can then parse
// the pieces side by side, each within its cache. A piece is checked only when it is opened.
//
// The pieces are the outermost objects that are items of arrays. The text must outlive the outline.
class JsonOutline {
 public:
  // Keeps the outline of a document of tiny objects from dwarfing the document.
  static constexpr size_t kMostPieces = 1 << 16;

  // If the root has a string under `bulk_key`, that is left where it lies too.
  explicit JsonOutline(std::string_view text, std::string_view bulk_key = {});

  Json root() const { return outline_.root(); }

  // The object that `item`, an item of one of the outline's arrays, stands for.
  JsonDocument open(const Json& item) const;

  // root()[bulk_key].text(), as it would be in the whole document. Its letters are unchecked.
  std::string_view bulk_text() const;

 private:
  std::string cut(std::string_view text);

  std::string_view bulk_key_;
  std::optional<std::string_view> bulk_;
  std::vector<std::string_view> pieces_;
  JsonDocument outline_;
};

}  // namespace grotto
