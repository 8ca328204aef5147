#pragma once

#include "filecoin/official_keys.h"

namespace grotto::fetch {

// What a file in the form of Filecoin's parameters.json says of the key file with this name.
PublishedFile find_in_manifest(const std::filesystem::path& manifest, const std::string& name);

}  // namespace grotto::fetch
