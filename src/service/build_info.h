// Which Grotto this is. cmake/BuildInfo.cmake defines these, so a new commit recompiles one file.
#pragma once

namespace grotto {

const char* build_version();

// It ends in "-modified" if the files differed from it, and is "unknown" outside a Git clone.
const char* build_commit();

}  // namespace grotto
