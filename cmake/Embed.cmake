# Compiles the text files of src/frontends/http/web into a target, as the web_files() of frontends/http/pages.h.
function(grotto_embed_web_files target)
  file(GLOB paths CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/frontends/http/web/*)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${paths})
  foreach(path ${paths})
    cmake_path(GET path FILENAME name)
    file(READ ${path} text)
    string(APPEND entries "{\"${name}\", R\"embedded(${text})embedded\"},\n")
  endforeach()

  set(source ${CMAKE_BINARY_DIR}/generated/web_files.cc)
  file(CONFIGURE OUTPUT ${source} @ONLY CONTENT [[
#include "frontends/http/pages.h"
std::vector<grotto::WebFile> grotto::web_files() { return {@entries@}; }
]])
  target_sources(${target} PRIVATE ${source})
  set_source_files_properties(${source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()
