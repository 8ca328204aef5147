# Uses the nvcc on the PATH. Without one, the build has only the CPU back end.
option(GROTTO_CUDA "Build the CUDA back end if there is a CUDA compiler" ON)

if(GROTTO_CUDA)
  find_program(GROTTO_NVCC nvcc)
else()
  set(GROTTO_NVCC OFF)
endif()
if(NOT GROTTO_NVCC)
  message(NOTICE "Building without the CUDA back end")
  return()
endif()

set(CMAKE_CUDA_COMPILER ${GROTTO_NVCC})
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
  # This machine's cards, or else Hopper.
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
    OUTPUT_VARIABLE capabilities ERROR_QUIET)
  string(REGEX MATCHALL "[0-9]+\\.[0-9]" capabilities "${capabilities}")
  string(REPLACE "." "" CMAKE_CUDA_ARCHITECTURES "${capabilities}")
  list(REMOVE_DUPLICATES CMAKE_CUDA_ARCHITECTURES)
  if(NOT CMAKE_CUDA_ARCHITECTURES)
    set(CMAKE_CUDA_ARCHITECTURES 90)
  endif()
endif()
enable_language(CUDA)
set(CMAKE_CUDA_FLAGS_RELEASE -O2)
set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)  # CMake 3.25.1 does not know this flag.
add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr>")

find_library(GROTTO_CUDART cudart_static HINTS ${CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES} REQUIRED)
add_library(cuda_runtime INTERFACE)
target_include_directories(cuda_runtime SYSTEM INTERFACE ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})
target_link_libraries(cuda_runtime INTERFACE ${GROTTO_CUDART})
