/* Cells in order, and those of them that a trap reaches. */
#pragma once

#include "world/trap_sites.h"

/* A cell counts row by row from the north-west, and may come more than once. */
typedef struct {
    uint32_t *cells; /* rising */
    size_t count;
    size_t *row_starts; /* and the end of the last */
} kz_cell_list;

/* For qsort and bsearch. */
int kz_compare_cells(const void *first, const void *second);

/* Fills `row_starts`. */
bool kz_cell_list_index(kz_cell_list *list, const kz_grid *grid, kz_error *error);
void kz_cell_list_free(kz_cell_list *list);

/* A trap's falloff in one quadrant, by rows and then columns away. */
typedef struct {
    int rows, cols; /* of the grid */
    bool wrap;
    kz_trap_reach reach;
    float *factors;
    int *last_cols; /* in each row, with a factor above 0 */
} kz_falloff;

bool kz_falloff_open(kz_falloff *falloff, double half_distance, const kz_grid *grid, bool wrap,
                     kz_error *error);
void kz_falloff_close(kz_falloff *falloff);

static inline size_t kz_falloff_size(const kz_falloff *falloff) {
    return ((size_t)falloff->reach.rows + 1) * ((size_t)falloff->reach.cols + 1);
}

/* Entries of a list in one row. That of cell c has the factor at `offset` + |c - `centre`|. */
typedef struct {
    size_t first, end, offset;
    int64_t centre;
} kz_cell_run;

/* Gives the runs within reach of the cell in turn, and then false. `cursor` starts at 0. */
bool kz_next_run(const kz_cell_list *list, const kz_falloff *falloff, uint32_t cell, int *cursor,
                 kz_cell_run *run);

static inline size_t kz_offset_in_run(const kz_cell_run *run, uint32_t cell) {
    return run->offset + (size_t)(cell > run->centre ? cell - run->centre : run->centre - cell);
}

/* Minus the logarithm of the chance to miss one individual. It stays finite. */
static inline float kz_hazard_of_chance(float chance) {
    return chance < 1 ? -log1pf(-chance) : 40;
}
