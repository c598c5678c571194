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
    # Turing to Blackwell, as far as the toolkit knows them. Code for 80 also runs on 86 and 89, and
    # the driver compiles the entry without "-real" for any later card.
    if(CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 12.8)
      set(gpus 75-real 80-real 90-real 100 120-real)
    elseif(CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 11.8)
      set(gpus 75-real 80-real 90)
    else()
      set(gpus 75-real 80)
    endif()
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
  add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:${sanitizers};-g;-fno-omit-frame-pointer>")
  add_link_options(${sanitizers})
endif()
