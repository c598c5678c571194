/* There are too many items for a matrix, so they are kept cell by cell, and a candidate's chances
 * are worked out whenever its gain is asked for. */
#include "study/design/objective.h"

#include <stdlib.h>

enum { CHUNK = 256 };

typedef struct {
    kz_cell_list cells;
    size_t *starts; /* of each cell's items, and the end of the last */
    float *counts;  /* for each detectability and item: its individuals, summed over those visits */
} infested_cells;

static void free_cells(void *parts) {
    infested_cells *self = parts;
    kz_cell_list_free(&self->cells);
    free(self->starts);
    free(self->counts);
    free(self);
}

/* Of up to CHUNK items of one cell. */
static double gain_in_cell(const kz_objective *self, size_t candidate, size_t offset, size_t first,
                           size_t count, bool places) {
    const kz_design_problem *problem = self->problem;
    const infested_cells *infested = self->parts;
    float chances[CHUNK];
    memset(chances, 0, count * sizeof *chances);
    for (int kind = 0; kind < problem->detectability_count; kind++) {
        float hazard = kz_hazard_at(problem, &problem->detectabilities[kind], candidate, offset);
        const float *counts = infested->counts + kind * self->count + first;
        for (size_t i = 0; i < count; i++)
            chances[i] += hazard * counts[i];
    }
    for (size_t i = 0; i < count; i++)
        chances[i] = kz_any_of(chances[i]).yes;
    double *weights = self->weights + first;
    double gain = 0;
    for (size_t i = 0; i < count; i++)
        gain += weights[i] * chances[i];
    for (size_t i = 0; places && i < count; i++)
        weights[i] *= 1.0 - chances[i];
    return gain;
}

static double gain_of(const kz_objective *self, size_t candidate, bool places, double *effort) {
    const kz_design_problem *problem = self->problem;
    const infested_cells *infested = self->parts;
    uint32_t site = problem->candidates.cells[candidate];
    double gain = 0;
    kz_cell_run run;
    *effort += 10;
    for (int cursor = 0; kz_next_run(&infested->cells, &problem->falloff, site, &cursor, &run);)
        for (size_t cell = run.first; cell < run.end; cell++) {
            size_t offset = kz_offset_in_run(&run, infested->cells.cells[cell]);
            size_t end = infested->starts[cell + 1];
            for (size_t first = infested->starts[cell]; first < end; first += CHUNK)
                gain += gain_in_cell(self, candidate, offset, first,
                                     end - first < CHUNK ? end - first : CHUNK, places);
            *effort += 3 * (double)(end - infested->starts[cell]);
        }
    return gain;
}

/* For each cell of the grid: the last replicate that had it, from 1, and a number of items. */
typedef struct {
    uint32_t replicate, items;
} cell_mark;

/* Counts each cell's items, or with `infested` fills them in. A mark's `items` must then be where
 * the cell's begin. */
static void walk(kz_objective *self, const kz_infestations *all, cell_mark *marks,
                 infested_cells *infested) {
    for (int replicate = 0; replicate < all->replicates; replicate++) {
        const uint32_t *next = all->words[replicate].words;
        for (int visit = 0; visit < all->visits; visit++) {
            kz_visit_cells cells = kz_next_visit(&next);
            for (const kz_infested_cell *at = cells.first; at < cells.end; at++) {
                cell_mark *mark = &marks[at->cell];
                bool is_new = mark->replicate != (uint32_t)replicate + 1;
                *mark = (cell_mark){(uint32_t)replicate + 1, mark->items + is_new};
                if (!infested)
                    continue;
                size_t item = mark->items - 1;
                self->bases[replicate] += is_new;
                self->replicate_of[item] = replicate;
                self->worths[item] = 1;
                infested->counts[self->problem->visit_kinds[visit] * self->count + item] +=
                    (float)at->count;
            }
        }
    }
}

static bool lay_out(kz_objective *self, cell_mark *marks, infested_cells *infested,
                    kz_error *error) {
    const kz_design_problem *problem = self->problem;
    size_t cells = kz_grid_cells(&problem->world->grid);
    size_t count = 0;
    size_t items = 0;
    for (size_t i = 0; i < cells; i++) {
        count += marks[i].items > 0;
        items += marks[i].items;
    }
    double each = 20 + (double)problem->detectability_count * sizeof(float);
    if (!kz_design_fits(items < UINT32_MAX ? each * (double)items : INFINITY, problem, error) ||
        !kz_objective_allocate(self, items, error) ||
        !(infested->counts =
              kz_allocate(items * problem->detectability_count, sizeof(float), error)) ||
        !(infested->cells.cells = kz_allocate(count, sizeof(uint32_t), error)) ||
        !(infested->starts = kz_allocate(count + 1, sizeof(size_t), error)))
        return false;
    for (size_t i = 0; i < cells; i++) {
        if (!marks[i].items)
            continue;
        size_t place = infested->cells.count++;
        infested->cells.cells[place] = (uint32_t)i;
        infested->starts[place + 1] = infested->starts[place] + marks[i].items;
        marks[i] = (cell_mark){0, (uint32_t)infested->starts[place]};
    }
    return kz_cell_list_index(&infested->cells, &problem->world->grid, error);
}

bool kz_new_cells_open(kz_objective *self, const kz_infestations *all, kz_error *error) {
    self->gain = gain_of;
    self->free_parts = free_cells;
    self->sign = -1;
    for (int replicate = 0; replicate < all->replicates; replicate++)
        self->bases[replicate] = kz_figures_of(all, replicate)[KZ_OWN_CELLS];
    infested_cells *infested = self->parts = kz_allocate(1, sizeof *infested, error);
    cell_mark *marks =
        infested ? kz_allocate(kz_grid_cells(&self->problem->world->grid), sizeof *marks, error)
                 : NULL;
    if (!marks)
        return false;
    walk(self, all, marks, NULL);
    bool ok = lay_out(self, marks, infested, error);
    if (ok)
        walk(self, all, marks, infested);
    free(marks);
    return ok;
}
