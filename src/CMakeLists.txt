file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c *.cpp)
list(FILTER sources EXCLUDE REGEX "/src/(cli|without_gdal)/[^/]*$")
add_library(kudzu_library STATIC ${sources})
target_include_directories(kudzu_library PUBLIC . api)
target_link_libraries(kudzu_library PUBLIC kudzu_kernels hdf5::hdf5 hdf5::hdf5_hl
                      Boost::headers Eigen3::Eigen PkgConfig::PLUMBING ${CSV_LIBRARY}
                      Threads::Threads)
# Where GNU's iconv lies beside HDF5 or GDAL, as in conda, its header hides the C library's.
find_library(ICONV_LIBRARY iconv HINTS ${HDF5_ROOT} ${GDAL_ROOT} PATH_SUFFIXES lib)
if(ICONV_LIBRARY)
  target_link_libraries(kudzu_library PUBLIC ${ICONV_LIBRARY})
endif()
# Lets loops with comparisons be vectorised. It changes no value.
target_compile_options(kudzu_library PRIVATE -fno-trapping-math)
set_property(SOURCE dispersal/crossings.c PROPERTY COMPILE_OPTIONS -fno-math-errno)
set_property(SOURCE io/disk.c PROPERTY COMPILE_DEFINITIONS _GNU_SOURCE)

include(${PROJECT_SOURCE_DIR}/cmake/Maps.cmake)
include(${PROJECT_SOURCE_DIR}/cmake/Pictures.cmake)
include(${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)
embed_files(kudzu_library page_files.inc src/report/page/*)
embed_files(kudzu_library bench_scenarios.inc configs/bench/*.cfg)

file(GLOB commands CONFIGURE_DEPENDS cli/*.c)
add_executable(kudzu ${commands})
target_link_libraries(kudzu PRIVATE kudzu_library kudzu_viz)
include(${PROJECT_SOURCE_DIR}/cmake/Ranks.cmake)

# libkudzu exports kudzu.h alone.
add_library(kudzu_shared SHARED $<TARGET_OBJECTS:kudzu_library>)
target_include_directories(kudzu_shared INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/api>)
target_link_libraries(kudzu_shared PRIVATE kudzu_library)
target_link_options(kudzu_shared PRIVATE LINKER:--as-needed
                    LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/kudzu.map)
set_target_properties(kudzu_shared PROPERTIES OUTPUT_NAME kudzu EXPORT_NAME kudzu
                      VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
