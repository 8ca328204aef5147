# Makes grotto_build_info, which defines the functions of service/build_info.h. Every build runs this
# file again as a script, which rewrites the library's source only if the commit has changed.
if(NOT CMAKE_SCRIPT_MODE_FILE)
  set(source ${CMAKE_BINARY_DIR}/generated/build_info.cc)
  add_custom_target(grotto_commit
    COMMAND ${CMAKE_COMMAND} -Dsource=${source} -Dversion=${PROJECT_VERSION}
            -Droot=${PROJECT_SOURCE_DIR} -P ${CMAKE_CURRENT_LIST_FILE}
    BYPRODUCTS ${source}
    COMMENT "Reading the commit"
    VERBATIM)
  add_library(grotto_build_info STATIC ${source})
  target_include_directories(grotto_build_info PUBLIC ${PROJECT_SOURCE_DIR}/src)
  set_target_properties(grotto_build_info PROPERTIES UNITY_BUILD OFF)
  return()
endif()

# Naming .git keeps a source archive from taking the commit of a repository that it was unpacked in.
set(git git --no-optional-locks -C ${root} --git-dir=.git)
execute_process(COMMAND ${git} rev-parse --short=12 HEAD
  OUTPUT_VARIABLE commit OUTPUT_STRIP_TRAILING_WHITESPACE RESULT_VARIABLE failure ERROR_QUIET)
execute_process(COMMAND ${git} status --porcelain --untracked-files=no
  OUTPUT_VARIABLE changes ERROR_QUIET)
if(failure)
  set(commit unknown)
elseif(changes)
  string(APPEND commit -modified)
endif()
file(CONFIGURE OUTPUT ${source} @ONLY CONTENT [[
#include "service/build_info.h"
const char* grotto::build_version() { return "@version@"; }
const char* grotto::build_commit() { return "@commit@"; }
]])
