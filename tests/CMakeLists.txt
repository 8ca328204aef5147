find_package(GTest REQUIRED)
include(GoogleTest)

add_library(test_support STATIC support/toy_circuit.cpp)
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(test_support PUBLIC grotto_filecoin grotto_derivation GTest::gmock_main)
target_compile_definitions(test_support PUBLIC GROTTO_TESTS_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")

add_library(pretend_machine STATIC engine/pretend_machine.cpp engine/pretend_device.cpp
  engine/simulated_machine.cpp)
target_link_libraries(pretend_machine PUBLIC test_support grotto_engine)
target_compile_options(pretend_machine PRIVATE -O0)

function(grotto_tests name)
  cmake_parse_arguments(tests "" "" "SOURCES;USES" ${ARGN})
  add_executable(${name} ${tests_SOURCES})
  target_link_libraries(${name} PRIVATE test_support ${tests_USES})
  target_compile_options(${name} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-O0>")
  gtest_discover_tests(${name} TEST_PREFIX ${name}: DISCOVERY_MODE PRE_TEST)
endfunction()

file(GLOB_RECURSE unit_sources CONFIGURE_DEPENDS *_test.cpp)
list(FILTER unit_sources EXCLUDE REGEX "/cuda_|/engine_[a-z_]*test|/simulation_[a-z_]*test")
grotto_tests(unit_tests SOURCES ${unit_sources} USES grotto_cli pretend_machine)

# Apart, so that ThreadSanitizer's build of them stays small.
grotto_tests(engine_tests SOURCES engine/engine_test.cpp engine/engine_faults_test.cpp
  engine/engine_keys_test.cpp engine/engine_derived_test.cpp engine/engine_pause_test.cpp
  engine/rig.cpp USES pretend_machine)

grotto_tests(simulation_tests SOURCES engine/simulation_test.cpp engine/simulation.cpp
  engine/simulation_post_test.cpp USES pretend_machine)

set(gpu_test_sources backend/cuda_test.cpp backend/cuda_key_test.cpp
  backend/cuda_carousel_test.cpp backend/cuda_derivation_test.cpp)
if(GROTTO_NVCC)
  grotto_tests(gpu_tests SOURCES ${gpu_test_sources} backend/cuda_faults_test.cpp
    backend/field_probe.cu backend/saboteur.cu USES grotto_engine)
endif()

# The same kernels and tests, compiled as plain C++ against the emulator.
set(includes ${GROTTO_CUDA_SOURCES} ${CMAKE_CURRENT_SOURCE_DIR}/backend/field_probe.cu)
list(TRANSFORM includes REPLACE ".+" "#include \"\\0\"\n")
string(JOIN "" includes ${includes})
file(CONFIGURE OUTPUT emulated_cuda.cpp CONTENT "${includes}")
add_library(emulated_cuda STATIC ${CMAKE_CURRENT_BINARY_DIR}/emulated_cuda.cpp)
target_include_directories(emulated_cuda PUBLIC backend/emulator ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(emulated_cuda PUBLIC grotto_plan)
target_compile_options(emulated_cuda PRIVATE -Wno-unknown-pragmas -fno-strict-aliasing)
grotto_tests(emulated_gpu_tests SOURCES ${gpu_test_sources}
  ${PROJECT_SOURCE_DIR}/src/engine/devices/known_answer.cpp USES emulated_cuda)

# Only tests/fuzz and gpu_tests build these. They are named here so that clang-tidy can read them.
file(GLOB fuzz_sources CONFIGURE_DEPENDS fuzz/*.cpp)
add_library(linted_only OBJECT EXCLUDE_FROM_ALL ${fuzz_sources} backend/cuda_faults_test.cpp)
target_link_libraries(linted_only PRIVATE test_support emulated_cuda)

add_executable(pretend_daemon support/pretend_daemon.cpp)
target_link_libraries(pretend_daemon PRIVATE grotto_daemon pretend_machine)
target_compile_options(pretend_daemon PRIVATE -O0)

add_executable(write_witness support/write_witness.cpp)
target_link_libraries(write_witness PRIVATE grotto_api)

add_executable(compare_key_forms support/compare_key_forms.cpp)
target_link_libraries(compare_key_forms PRIVATE grotto_api grotto_engine)

add_library(contended_connect MODULE support/contended_connect.cpp)
target_link_libraries(contended_connect PRIVATE PkgConfig::GRPC)
set_target_properties(contended_connect PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
