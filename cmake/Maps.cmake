# GDAL reads and writes map files, and knows projections. src/io/without_gdal/ stands in for it.
option(KUDZU_GDAL "Read and write map files if GDAL is installed" ON)
if(KUDZU_GDAL)
  find_package(GDAL)
  if(GDAL_FOUND AND GDAL_VERSION AND GDAL_VERSION VERSION_LESS 3.4)
    message(FATAL_ERROR "This is GDAL ${GDAL_VERSION}, and kudzu needs 3.4 or later. Name another "
                        "with -DGDAL_ROOT= in a fresh build folder, or go without: -DKUDZU_GDAL=OFF.")
  endif()
endif()

set(gdal_sources io/array_coding.c io/array_file.c io/array_place.c io/array_time.c
    io/band_dates.c io/map_parts.c io/raster_whole.c io/stated_length.c io/valid_range.c
    io/export_map.c io/gdal.c io/gdal_confine.c io/gdal_guard.cpp
    io/projection.c io/raster_array.c
    io/raster_ascii.c io/raster_image.c io/raster_labels.c io/result_mapping.c
    io/cover.c io/shape_shares.c io/vector.c io/vector_burn.c io/vector_codes.c
    io/vector_narrow.c io/vector_open.c io/vector_totals.c)
list(APPEND gdal_sources io/band_attributes.c io/mosaic.c)
list(APPEND gdal_sources io/table_headings.c io/table_layers.c io/table_parts.c)
if(KUDZU_GDAL AND GDAL_FOUND)
  set(KUDZU_HAS_GDAL ON PARENT_SCOPE)
  target_link_libraries(kudzu_library PUBLIC GDAL::GDAL)
  # Conda's GDAL needs the C++ library beside it, which is newer than the compiler's.
  get_filename_component(gdal_folder "${GDAL_LIBRARY}" DIRECTORY)
  find_library(GDAL_CXX_LIBRARY stdc++ PATHS ${gdal_folder} NO_DEFAULT_PATH)
  if(GDAL_CXX_LIBRARY)
    target_link_libraries(kudzu_library PUBLIC ${GDAL_CXX_LIBRARY})
  endif()
else()
  message(STATUS "Building without GDAL")
  get_target_property(sources kudzu_library SOURCES)
  list(TRANSFORM gdal_sources PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
  list(REMOVE_ITEM sources ${gdal_sources})
  set_property(TARGET kudzu_library PROPERTY SOURCES ${sources} io/without_gdal/bare_array.c
               io/without_gdal/refusals.c io/without_gdal/table_parts.c)
  target_compile_definitions(kudzu_library PUBLIC KUDZU_WITHOUT_GDAL)
endif()
