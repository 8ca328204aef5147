# A project of its own, because libFuzzer needs clang. See "Fuzzing" in docs/testing.md.
cmake_minimum_required(VERSION 3.25)
project(grotto_fuzz LANGUAGES CXX)

set(GROTTO_BUILD "" CACHE PATH "A finished ordinary build")
cmake_path(SET src NORMALIZE ${CMAKE_CURRENT_SOURCE_DIR}/../../src)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)
set(sanitize -fsanitize=address,undefined -fno-sanitize-recover=all -gline-tables-only)
add_compile_definitions(_GLIBCXX_ASSERTIONS)
include_directories(${src} ${GROTTO_BUILD}/blst/include)

find_package(fmt REQUIRED)
find_package(OpenSSL 3 REQUIRED)
find_package(simdjson REQUIRED)
find_package(TBB REQUIRED)
link_libraries(fmt::fmt OpenSSL::Crypto simdjson::simdjson TBB::tbb)

add_executable(fuzzer main.cpp json_targets.cpp bincode_targets.cpp key_target.cpp
  lotus_targets.cpp)
target_compile_options(fuzzer PRIVATE ${sanitize})
target_link_options(fuzzer PRIVATE ${sanitize})

function(instrument name)
  list(TRANSFORM ARGN PREPEND ${src}/)
  add_library(${name} OBJECT ${ARGN})
  target_compile_options(${name} PRIVATE -O1 ${sanitize} -fsanitize=fuzzer-no-link)
  target_link_libraries(fuzzer PRIVATE ${name})
  set(parsers ${parsers} ${ARGN} PARENT_SCOPE)
endfunction()

instrument(json_parsers base/bytes.cpp base/json/json.cpp base/json/json_fault.cpp base/json/json_outline.cpp
  base/json/json_scan.cpp base/json/json_slice.cpp frontends/damocles/processor_lines.cpp frontends/lotus/api_info.cpp
  frontends/lotus/messages.cpp filecoin/commitment_cid.cpp sectors/expected_sectors.cpp
  filecoin/porep/c1_reader.cpp filecoin/porep/decode.cpp filecoin/porep/seal_type.cpp)
instrument(binary_parsers filecoin/bincode.cpp filecoin/vanilla.cpp filecoin/post/decode.cpp
  filecoin/post/post_type.cpp filecoin/post/sector_proof.cpp filecoin/snap/decode.cpp
  filecoin/snap/partition_proof.cpp filecoin/snap/update.cpp groth16/key_file.cpp
  groth16/key_layout.cpp groth16/verifying_key.cpp)

# Instrumenting is slow, so the rest of the parsers' layers is compiled plain, and the layers with
# no parser come from the ordinary build.
foreach(layer filecoin groth16 base)
  file(GLOB_RECURSE rest CONFIGURE_DEPENDS ${src}/${layer}/*.cpp)
  list(REMOVE_ITEM rest ${parsers})
  add_library(rest_of_${layer} OBJECT ${rest})
  target_link_libraries(fuzzer PRIVATE rest_of_${layer})
endforeach()
foreach(layer gadgets r1cs algebra)
  target_link_libraries(fuzzer PRIVATE ${GROTTO_BUILD}/src/libgrotto_${layer}.a)
endforeach()
target_link_libraries(fuzzer PRIVATE ${GROTTO_BUILD}/blst/release/libgrotto_blst.a)

execute_process(COMMAND ${CMAKE_CXX_COMPILER}
  -print-file-name=libclang_rt.fuzzer_no_main-${CMAKE_SYSTEM_PROCESSOR}.a
  OUTPUT_VARIABLE libfuzzer OUTPUT_STRIP_TRAILING_WHITESPACE)
target_link_libraries(fuzzer PRIVATE ${libfuzzer})
