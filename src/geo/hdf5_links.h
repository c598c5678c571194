/* The other files that an HDF5 file names, by external links and virtual datasets. */
#pragma once

#include <stdbool.h>

/* Adds their names, as written, to one of GDAL's lists. False if the file cannot be searched. */
bool kz_hdf5_linked_files(const char *path, char ***names);
