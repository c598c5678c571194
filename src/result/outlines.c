#include "result/outlines.h"

#include "base/text.h"
#include "result/arrays_hdf5.h"

#include <math.h>
#include <stdlib.h>

bool kz_outlines_write(hid_t file, const kz_result_header *header) {
    const kz_polylines *lines = &header->outlines;
    const kz_grid *grid = &header->grid;
    if (!lines->count)
        return true;
    size_t count = kz_polylines_points(lines) + lines->count;
    double *pairs = calloc(count, 2 * sizeof *pairs);
    if (!pairs)
        return false;
    double *pair = pairs;
    for (size_t line = 0; line < lines->count; line++, pair += 2) {
        for (size_t i = lines->starts[line]; i < lines->starts[line + 1]; i++, pair += 2) {
            pair[0] = grid->west + lines->points[i].x * grid->cell_width;
            pair[1] = grid->north - lines->points[i].y * grid->cell_height;
        }
        pair[0] = pair[1] = NAN;
    }
    kz_arrays arrays = {0};
    kz_arrays_axis(&arrays, "outline_point", "point of an outline", count, NULL);
    kz_arrays_numbers(&arrays, "outline_x", "x along an outline, or NaN after one", "outline_point",
                      NULL, pairs, 2);
    kz_arrays_numbers(&arrays, "outline_y", "y along an outline, or NaN after one", "outline_point",
                      NULL, pairs + 1, 2);
    bool ok = !arrays.failed && kz_arrays_write(&arrays, file);
    kz_arrays_free(&arrays);
    free(pairs);
    return ok;
}

bool kz_is_outline_dataset(const char *name) {
    return kz_is_among(name, "outline_point|outline_x|outline_y");
}

static bool read_array(kz_arrays *arrays, hid_t file, const char *name) {
    hid_t dataset = H5Dopen2(file, name, H5P_DEFAULT);
    bool ok = kz_arrays_read(arrays, file, dataset, name);
    return kz_h5_close(dataset) && ok;
}

bool kz_outlines_restore(hid_t file, kz_result_header *header) {
    if (H5Lexists(file, "outline_point", H5P_DEFAULT) <= 0)
        return true;
    kz_arrays arrays = {0};
    kz_error no_memory;
    bool ok = read_array(&arrays, file, "outline_x") && read_array(&arrays, file, "outline_y");
    const kz_array *x = arrays.items;
    const kz_array *y = ok ? x + 1 : NULL;
    const kz_grid *grid = &header->grid;
    ok = ok && x->numbers && y->numbers && x->rows == y->rows;
    for (size_t i = 1; ok && i < x->rows; i++)
        ok = kz_polylines_add(&header->outlines, grid,
                              kz_position_of(grid, x->numbers[i - 1], y->numbers[i - 1]),
                              kz_position_of(grid, x->numbers[i], y->numbers[i]), &no_memory);
    kz_arrays_free(&arrays);
    return ok;
}
