# GDAL reads and writes map files, and knows projections. src/without_gdal/ stands in for it.
option(KUDZU_GDAL "Read and write map files if GDAL is installed" ON)
if(KUDZU_GDAL)
  find_package(GDAL)
  if(GDAL_FOUND AND GDAL_VERSION AND GDAL_VERSION VERSION_LESS 3.4)
    message(FATAL_ERROR "This is GDAL ${GDAL_VERSION}, and kudzu needs 3.4 or later. Name another "
                        "with -DGDAL_ROOT= in a fresh build folder, or go without: -DKUDZU_GDAL=OFF.")
  endif()
endif()

set(gdal_sources io/raster/array_coding.c io/raster/array_file.c io/raster/array_place.c io/raster/array_time.c
    io/raster/band_dates.c io/raster/map_parts.c io/raster/raster_whole.c io/raster/stated_length.c io/raster/valid_range.c
    report/export_map.c report/export_points.c geo/gdal.c geo/gdal_confine.c geo/gdal_identify.cpp geo/gdal_open.c
    geo/hdf5_links.c
    geo/projection.c io/raster/raster_array.c
    io/raster/raster_ascii.c io/raster/raster_image.c io/raster/raster_labels.c result/grid_mapping.c
    io/vector/cover.c geo/shape_shares.c io/vector/vector.c io/vector/vector_burn.c io/vector/vector_codes.c
    io/vector/vector_narrow.c io/vector/vector_open.c io/vector/vector_totals.c)
list(APPEND gdal_sources io/raster/band_attributes.c io/raster/mosaic.c)
list(APPEND gdal_sources io/vector/vector_names.c)
list(APPEND gdal_sources io/table/table_headings.c io/table/table_layers.c io/table/table_parts.c)
list(APPEND gdal_sources io/vector/vector_outlines.c)
list(APPEND gdal_sources io/basemap/basemap_burn.c io/basemap/basemap_features.c io/basemap/basemap_file.c)

# The basemap is read at run time, where variables of the same names override these.
set(KUDZU_BASEMAP /usr/share/magics/10m CACHE PATH "The folder of Natural Earth's 1:10m shapefiles")
set(KUDZU_REGIONS /usr/share/qgis/resources/data/world_map.gpkg CACHE FILEPATH "QGIS's countries and states")
set_property(SOURCE io/basemap/basemap_paths.c PROPERTY COMPILE_DEFINITIONS
             KUDZU_BASEMAP="${KUDZU_BASEMAP}" KUDZU_REGIONS="${KUDZU_REGIONS}")

if(KUDZU_GDAL AND GDAL_FOUND)
  set(KUDZU_HAS_GDAL ON PARENT_SCOPE)
  target_link_libraries(kudzu_library PUBLIC GDAL::GDAL)
  # For strcasestr, and the stat64 of GDAL's file systems.
  set_property(SOURCE geo/gdal_open.c PROPERTY COMPILE_DEFINITIONS _GNU_SOURCE)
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
  set_property(TARGET kudzu_library PROPERTY SOURCES ${sources} without_gdal/bare_array.c
               without_gdal/basemap.c without_gdal/refusals.c without_gdal/table_parts.c)
  target_compile_definitions(kudzu_library PUBLIC KUDZU_WITHOUT_GDAL)
endif()
