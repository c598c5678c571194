/* A result's maps as doubles, which hold every count exactly. */
#pragma once

#include "result/reader.h"

/* From a map's own type on the host, with NaN outside. */
void kz_widen_cells(kz_plane stored, size_t count, double *cells);

/* Rows, `cols` to a row, with NaN outside. Arrival's "never" stays -1. */
bool kz_result_read_doubles(kz_result *result, const kz_result_map *map, int snapshot,
                            int first_row, int rows, double *cells, kz_error *error);

typedef void kz_map_row_reader(void *reader, int row, const double *cells, int cols);

/* Hands over each row of a map from north to south, without holding it whole. */
bool kz_result_each_row(kz_result *result, const kz_result_map *map, int snapshot,
                        kz_map_row_reader *take, void *reader, kz_error *error);

/* How many rows to read at a time, so that neither memory nor the number of reads is large. */
int kz_result_strip_rows(const kz_result *result);
