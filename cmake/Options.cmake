include(CheckLanguage)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

option(KUDZU_CUDA "Build the CUDA back end if the toolkit is installed" ON)
option(KUDZU_WERROR "Treat warnings as errors" OFF)
option(KUDZU_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# The program and libkudzu are linked from the same objects. Only what kudzu.h marks is exported.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)

if(KUDZU_CUDA)
  check_language(CUDA)
endif()
if(KUDZU_CUDA AND CMAKE_CUDA_COMPILER)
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
else()
  message(STATUS "Building without the CUDA back end")
  set(KUDZU_HAS_CUDA OFF)
endif()

add_compile_definitions(_XOPEN_SOURCE=700 _DEFAULT_SOURCE KUDZU_VERSION="${PROJECT_VERSION}")

# Both back ends must round alike, so no compiler may fuse a multiply and an add by itself.
add_compile_options(
  "$<$<COMPILE_LANGUAGE:C,CXX>:-ffp-contract=off;-Wall;-Wextra;-Wshadow;-Wformat=2>"
  "$<$<COMPILE_LANGUAGE:C>:-Wpedantic;-Wstrict-prototypes;-Wmissing-prototypes;-Wvla>"
  "$<$<COMPILE_LANGUAGE:CUDA>:--fmad=false;-Xcompiler=-Wall,-Wextra>")

if(KUDZU_WERROR)
  add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-Werror>"
                      "$<$<COMPILE_LANGUAGE:CUDA>:--Werror=all-warnings;-Xcompiler=-Werror>")
endif()

if(KUDZU_SANITIZE)
  set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
  add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:${sanitizers};-g1;-fno-omit-frame-pointer>")
  add_link_options(${sanitizers})
endif()
