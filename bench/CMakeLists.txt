find_package(benchmark REQUIRED)

add_executable(benchmarks filecoin_bench.cpp)
target_link_libraries(benchmarks PRIVATE grotto_filecoin benchmark::benchmark)

if(GROTTO_NVCC)
  file(GLOB gpu_sources CONFIGURE_DEPENDS gpu/*.cpp gpu/*.cu)
  add_executable(gpu_benchmarks ${gpu_sources})
  target_link_libraries(gpu_benchmarks PRIVATE grotto_cuda grotto_filecoin benchmark::benchmark)
endif()
