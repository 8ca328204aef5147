find_package(benchmark REQUIRED)

add_executable(benchmarks filecoin_bench.cpp)
target_link_libraries(benchmarks PRIVATE grotto_filecoin benchmark::benchmark)

if(GROTTO_NVCC)
  add_executable(gpu_benchmarks gpu_bench.cpp)
  target_link_libraries(gpu_benchmarks PRIVATE grotto_cuda benchmark::benchmark)
endif()
