cmake_minimum_required(VERSION 3.22)
project(kudzu VERSION 0.2.0 DESCRIPTION "Simulates the spread of invasive species" LANGUAGES C CXX)

include(cmake/Options.cmake)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS C CXX)
find_package(HDF5 REQUIRED COMPONENTS C HL)
if(HDF5_VERSION AND (HDF5_VERSION VERSION_LESS 1.10.7 OR HDF5_VERSION VERSION_EQUAL 1.12.0))
  message(FATAL_ERROR "This is HDF5 ${HDF5_VERSION}, and kudzu needs 1.10.7 or later, but not "
                      "1.12.0. Name another with -DHDF5_ROOT=.")
endif()
find_package(Boost REQUIRED)
find_package(Eigen3 3.3 REQUIRED NO_MODULE)
find_library(CSV_LIBRARY csv REQUIRED)
# A GDAL from elsewhere brings the first two, and its folder must then be searched first.
pkg_check_modules(PLUMBING REQUIRED IMPORTED_TARGET libcrypto libdeflate libconfig jansson)

add_subdirectory(kernels)
add_subdirectory(src)
add_subdirectory(viz)
include(cmake/Install.cmake)

include(CTest)
if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
