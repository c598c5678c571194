#include "study/design/cell_list.h"

#include <stdlib.h>

int kz_compare_cells(const void *first, const void *second) {
    uint32_t a = *(const uint32_t *)first;
    uint32_t b = *(const uint32_t *)second;
    return (a > b) - (a < b);
}

bool kz_cell_list_index(kz_cell_list *list, const kz_grid *grid, kz_error *error) {
    if (!(list->row_starts = kz_allocate((size_t)grid->rows + 1, sizeof(size_t), error)))
        return false;
    size_t at = 0;
    for (int row = 0; row <= grid->rows; row++) {
        while (at < list->count && list->cells[at] < (size_t)row * grid->cols)
            at++;
        list->row_starts[row] = at;
    }
    return true;
}

void kz_cell_list_free(kz_cell_list *list) {
    free(list->cells);
    free(list->row_starts);
    *list = (kz_cell_list){0};
}

bool kz_falloff_open(kz_falloff *falloff, double half_distance, const kz_grid *grid, bool wrap,
                     kz_error *error) {
    *falloff =
        (kz_falloff){grid->rows, grid->cols, wrap, .reach = kz_trap_reach_of(half_distance, grid)};
    kz_trap_reach *reach = &falloff->reach;
    reach->rows = (int)fmin(reach->rows, wrap ? grid->rows / 2 : grid->rows - 1);
    reach->cols = (int)fmin(reach->cols, wrap ? grid->cols / 2 : grid->cols - 1);
    if (!(falloff->factors = kz_allocate(kz_falloff_size(falloff), sizeof(float), error)) ||
        !(falloff->last_cols = kz_allocate((size_t)reach->rows + 1, sizeof(int), error)))
        return false;
    float *next = falloff->factors;
    for (int row = 0; row <= reach->rows; row++)
        for (int col = 0; col <= reach->cols; col++, next++) {
            *next = kz_trap_falloff(reach, (float)row, (float)col).yes;
            falloff->last_cols[row] = *next > 0 ? col : falloff->last_cols[row];
        }
    return true;
}

void kz_falloff_close(kz_falloff *falloff) {
    free(falloff->factors);
    free(falloff->last_cols);
}

static size_t first_from(const kz_cell_list *list, size_t first, size_t end, int64_t cell) {
    while (first < end) {
        size_t middle = first + (end - first) / 2;
        if (list->cells[middle] < cell)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

/* Round a wrapped edge, the cell also has an image on either side. Where two are equally near, the
 * one to the west or north counts. */
bool kz_next_run(const kz_cell_list *list, const kz_falloff *falloff, uint32_t cell, int *cursor,
                 kz_cell_run *run) {
    int images = falloff->wrap ? 3 : 1;
    int cols = falloff->cols;
    for (; *cursor < (2 * falloff->reach.rows + 1) * images; ++*cursor) {
        int down = *cursor / images - falloff->reach.rows;
        int row = (int)(cell / (uint32_t)cols) + down;
        if (falloff->wrap ? -2 * down == falloff->rows : row < 0 || row >= falloff->rows)
            continue;
        row = kz_wrapped(row, falloff->rows);
        int col = (int)(cell % (uint32_t)cols) + (*cursor % images - images / 2) * cols;
        int east = falloff->last_cols[abs(down)];
        int west = east - (falloff->wrap && 2 * east == cols);
        int64_t start = (int64_t)row * cols;
        size_t end = list->row_starts[row + 1];
        size_t first = first_from(list, list->row_starts[row], end, start + col - west);
        *run = (kz_cell_run){first, first_from(list, first, end, start + col + east + 1),
                             (size_t)abs(down) * (falloff->reach.cols + 1), start + col};
        if (run->first < run->end) {
            ++*cursor;
            return true;
        }
    }
    return false;
}
