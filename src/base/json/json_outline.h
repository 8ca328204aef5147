#pragma once

#include <string_view>
#include <vector>

#include "base/json/json_slice.h"

namespace grotto {

// A large JSON document with its pieces cut out, which one quick scan does. The pieces are the
// outermost objects that are items of arrays. Threads can parse them side by side, each within its
// cache, and a piece is checked only when it is opened.
//
// The outline and each piece must fit JsonDocument::kLongest. The text must outlive the outline.
class JsonOutline {
 public:
  explicit JsonOutline(const JsonSlice& slice) : outline_(cut_out_pieces(slice), slice.key()) {}

  Json root() const { return outline_.root(); }

  // Parses the piece that `item`, an item of one of the outline's arrays, stands for.
  JsonDocument open(const Json& item) const;

 private:
  std::string cut_out_pieces(const JsonSlice& slice);

  std::vector<std::string_view> pieces_;  // Filled while outline_ is made, so it comes first.
  JsonDocument outline_;
};

}  // namespace grotto
