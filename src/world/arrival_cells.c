#include "world/arrival_cells.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const kz_scenario *scenario;
    const kz_world *world;
    const kz_introduction *entry;
    kz_error *error;
} lister;

static int compare_cells(const void *first, const void *second) {
    const kz_arrival *a = first;
    const kz_arrival *b = second;
    return a->row != b->row ? a->row - b->row : a->col - b->col;
}

/* Lists each point's cell once. Records that state no count stand for one individual a cell. */
static bool list_cells(const lister *at, const kz_record *points, size_t count,
                       kz_arrivals *arrivals) {
    kz_arrival *cells = arrivals->cells = kz_allocate(count, sizeof *cells, at->error);
    if (!cells)
        return false;
    for (size_t i = 0; i < count; i++) {
        const kz_record *point = &points[i];
        kz_grid_cell_at(&at->world->grid, point->x, point->y, &cells[i].row, &cells[i].col);
        cells[i].count = point->count;
    }
    qsort(cells, count, sizeof *cells, compare_cells);
    for (size_t i = 0; i < count;) {
        kz_arrival cell = cells[i];
        double sum = 0;
        for (; i < count && compare_cells(&cell, &cells[i]) == 0; i++)
            sum += cells[i].count;
        cell.count = at->entry->place.counts_from_records ? (uint32_t)fmin(fmax(sum, 1), UINT32_MAX)
                                                          : at->entry->count;
        if (kz_has_data(at->world, cell.row, cell.col))
            cells[arrivals->count++] = cell;
    }
    return true;
}

/* The cells along one axis whose centres are within `reach` of `centre`, both counted in cells. */
static void span(double centre, double reach, int size, bool wrap, int *first, int *last) {
    reach = fmin(reach, size) + 1e-9;
    *first = (int)ceil(centre - 0.5 - reach);
    *last = (int)floor(centre - 0.5 + reach);
    if (!wrap) {
        *first = *first > 0 ? *first : 0;
        *last = *last < size ? *last : size - 1;
    }
}

static size_t wrapped(int index, int size) {
    return (size_t)((index + 2 * size) % size);
}

static void mark_run(uint8_t *line, int size, int first, int last) {
    size_t start = wrapped(first, size);
    size_t length = (size_t)fmin(fmax(last - first + 1, 0), size);
    size_t beyond = start + length > (size_t)size ? start + length - (size_t)size : 0;
    memset(line + start, 1, length - beyond);
    memset(line, 1, beyond);
}

static void mark_disc(const lister *at, const kz_record *point, uint8_t *marks) {
    const kz_grid *grid = &at->world->grid;
    bool wrap = at->scenario->grid.wrap;
    double radius = at->entry->place.radius;
    double down = (grid->north - point->y) / grid->cell_height;
    double across = (point->x - grid->west) / grid->cell_width;
    int row;
    int col;
    int last_row;
    int last_col;
    kz_grid_cell_at(grid, point->x, point->y, &row, &col);
    marks[(size_t)row * (size_t)grid->cols + (size_t)col] = 1;
    span(down, radius / kz_grid_cell_height(grid), grid->rows, wrap, &row, &last_row);
    for (; row <= last_row; row++) {
        double rise = (row + 0.5 - down) * kz_grid_cell_height(grid);
        double reach = sqrt(fmax(radius * radius - rise * rise, 0)) / kz_grid_cell_width(grid);
        uint8_t *line = marks + wrapped(row, grid->rows) * (size_t)grid->cols;
        span(across, reach, grid->cols, wrap, &col, &last_col);
        mark_run(line, grid->cols, col, last_col);
    }
}

static bool list_discs(const lister *at, const kz_record *points, size_t count,
                       kz_arrivals *arrivals) {
    const kz_grid *grid = &at->world->grid;
    size_t cells = kz_grid_cells(grid);
    uint8_t *marks = kz_allocate(cells, 1, at->error);
    if (!marks)
        return false;
    for (size_t i = 0; i < count; i++)
        mark_disc(at, &points[i], marks);
    size_t marked = 0;
    for (size_t i = 0; i < cells; i++)
        marked += marks[i];
    arrivals->cells = kz_allocate(marked, sizeof *arrivals->cells, at->error);
    const uint8_t *mark = marks;
    for (size_t i = 0; arrivals->cells && i < marked; i++, mark++) {
        mark = memchr(mark, 1, cells - (size_t)(mark - marks));
        kz_arrival cell = {(int)((mark - marks) / grid->cols), (int)((mark - marks) % grid->cols),
                           at->entry->count};
        if (kz_has_data(at->world, cell.row, cell.col))
            arrivals->cells[arrivals->count++] = cell;
    }
    free(marks);
    return arrivals->cells != NULL;
}

bool kz_arrivals_list(const kz_scenario *scenario, const kz_world *world,
                      const kz_introduction *entry, const kz_record *points, size_t count,
                      kz_arrivals *arrivals, kz_error *error) {
    lister at = {scenario, world, entry, error};
    arrivals->count = 0;
    return (entry->place.radius > 0 ? list_discs : list_cells)(&at, points, count, arrivals);
}

size_t kz_arrivals_most(const kz_grid *grid, const kz_introduction *entry, size_t count) {
    double across = 2 * entry->place.radius;
    double each = across > 0 ? (across / kz_grid_cell_width(grid) + 2) *
                                   (across / kz_grid_cell_height(grid) + 2)
                             : 1;
    return (size_t)fmin(each * (double)count, (double)kz_grid_cells(grid));
}
