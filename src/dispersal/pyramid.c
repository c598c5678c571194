#include "dispersal/pyramid.h"

#include "dispersal/tables.h"
#include "kernels/model/dispersal/jump_pyramid.h"

bool kz_pyramid_make(kz_lookup *table, const kz_grid *grid, kz_error *error) {
    double header[KZ_PYRAMID_HEADER] = {0};
    size_t length = KZ_PYRAMID_HEADER;
    for (int level = 1; ((grid->rows - 1) | (grid->cols - 1)) >> (level - 1); level++) {
        header[KZ_TOP_LEVEL] = level;
        header[KZ_LEVEL_STARTS + level] = (double)length;
        length += (size_t)kz_squares_along(grid->rows, level) *
                  (size_t)kz_squares_along(grid->cols, level);
    }
    size_t at = 0;
    double *numbers = kz_table_extend(table, length, &at, error);
    if (numbers)
        memcpy(numbers, header, sizeof header);
    return numbers != NULL;
}

void kz_pyramid_sum(const kz_lookup *table, const kz_grid *grid, const float *map) {
    double *numbers = (double *)table->numbers;
    memset(numbers + KZ_PYRAMID_HEADER, 0, (table->length - KZ_PYRAMID_HEADER) * sizeof *numbers);
    float most = 0;
    for (size_t i = 0, cells = kz_grid_cells(grid); i < cells; i++)
        most = map[i] > most ? map[i] : most;
    numbers[KZ_MOST_ATTRACTION] = most;
    const double *finer = NULL;
    for (int level = 1; level <= numbers[KZ_TOP_LEVEL]; level++) {
        double *sums = numbers + (size_t)numbers[KZ_LEVEL_STARTS + level];
        size_t rows = (size_t)kz_squares_along(grid->rows, level - 1);
        size_t cols = (size_t)kz_squares_along(grid->cols, level - 1);
        for (size_t row = 0; row < rows; row++)
            for (size_t col = 0; col < cols; col++)
                sums[row / 2 * ((cols + 1) / 2) + col / 2] +=
                    finer ? finer[row * cols + col] : map[row * cols + col];
        finer = sums;
    }
}
