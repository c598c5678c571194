/* Keeps the polygons that a burn by the centres of cells would lose. */
#include "io/vector/burn_job.h"

#include <cpl_conv.h>
#include <cpl_quad_tree.h>
#include <math.h>
#include <stdlib.h>

typedef struct {
    kz_burn_job *map;
    CPLQuadTree *polygons; /* made when first needed */
} marking;

/* Whether a cell or a part with that value says what the part does. */
static bool agrees(const kz_burn_job *map, const kz_part *part, float value) {
    return map->legend->rule == KZ_CODES ? value == part->value : value > 0;
}

static void mark(kz_burn_job *map, const kz_part *part, size_t cell) {
    float *value = &map->values[cell];
    if (map->legend->rule == KZ_CODES ? *value == map->legend->background : !(*value > 0))
        *value = part->value;
}

static CPLRectObj bounds_of(OGRGeometryH shape) {
    OGREnvelope box;
    OGR_G_GetEnvelope(shape, &box);
    return (CPLRectObj){box.MinX, box.MinY, box.MaxX, box.MaxY};
}

static CPLQuadTree *index_polygons(const kz_burn_job *map) {
    const kz_grid *grid = map->grid;
    CPLRectObj whole = {grid->west, grid->north - grid->rows * grid->cell_height,
                        grid->west + grid->cols * grid->cell_width, grid->north};
    CPLQuadTree *tree = CPLQuadTreeCreate(&whole, NULL);
    CPLQuadTreeSetMaxDepth(tree, CPLQuadTreeGetAdvisedMaxDepth((int)map->file.part_count));
    for (size_t i = 0; i < map->file.part_count; i++) {
        kz_part *part = &map->file.parts[i];
        CPLRectObj bounds = bounds_of(part->shape);
        if (part->dimension == 2)
            CPLQuadTreeInsertWithBounds(tree, part, &bounds);
    }
    return tree;
}

static bool touches_same_value(marking *job, const kz_part *part) {
    if (!job->polygons)
        job->polygons = index_polygons(job->map);
    CPLRectObj bounds = bounds_of(part->shape);
    int count = 0;
    void **near = CPLQuadTreeSearch(job->polygons, &bounds, &count);
    bool touches = false;
    for (int i = 0; !touches && i < count; i++) {
        const kz_part *other = near[i];
        touches = other != part && agrees(job->map, part, other->value) &&
                  OGR_G_Intersects(part->shape, other->shape);
    }
    CPLFree((void *)near);
    return touches;
}

/* A piece of a patch that is on the map already would only enlarge it. */
static bool patch_has_cells(marking *job, const kz_part *part, size_t cell) {
    const kz_grid *grid = job->map->grid;
    const float *values = job->map->values;
    if (agrees(job->map, part, values[cell]))
        return true;
    for (int i = 0; i < 9; i++) {
        int row = (int)(cell / (size_t)grid->cols) + i / 3 - 1;
        int col = (int)(cell % (size_t)grid->cols) + i % 3 - 1;
        if (row >= 0 && row < grid->rows && col >= 0 && col < grid->cols &&
            agrees(job->map, part, values[(size_t)row * grid->cols + col]))
            return touches_same_value(job, part);
    }
    return false;
}

static void mark_polygon(marking *job, const kz_part *part, kz_polygon_width size) {
    const kz_shares *shares = &job->map->shares;
    const kz_share *best = shares->runs;
    for (const kz_share *run = shares->runs; run < shares->runs + shares->count; run++) {
        best = run->amount > best->amount ? run : best;
        /* A strip marks the cells that it crosses for half their width. */
        for (size_t i = 0; size.strip && run->amount >= 0.499 * size.width && i < run->count; i++)
            mark(job->map, part, run->first + i);
    }
    if (!part->marks && !patch_has_cells(job, part, best->first))
        mark(job->map, part, best->first);
}

bool kz_mark_narrow_polygons(kz_burn_job *map) {
    marking job = {map, NULL};
    bool ok = true;
    for (size_t i = 0; ok && i < map->file.part_count; i++) {
        kz_part *part = &map->file.parts[i];
        kz_polygon_width size = part->size;
        /* Centres serve a strip that is over half a cell wide, unless it misses them all. */
        if (!size.narrow || (part->marks && (!size.strip || size.width > 0.5)))
            continue;
        ok = kz_share_out_part(map, part);
        if (ok && map->shares.count && agrees(map, part, part->value))
            mark_polygon(&job, part, size);
        part->marks |= map->shares.count > 0;
    }
    if (job.polygons)
        CPLQuadTreeDestroy(job.polygons);
    return ok;
}

typedef struct {
    double covered, sum;
    bool wanted;
} mixture;

/* A polygon takes what no other covers, and only then hides those before it. */
static void mix_in(mixture *cell, double share, double value) {
    double hidden = cell->covered + share - 1;
    if (hidden > 0)
        cell->sum -= cell->sum * fmin(hidden / cell->covered, 1);
    cell->sum += share * value;
    cell->covered = fmin(cell->covered + share, 1);
}

/* Finds the cells of the narrow polygons, or mixes all polygons into those. */
static bool visit_cells(kz_burn_job *map, mixture *cells, bool mixing) {
    for (size_t i = 0; i < map->file.part_count; i++) {
        kz_part *part = &map->file.parts[i];
        if (mixing ? part->dimension < 2 : !part->size.narrow)
            continue;
        if (!kz_share_out_part(map, part))
            return false;
        part->marks |= map->shares.count > 0;
        for (size_t j = 0; j < map->shares.count; j++) {
            kz_share run = map->shares.runs[j];
            for (mixture *cell = cells + run.first; cell < cells + run.first + run.count; cell++)
                if (!mixing)
                    cell->wanted = true;
                else if (cell->wanted)
                    mix_in(cell, run.amount, part->value);
        }
    }
    return true;
}

bool kz_average_narrow_polygons(kz_burn_job *map) {
    bool any = false;
    for (size_t i = 0; i < map->file.part_count; i++)
        any |= map->file.parts[i].size.narrow;
    if (!any)
        return true;
    size_t count = kz_grid_cells(map->grid);
    mixture *cells = kz_allocate(count, sizeof *cells, map->error);
    bool ok = cells && visit_cells(map, cells, false) && visit_cells(map, cells, true);
    for (size_t i = 0; ok && i < count; i++)
        if (cells[i].wanted) {
            double bare = cells[i].covered > 1 - 1e-9 ? 0 : 1 - cells[i].covered;
            float background = map->legend->background;
            map->values[i] = (float)(isnan(background) ? cells[i].sum / cells[i].covered
                                                       : cells[i].sum + bare * background);
        }
    free(cells);
    return ok;
}

bool kz_close_barriers(kz_burn_job *map) {
    for (size_t i = 0; i < map->file.part_count; i++) {
        const kz_part *part = &map->file.parts[i];
        if (!part->size.strip)
            continue;
        if (!kz_share_out_part(map, part))
            return false;
        for (size_t j = 0; j < map->shares.count; j++) {
            kz_share run = map->shares.runs[j];
            for (size_t cell = run.first; cell < run.first + run.count; cell++)
                map->values[cell] = fminf(map->values[cell], part->value);
        }
    }
    return true;
}

bool kz_add_unsampled_polygons(kz_burn_job *map) {
    for (size_t i = 0; i < map->file.part_count; i++) {
        kz_part *part = &map->file.parts[i];
        /* A wider one that no sample met lies under later ones. */
        if (part->dimension < 2 || part->marks || part->size.width > KZ_COVER_SAMPLE_GAP)
            continue;
        if (!kz_share_out_part(map, part))
            return false;
        part->marks = map->shares.count > 0;
        for (size_t j = 0; j < map->shares.count; j++) {
            float *value = &map->values[map->shares.runs[j].first];
            *value += (float)(map->shares.runs[j].amount * (part->value - *value));
        }
    }
    return true;
}
