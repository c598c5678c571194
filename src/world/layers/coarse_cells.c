#include "world/layers/coarse_cells.h"

#include "base/vectorised.h"

#include <stdlib.h>

enum { RUN = 1024, PARALLEL_CELLS = 1 << 17, LEAST_MEAN_SIZE = 3, MOST_COARSE_CELLS = 1 << 29 };

_Static_assert(KZ_MAX_FACTORS <= 64, "each term has a bit");

/* The maps in which the cells of a coarse cell are alike. Any may be NULL. */
typedef struct {
    const kz_grid *grid;
    kz_plane earlier; /* the coarse cells so far */
    const float *lookups[2];
    const uint8_t *inside;
} criteria;

typedef struct {
    uint32_t earlier, lookups[2], inside;
} signature;

/* The stretches of each row in which no criterion changes. */
typedef struct {
    size_t *row_starts; /* one more than there are rows */
    int *cols;          /* of their first cells */
    uint32_t *coarse;
} stretches;

static signature signature_at(const criteria *by, size_t cell) {
    signature own = {by->earlier.cells ? kz_count_at(by->earlier, cell) : 0,
                     .inside = by->inside && by->inside[cell]};
    for (int i = 0; i < 2; i++)
        if (by->lookups[i])
            memcpy(&own.lookups[i], by->lookups[i] + cell, sizeof(float));
    return own;
}

static bool is_same(signature a, signature b) {
    return memcmp(&a, &b, sizeof a) == 0;
}

/* Counts a row's stretches, and lists them if there is a list. */
static size_t scan_row(const criteria *by, int row, int *cols) {
    size_t start = (size_t)row * (size_t)by->grid->cols;
    size_t count = 0;
    signature before = {0};
    for (int col = 0; col < by->grid->cols; col++) {
        signature here = signature_at(by, start + (size_t)col);
        if (col > 0 && is_same(here, before))
            continue;
        before = here;
        if (cols)
            cols[count] = col;
        count++;
    }
    return count;
}

static bool find_stretches(const criteria *by, stretches *found, kz_error *error) {
    int rows = by->grid->rows;
    size_t *starts = found->row_starts = kz_allocate((size_t)rows + 1, sizeof *starts, error);
    if (!starts)
        return false;
#pragma omp parallel for if (kz_grid_cells(by->grid) > PARALLEL_CELLS)
    for (int row = 0; row < rows; row++)
        starts[row + 1] = scan_row(by, row, NULL);
    for (int row = 0; row < rows; row++)
        starts[row + 1] += starts[row];
    if (!(found->cols = kz_allocate(starts[rows], sizeof *found->cols, error)) ||
        !(found->coarse = kz_allocate(starts[rows], sizeof *found->coarse, error)))
        return false;
#pragma omp parallel for if (kz_grid_cells(by->grid) > PARALLEL_CELLS)
    for (int row = 0; row < rows; row++)
        scan_row(by, row, found->cols + starts[row]);
    return true;
}

static int end_of_stretch(const stretches *all, const kz_grid *grid, int row, size_t index) {
    return index + 1 < all->row_starts[row + 1] ? all->cols[index + 1] : grid->cols;
}

/* The place of a signature in a hash table of coarse cells, which counts them from 1. */
static uint32_t *find_slot(const criteria *by, const kz_coarse_cells *coarse, uint32_t *table,
                           size_t size, signature wanted) {
    const uint32_t words[] = {wanted.earlier, wanted.lookups[0], wanted.lookups[1], wanted.inside};
    uint64_t hash = 0;
    for (int i = 0; i < 4; i++)
        hash = (hash ^ words[i]) * 0x9E3779B97F4A7C15U;
    size_t at = (hash ^ hash >> 32) % size;
    while (table[at] && !is_same(signature_at(by, coarse->first[table[at] - 1]), wanted))
        at = (at + 1) % size;
    return table + at;
}

/* Stops once it has counted more than `most`. */
static bool number_stretches(const criteria *by, stretches *all, size_t most,
                             kz_coarse_cells *coarse, kz_error *error) {
    size_t total = all->row_starts[by->grid->rows];
    size_t room = (total < most ? total : most) + 1;
    uint32_t *table = kz_allocate(2 * room, sizeof *table, error);
    bool ok = table && (coarse->first = kz_allocate(room, sizeof(size_t), error)) &&
              (coarse->size = kz_allocate(room, sizeof(size_t), error));
    for (int row = 0; ok && row < by->grid->rows; row++)
        for (size_t i = all->row_starts[row]; i < all->row_starts[row + 1] && coarse->count <= most;
             i++) {
            size_t cell = (size_t)row * (size_t)by->grid->cols + (size_t)all->cols[i];
            uint32_t *slot = find_slot(by, coarse, table, 2 * room, signature_at(by, cell));
            if (!*slot) {
                coarse->first[coarse->count] = cell;
                *slot = (uint32_t)++coarse->count;
            }
            all->coarse[i] = *slot - 1;
            coarse->size[*slot - 1] +=
                (size_t)(end_of_stretch(all, by->grid, row, i) - all->cols[i]);
        }
    free(table);
    return ok;
}

static bool label_cells(const kz_grid *grid, const stretches *all, kz_coarse_cells *coarse,
                        kz_error *error) {
    kz_type type = coarse->count <= UINT16_MAX ? KZ_UINT16 : KZ_UINT32;
    kz_plane labels = {kz_allocate(kz_grid_cells(grid), kz_type_size(type), error), type};
    if (!labels.cells)
        return false;
#pragma omp parallel for if (kz_grid_cells(grid) > PARALLEL_CELLS)
    for (int row = 0; row < grid->rows; row++)
        for (size_t i = all->row_starts[row]; i < all->row_starts[row + 1]; i++)
            for (int col = all->cols[i], end = end_of_stretch(all, grid, row, i); col < end; col++)
                kz_set_count(labels, (size_t)row * (size_t)grid->cols + (size_t)col,
                             all->coarse[i]);
    coarse->of_cell = labels;
    coarse->list = (kz_grid){.rows = 1, .cols = (int)coarse->count};
    return true;
}

/* Each new coarse cell lies within one of the earlier. */
static bool carry_lookups(kz_world *world, const kz_coarse_cells *next, kz_error *error) {
    size_t *earlier = kz_allocate(next->count, sizeof *earlier, error);
    bool ok = earlier;
    for (size_t i = 0; ok && i < next->count; i++)
        earlier[i] = kz_count_at(world->coarse->of_cell, next->first[i]);
    for (int i = 0; ok && i < world->layer_count + world->layer_copies; i++)
        ok = !world->layers[i].lookup ||
             kz_warp_lookup_pick(world->layers[i].lookup, earlier, next->count, error);
    free(earlier);
    return ok;
}

/* Splits the world's coarse cells by further criteria, unless that makes more than `most`. */
static bool split(kz_world *world, criteria by, size_t most, bool *done, kz_error *error) {
    by.grid = &world->grid;
    by.earlier = world->coarse ? world->coarse->of_cell : (kz_plane){0};
    stretches all = {0};
    kz_coarse_cells *next = kz_allocate(1, sizeof *next, error);
    bool ok =
        next && find_stretches(&by, &all, error) && number_stretches(&by, &all, most, next, error);
    *done = ok && next->count <= most;
    if (*done)
        ok = *done = label_cells(by.grid, &all, next, error) &&
                     (!world->coarse || carry_lookups(world, next, error));
    kz_coarse_cells_free(*done ? world->coarse : next);
    if (*done)
        world->coarse = next;
    free(all.row_starts);
    free(all.cols);
    free(all.coarse);
    return ok;
}

bool kz_add_coarse_layer(kz_world *world, int layer, kz_warp_lookup *lookup, kz_error *error) {
    size_t cells = kz_grid_cells(&world->grid);
    size_t most = cells / LEAST_MEAN_SIZE;
    bool done = false;
    bool ok = (size_t)lookup->window.rows * (size_t)lookup->window.cols > 2 * cells ||
              split(world, (criteria){.lookups = {lookup->cells, lookup->last}},
                    most < MOST_COARSE_CELLS ? most : MOST_COARSE_CELLS, &done, error);
    if (!done) {
        kz_warp_lookup_free(lookup);
        return ok;
    }
    world->layers[layer].lookup = lookup;
    return kz_warp_lookup_pick(lookup, world->coarse->first, world->coarse->count, error);
}

static bool split_by_inside(kz_world *world, kz_error *error) {
    if (!split(world, (criteria){.inside = world->inside}, 2 * world->coarse->count, &(bool){0},
               error))
        return false;
    kz_coarse_cells *coarse = world->coarse;
    coarse->inside = kz_allocate(coarse->count, 1, error);
    for (size_t i = 0; coarse->inside && i < coarse->count; i++)
        coarse->inside[i] = world->inside[coarse->first[i]];
    return coarse->inside;
}

bool kz_finish_coarse_cells(kz_world *world, kz_error *error) {
    if (!world->coarse)
        return true;
    if (world->inside && !split_by_inside(world, error))
        return false;
    for (kz_layer *layer = world->layers;
         layer < world->layers + world->layer_count + world->layer_copies; layer++) {
        if (!layer->lookup)
            continue;
        layer->coarse_values = kz_allocate(world->coarse->count, sizeof(float), error);
        if (!layer->coarse_values)
            return false;
        for (size_t i = 0; i < world->coarse->count; i++)
            layer->coarse_values[i] = layer->values[world->coarse->first[i]];
    }
    return true;
}

void kz_coarse_cells_free(kz_coarse_cells *coarse) {
    if (!coarse)
        return;
    free(coarse->of_cell.cells);
    free(coarse->first);
    free(coarse->size);
    free(coarse->inside);
    free(coarse);
}

const kz_grid *kz_band_grid(const kz_world *world, int layer) {
    return world->layers[layer].lookup ? &world->coarse->list : &world->grid;
}

const float *kz_first_band(const kz_world *world, int layer) {
    const kz_layer *of = &world->layers[layer];
    return of->lookup ? of->coarse_values : of->values;
}

float kz_band_value(const kz_world *world, int layer, const float *band, size_t cell) {
    return band[world->layers[layer].lookup ? kz_count_at(world->coarse->of_cell, cell) : cell];
}

KZ_VECTORISED
static void look_up(kz_plane of_cell, const float *map, size_t first, size_t count,
                    float *restrict values) {
    for (size_t i = 0; i < count; i++)
        values[i] = map[kz_count_at(of_cell, first + i)];
}

KZ_VECTORISED
static void fill(double number, size_t count, double *values) {
    for (size_t i = 0; i < count; i++)
        values[i] = number;
}

void kz_product_values(const kz_world *world, const kz_product *product, const float *const *maps,
                       uint64_t coarse_terms, size_t first, size_t count, double *values) {
    fill(product->number, count, values);
    for (int term = 0; term < product->term_count; term++)
        for (size_t done = 0; done < count; done += RUN) {
            float looked_up[RUN];
            size_t length = count - done < RUN ? count - done : RUN;
            bool coarse = coarse_terms >> term & 1;
            if (coarse)
                look_up(world->coarse->of_cell, maps[term], first + done, length, looked_up);
            kz_multiply_by_term(&product->terms[term],
                                coarse ? looked_up : maps[term] + first + done, length,
                                values + done);
        }
}
