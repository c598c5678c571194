pkg_check_modules(CMOCKA IMPORTED_TARGET cmocka)
if(NOT CMOCKA_FOUND OR NOT KUDZU_HAS_GDAL)
  message(STATUS "Building without the C tests, which need cmocka and GDAL")
  return()
endif()

# So that the examples get the project's warnings and lint. tests/install/ runs them.
add_library(example OBJECT ${PROJECT_SOURCE_DIR}/examples/front.c
            ${PROJECT_SOURCE_DIR}/examples/forecast.c)
target_include_directories(example PRIVATE ${PROJECT_SOURCE_DIR}/src/api)

# The same for what stands in for GDAL.
file(GLOB stand_ins CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/without_gdal/*.c)
add_library(without_gdal OBJECT ${stand_ins})
target_link_libraries(without_gdal PRIVATE kudzu_library)

file(GLOB support CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support})
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC kudzu_library PkgConfig::CMOCKA)
target_compile_definitions(test_support PUBLIC KUDZU_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# Each file is one program. Status 77 means that it needs a GPU and found none.
foreach(kind unit parity)
  file(GLOB programs CONFIGURE_DEPENDS ${kind}/test_*.c)
  foreach(source ${programs})
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE test_support)
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    add_test(NAME ${name} COMMAND ${name})
    set_tests_properties(${name} PROPERTIES LABELS ${kind} SKIP_RETURN_CODE 77)
  endforeach()
endforeach()

# The longest start first, so that no core is left waiting at the end.
set_tests_properties(test_cpu_parity test_attraction PROPERTIES COST 100)
