#pragma once

#include <optional>
#include <string_view>

namespace grotto {

// The setting that restricts access which an unknown key was probably meant to be: one that is
// misspelt, has a common other name, or is in the wrong table.
std::optional<std::string_view> access_setting_resembling(std::string_view unknown_key);

}  // namespace grotto
