/* Opens files with GDAL. Unless the user trusts them, they must be local and of a common format.
 *
 * GDAL opens a VRT's sources and a map's side files by itself, at any later time and with every
 * driver that the process has. So all that a file names, at any depth, is checked beforehand.
 * Call these between kz_gdal_enter and kz_gdal_leave. Failures are left as GDAL's last error. */
#pragma once

#include <gdal.h>

/* The number of the error for a file that is not trusted. Its message names the remedy. */
enum { KZ_GDAL_UNTRUSTED = 1000 };

/* As GDALOpenEx, with one of GDAL_OF_RASTER, GDAL_OF_MULTIDIM_RASTER and GDAL_OF_VECTOR. The path
 * may lead into an archive. GDAL may know the file as "./" and the path. */
GDALDatasetH kz_gdal_open_checked(const char *path, unsigned flags);

/* For a source of a VRT that the above has opened, or for that VRT's text. */
GDALDatasetH kz_gdal_open_source(const char *name, const char *const *options);
