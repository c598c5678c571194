# Sets KUDZU_HAS_CUDA. A toolkit that cannot build the back end gets a warning and the CPU's build.
set(KUDZU_HAS_CUDA OFF)
if(KUDZU_CUDA)
  set(names ${CMAKE_CUDA_COMPILER} $ENV{CUDACXX} nvcc)
  list(FILTER names EXCLUDE REGEX "NOTFOUND$")
  list(GET names 0 name)
  find_program(nvcc ${name} PATHS ENV CUDA_PATH PATH_SUFFIXES bin NO_CACHE)
  if(NOT nvcc AND NOT name STREQUAL "nvcc")
    message(FATAL_ERROR "There is no CUDA compiler ${name}. Name another, or use -DKUDZU_CUDA=OFF.")
  endif()
endif()
if(NOT nvcc)
  message(STATUS "Building without the CUDA back end")
  return()
endif()

set(cpu_alone "Building without the CUDA back end: runs will be on the CPU.")
execute_process(COMMAND ${nvcc} --version OUTPUT_VARIABLE about ERROR_QUIET)
if(about MATCHES "release ([0-9]+\\.[0-9]+)" AND CMAKE_MATCH_1 VERSION_LESS 11.7)
  message(WARNING "${cpu_alone} ${nvcc} is of CUDA ${CMAKE_MATCH_1}, and kudzu needs 11.7 or "
                  "later. Name a newer one with -DCMAKE_CUDA_COMPILER=.")
  return()
endif()

# enable_language would end the configuration where this fails. Some toolkits accept the host's
# compiler and then cannot read its headers.
set(host $ENV{CUDAHOSTCXX} ${CMAKE_CUDA_HOST_COMPILER})
if(host)
  list(GET host 0 host)
  set(host -ccbin=${host})
endif()
separate_arguments(flags UNIX_COMMAND "$ENV{CUDAFLAGS} ${CMAKE_CUDA_FLAGS}")
set(trial ${PROJECT_BINARY_DIR}/CMakeFiles/cuda_trial)
file(WRITE ${trial}.cu "#include <cmath>\n#include <functional>\n#include <mutex>\n"
                       "#include <cufft.h>\n__global__ void trial() {}\n")
execute_process(COMMAND ${nvcc} ${host} ${flags} -std=c++17 -c ${trial}.cu -o ${trial}.o
                RESULT_VARIABLE failed OUTPUT_VARIABLE said ERROR_VARIABLE said)
if(failed)
  string(REGEX MATCH "[^\n]*(error|fatal)[^\n]*" said "${said}")
  message(WARNING "${cpu_alone} ${nvcc} lacks cuFFT or does not work with the host's compiler. "
                  "Name one that it supports with -DCMAKE_CUDA_HOST_COMPILER=, or another toolkit "
                  "with -DCMAKE_CUDA_COMPILER=. It said:\n ${said}")
  return()
endif()

set(CMAKE_CUDA_COMPILER ${nvcc} CACHE FILEPATH "CUDA compiler" FORCE)
string(COMPARE NOTEQUAL "${CMAKE_CUDA_ARCHITECTURES}$ENV{CUDAARCHS}" "" gpus_chosen)
enable_language(CUDA)
if(NOT gpus_chosen)
  # The driver compiles the virtual entry for any card from Turing on. Each real one saves such a
  # card that wait, and costs minutes here: so this machine's card, or else those of clusters.
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                  OUTPUT_VARIABLE cards ERROR_QUIET)
  execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --list-gpu-code OUTPUT_VARIABLE known)
  string(REGEX MATCHALL "[0-9]+\\.[0-9]" cards "${cards}")
  if(NOT cards)
    set(cards 8.0 9.0)
  endif()
  string(REPLACE "." "" cards "${cards}")
  list(REMOVE_DUPLICATES cards)
  set(gpus 75-virtual)
  foreach(card ${cards})
    if(card GREATER_EQUAL 75 AND known MATCHES "sm_${card}\n")
      list(APPEND gpus ${card}-real)
    endif()
  endforeach()
  set(CMAKE_CUDA_ARCHITECTURES ${gpus} CACHE STRING "GPUs to build for" FORCE)
endif()
find_package(CUDAToolkit REQUIRED)
set(KUDZU_HAS_CUDA ON)
