/* How long a file says that it is. The libraries of these formats do not tell, and read what is
 * missing as zeros, drop the last bands or tags, or fail only in the part that is lost. */
#pragma once

/* The least length in bytes that the headers of a TIFF, netCDF, HDF5, GeoPackage or GRIB file call
 * for. It is 0 for any other file. Takes GDAL's virtual paths too. */
double kz_stated_length(const char *path);

/* The same for the nodes of an ERDAS file, which hold its place and CRS but not its cells. */
double kz_stated_erdas_length(const char *path);

/* NaN if the file does not open. */
double kz_real_length(const char *path);
