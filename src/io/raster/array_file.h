/* An open netCDF variable or HDF5 dataset, for the files that read its values, place and dates. */
#pragma once

#include "geo/gdal.h"
#include "io/raster/raster_file.h"

typedef struct {
    GDALDatasetH dataset;
    GDALGroupH root;
    GDALMDArrayH array;
    GDALExtendedDataTypeH doubles;
    GDALDimensionH *dimensions;
    size_t rank;
    int x, y, band, expver; /* which dimension each is; the last two may be -1 */
    int west_col;           /* not 0 where longitudes run 0, 1, 358, 359 */
    kz_coding coding;
    bool as_in_0_1;
    double unsigned_count; /* to add to negative cells, which are unsigned; else 0 */
} kz_array_file;

/* The usual names of the axes, up to a NULL. */
extern const char *const kz_x_names[];
extern const char *const kz_y_names[];

/* Looks beside the file's array, and then from the root. NULL if there is none. */
GDALMDArrayH kz_array_open(const kz_array_file *file, const char *name);

/* Takes NULL too. */
void kz_array_release(GDALMDArrayH array);

/* Empty if the array or the attribute is missing. */
char *kz_array_text(GDALMDArrayH array, const char *name, char *text, size_t size);
double kz_array_number(GDALMDArrayH array, const char *name, size_t index, double otherwise);

/* All of an array of exactly `count` numbers, or NULL. */
double *kz_array_values(const kz_array_file *file, GDALMDArrayH array, size_t count);

size_t kz_array_size(const kz_array_file *file, int dimension);

/* A dimension's coordinates; in plain HDF5, a dataset of the right length with one of the names. */
GDALMDArrayH kz_array_axis(const kz_array_file *file, int dimension, const char *const *names);

bool kz_array_read_coding(kz_array_file *file, const kz_notes *notes, kz_error *error);
void kz_array_read_time(const kz_array_file *file, kz_time_axis *time);
bool kz_array_place(kz_array_file *file, bool has_crs, kz_raster_file *raster, kz_error *error);
