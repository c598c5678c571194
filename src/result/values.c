#include "result/values.h"

#include "kernels/model/observe/downsample.h"

#include <stdlib.h>

void kz_widen_cells(kz_plane stored, size_t count, double *cells) {
    for (size_t cell = 0; cell < count; cell++) {
        cells[cell] = kz_value_at(stored, cell);
        if (stored.type == KZ_UINT32 && !isnan(cells[cell]))
            cells[cell] = kz_count_at(stored, cell);
    }
}

bool kz_result_read_doubles(kz_result *result, const kz_result_map *map, int snapshot,
                            int first_row, int rows, double *cells, kz_error *error) {
    size_t count = (size_t)rows * (size_t)result->header.grid.cols;
    kz_plane stored = {kz_allocate(count, kz_type_size(map->type), error), map->type};
    bool ok =
        stored.cells && kz_result_read(result, map, snapshot, first_row, rows, stored.cells, error);
    if (ok)
        kz_widen_cells(stored, count, cells);
    free(stored.cells);
    return ok;
}

bool kz_result_each_row(kz_result *result, const kz_result_map *map, int snapshot,
                        kz_map_row_reader *take, void *reader, kz_error *error) {
    const kz_grid *grid = &result->header.grid;
    int strip = kz_result_strip_rows(result);
    double *cells = kz_allocate((size_t)strip * (size_t)grid->cols, sizeof *cells, error);
    bool ok = cells;
    for (int first = 0; ok && first < grid->rows; first += strip) {
        int rows = grid->rows - first < strip ? grid->rows - first : strip;
        ok = kz_result_read_doubles(result, map, snapshot, first, rows, cells, error);
        for (int row = 0; ok && row < rows; row++)
            take(reader, first + row, cells + (size_t)row * (size_t)grid->cols, grid->cols);
    }
    free(cells);
    return ok;
}

int kz_result_strip_rows(const kz_result *result) {
    int rows = 1024;
    while (rows > 1 && (size_t)rows * (size_t)result->header.grid.cols > (size_t)1 << 23)
        rows /= 2;
    return rows;
}
