cmake_minimum_required(VERSION 3.25)
project(grotto VERSION 0.1.0 LANGUAGES CXX)

option(GROTTO_TESTS "Build the tests and benchmarks" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_FLAGS_RELEASE -O2)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# Most of the time to compile or lint a file goes on its headers, so files are taken in batches.
set(CMAKE_UNITY_BUILD ON CACHE BOOL "Compile several files as one")
set(CMAKE_UNITY_BUILD_BATCH_SIZE 12)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
# Designated initialisers leave fields to their defaults on purpose.
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wno-missing-field-initializers>")
# A new member of an enumeration must be handled in every switch that has no default.
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Werror=switch>")

find_package(PkgConfig REQUIRED)
include(cmake/Blst.cmake)
include(cmake/BuildInfo.cmake)
include(cmake/Cuda.cmake)
include(cmake/Embed.cmake)
include(cmake/Protobuf.cmake)
find_path(BEAST_INCLUDE_DIR boost/beast.hpp REQUIRED)  # Beast is only headers.
find_package(fmt REQUIRED)
find_package(OpenSSL 3 REQUIRED)
find_package(simdjson REQUIRED)
find_package(spdlog REQUIRED)
find_package(SQLite3 3.33 REQUIRED)
find_package(TBB REQUIRED)
pkg_check_modules(XXHASH REQUIRED libxxhash>=0.8)  # Only its header is used.
pkg_check_modules(CURL REQUIRED IMPORTED_TARGET libcurl>=7.85)
pkg_check_modules(PROMETHEUS REQUIRED IMPORTED_TARGET prometheus-cpp-core)
find_package(tomlplusplus REQUIRED)

add_subdirectory(src)
include(cmake/Install.cmake)

if(GROTTO_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
