find_package(benchmark REQUIRED)

add_executable(benchmarks filecoin_bench.cpp)
target_link_libraries(benchmarks PRIVATE grotto_filecoin benchmark::benchmark)
