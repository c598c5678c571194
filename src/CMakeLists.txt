file(GLOB sources CONFIGURE_DEPENDS *.c base/*.c base/*.cpp schema/*.c io/*.c scenario/*.c
     dispersal/*.c engine/*.c picture/*.c study/*.c)
add_library(kudzu_library STATIC ${sources})
set_target_properties(kudzu_library PROPERTIES OUTPUT_NAME kudzu)
target_include_directories(kudzu_library PUBLIC .)
target_link_libraries(kudzu_library PUBLIC kudzu_kernels hdf5::hdf5 hdf5::hdf5_hl GDAL::GDAL
                      Boost::headers PkgConfig::PLUMBING ${CSV_LIBRARY} Threads::Threads)
set_property(SOURCE io/disk.c PROPERTY COMPILE_DEFINITIONS _GNU_SOURCE)

include(${PROJECT_SOURCE_DIR}/cmake/Pictures.cmake)
include(${PROJECT_SOURCE_DIR}/cmake/Ranks.cmake)
include(${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)
embed_files(kudzu_library page_files.inc src/study/page/*)

file(GLOB commands CONFIGURE_DEPENDS cli/*.c)
if(commands)
  add_executable(kudzu ${commands})
  target_link_libraries(kudzu PRIVATE kudzu_library kudzu_viz)
  embed_files(kudzu bench_scenarios.inc configs/bench/*.cfg)
endif()
