#include "geo/warp_presence.h"

#include <stdlib.h>

enum { WHOLE = 10000, HALF = WHOLE / 2, RANKS = HALF + 2 };

/* The presences, or the absences, that overlap a cell. */
typedef struct {
    double area, largest;
    float value; /* of the one that overlaps most */
    bool centre;
} tally;

typedef struct {
    tally present, absent;
    bool isolated;
} contents;

typedef struct {
    const kz_cells *source;
    contents *cells;
} overlap_sums;

static bool is_isolated(const kz_cells *source, int row, int col) {
    for (int i = 0; i < 9; i++) {
        int down = row + i / 3 - 1;
        int across = col + i % 3 - 1;
        if (i != 4 && down >= 0 && down < source->rows && across >= 0 && across < source->cols &&
            source->values[(size_t)down * source->stride + (size_t)across] > 0)
            return false;
    }
    return true;
}

static void add_overlap(void *taker, const kz_overlap *overlap) {
    const overlap_sums *job = taker;
    contents *cell = &job->cells[overlap->cell];
    tally *kind = overlap->value > 0 ? &cell->present : &cell->absent;
    if (kind->largest == 0 || overlap->area > kind->largest * (1 + KZ_CELL_TOLERANCE)) {
        kind->largest = overlap->area;
        kind->value = overlap->value;
    }
    kind->area += overlap->area;
    kind->centre |= overlap->count > 0;
    if (overlap->value > 0 && overlap->count > 0 && !cell->isolated)
        cell->isolated = is_isolated(job->source, overlap->row, overlap->col);
}

static float resolve_cell(const contents *cell, kz_presence_cover *cover) {
    const tally *absent = &cell->absent;
    cover->share = (uint16_t)(kz_lesser(cell->present.area, 1) * WHOLE + 0.5);
    cover->centre = cell->present.centre;
    cover->certain = cover->share > HALF || cell->isolated;
    cover->has_absence = absent->centre || (absent->area > 0 && absent->area + cell->present.area >
                                                                    0.5 + KZ_CELL_TOLERANCE);
    return cover->share || cover->centre ? cell->present.value
           : cover->has_absence          ? absent->value
                                         : NAN;
}

bool kz_presences_scatter(const kz_scattering *maps, float *values, kz_presence_cover *cover,
                          kz_error *error) {
    kz_raster_window target = maps->target;
    size_t cols = (size_t)target.cols;
    overlap_sums job = {&maps->source, kz_allocate(target.rows * cols, sizeof *job.cells, error)};
    if (!job.cells)
        return false;
    kz_raster_scatter(maps, false, add_overlap, &job);
    for (size_t row = 0; row < (size_t)target.rows; row++)
        for (size_t col = 0; col < cols; col++) {
            size_t cell = (target.row + row) * maps->grid->cols + target.col + col;
            values[cell] = resolve_cell(&job.cells[row * cols + col], &cover[cell]);
        }
    free(job.cells);
    return true;
}

static bool borders_patch(const kz_grid *grid, const kz_presence_cover *cover, size_t cell) {
    for (int i = 0; i < 9; i++) {
        int row = (int)(cell / (size_t)grid->cols) + i / 3 - 1;
        int col = (int)(cell % (size_t)grid->cols) + i % 3 - 1;
        if (row >= 0 && row < grid->rows && col >= 0 && col < grid->cols &&
            cover[(size_t)row * grid->cols + col].share > HALF)
            return true;
    }
    return false;
}

static int rank_of(kz_presence_cover cell) {
    return cell.share + cell.centre;
}

void kz_presences_choose(const kz_grid *grid, kz_presence_cover *cover, float *values) {
    size_t cells = kz_grid_cells(grid);
    int64_t of_rank[RANKS] = {0};
    int64_t lacking = 0;
    for (size_t i = 0; i < cells; i++) {
        if (cover[i].centre && !cover[i].certain)
            cover[i].certain = !borders_patch(grid, cover, i);
        lacking += cover[i].share - (cover[i].certain ? WHOLE : 0);
        if (!cover[i].certain)
            of_rank[rank_of(cover[i])]++;
    }
    /* Of the other cells, the best covered stay for as long as the area falls short. */
    int64_t wanted = (lacking + HALF) / WHOLE;
    int last = RANKS - 1;
    while (last > 1 && wanted > of_rank[last])
        wanted -= of_rank[last--];
    for (size_t i = 0; i < cells; i++) {
        int rank = rank_of(cover[i]);
        if (rank == 0 || cover[i].certain || rank > last || (rank == last && wanted-- > 0))
            continue;
        values[i] = cover[i].has_absence ? 0 : NAN;
    }
}
