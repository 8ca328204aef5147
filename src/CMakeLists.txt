# One static library for each folder. A layer can link only those defined above it.
function(grotto_layer folder)
  cmake_parse_arguments(layer "" "" "USES;SOURCES" ${ARGN})
  if(NOT layer_SOURCES)
    file(GLOB_RECURSE layer_SOURCES CONFIGURE_DEPENDS ${folder}/*.cpp)
  endif()
  cmake_path(GET folder FILENAME name)
  add_library(grotto_${name} STATIC ${layer_SOURCES})
  target_include_directories(grotto_${name} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(grotto_${name} PUBLIC ${layer_USES})
endfunction()

grotto_layer(base USES fmt::fmt OpenSSL::Crypto simdjson::simdjson TBB::tbb)
grotto_layer(algebra USES grotto_base blst)
grotto_layer(r1cs USES grotto_algebra)
grotto_layer(gadgets USES grotto_r1cs)
grotto_layer(groth16 USES grotto_r1cs)
grotto_layer(backend/cpu USES grotto_groth16)
grotto_layer(backend/plan USES grotto_groth16)

file(GLOB_RECURSE cuda_sources CONFIGURE_DEPENDS backend/cuda/*.cpp backend/cuda/*.cu)
list(FILTER cuda_sources EXCLUDE REGEX without_cuda)
set(GROTTO_CUDA_SOURCES ${cuda_sources} PARENT_SCOPE)
if(GROTTO_NVCC)
  grotto_layer(backend/cuda SOURCES ${cuda_sources} USES grotto_plan cuda_runtime)
else()
  grotto_layer(backend/cuda SOURCES backend/cuda/without_cuda.cpp USES grotto_plan)
endif()

grotto_layer(derivation USES grotto_cpu)
grotto_layer(filecoin USES grotto_gadgets grotto_groth16)
grotto_layer(fetch USES grotto_filecoin PkgConfig::CURL OpenSSL::SSL)
grotto_layer(sectors USES grotto_filecoin)
grotto_layer(engine USES grotto_filecoin grotto_cpu grotto_cuda)

grotto_layer(api USES grotto_filecoin PkgConfig::GRPC)
grotto_add_protos(grotto_api api/health.proto api/proving.proto api/steering.proto
  api/timeline.proto)

grotto_layer(service USES grotto_engine grotto_sectors grotto_api grotto_build_info
  spdlog::spdlog PkgConfig::PROMETHEUS tomlplusplus::tomlplusplus)
target_include_directories(grotto_service SYSTEM PRIVATE ${BEAST_INCLUDE_DIR})
# The packages' gRPC and protobuf log through Abseil. Debian 12's have hooks of their own.
if(GRPC_protobuf_VERSION VERSION_GREATER_EQUAL 22)
  pkg_check_modules(ABSEIL_LOG REQUIRED IMPORTED_TARGET absl_log_initialize absl_log_sink_registry)
  target_link_libraries(grotto_service PRIVATE PkgConfig::ABSEIL_LOG)
  target_compile_definitions(grotto_service PRIVATE GROTTO_LIBRARIES_LOG_TO_ABSEIL)
  # Without this, Abseil's headers call functions that only its debug builds have.
  target_compile_definitions(grotto_api PUBLIC NDEBUG)
endif()

# No front end may use another.
grotto_layer(frontends/grpc USES grotto_service)
target_link_libraries(grotto_grpc PRIVATE grpc++_reflection)
grotto_layer(frontends/http USES grotto_service PkgConfig::CURL)
grotto_embed_web_files(grotto_http)
grotto_layer(frontends/damocles USES grotto_service)
grotto_layer(frontends/lotus USES grotto_service grotto_fetch SQLite::SQLite3)

grotto_layer(daemon USES grotto_grpc grotto_http grotto_lotus)

file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS cli/*.cpp)
list(FILTER cli_sources EXCLUDE REGEX main.cpp)
grotto_layer(cli SOURCES ${cli_sources} USES grotto_daemon grotto_damocles grotto_derivation
  grotto_fetch)
add_executable(grotto cli/main.cpp)
target_link_libraries(grotto PRIVATE grotto_cli)

# These layers spend their time waiting, so they are compiled for a quick build.
foreach(layer fetch api service grpc http damocles lotus daemon cli)
  target_compile_options(grotto_${layer} PRIVATE -Og)
endforeach()
