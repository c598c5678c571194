file(GLOB sources CONFIGURE_DEPENDS *.c cpu/*.c cpu/*.cpp)
add_library(kudzu_kernels STATIC ${sources})
target_include_directories(kudzu_kernels PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(kudzu_kernels PUBLIC OpenMP::OpenMP_C OpenMP::OpenMP_CXX m)
set_property(SOURCE cpu/fourier.cpp PROPERTY COMPILE_OPTIONS -fcx-limited-range)

# One copy of the tile passes for each instruction set; cpu/cpu.c picks one at run time.
file(GLOB vector_sources CONFIGURE_DEPENDS cpu/vector/*.c)
function(add_tile_passes name)
  add_library(tile_passes_${name} OBJECT ${vector_sources})
  target_include_directories(tile_passes_${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_definitions(tile_passes_${name} PRIVATE KZ_TILE_PASSES=kz_tile_passes_${name}
                             KZ_PATH_TILE=kz_path_tile_${name}
                             KZ_MAP_BARRIERS=kz_map_barriers_${name}
                             KZ_MANAGE_TILE=kz_manage_tile_${name}
                             KZ_JUMP_TILE=kz_jump_tile_${name}
                             KZ_MOVE_TILE=kz_move_tile_${name})
  target_compile_options(tile_passes_${name} PRIVATE -fno-math-errno -fno-trapping-math ${ARGN})
  # GCC would turn loops over the lanes into memset, which is slow for so few bytes.
  target_compile_options(tile_passes_${name} PRIVATE
                         $<$<C_COMPILER_ID:GNU>:-fno-tree-loop-distribute-patterns>)
  target_sources(kudzu_kernels PRIVATE $<TARGET_OBJECTS:tile_passes_${name}>)
endfunction()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  # Without fused multiply-add there is nothing to vectorise, and trying takes minutes.
  add_tile_passes(baseline -O1)
  add_tile_passes(avx2 -mavx2 -mfma)
  add_tile_passes(avx512 -mavx512f -mavx512bw -mavx512dq -mavx512vl -mfma -mprefer-vector-width=512)
else()
  add_tile_passes(baseline)
endif()

if(KUDZU_HAS_CUDA)
  file(GLOB_RECURSE cuda_sources CONFIGURE_DEPENDS cuda/*.cu)
  target_sources(kudzu_kernels PRIVATE ${cuda_sources})
  target_compile_definitions(kudzu_kernels PRIVATE KUDZU_HAS_CUDA)
  target_link_libraries(kudzu_kernels PRIVATE CUDA::cudart_static ${CMAKE_DL_LIBS})
endif()
