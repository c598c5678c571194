#include "scenario/arrivals.h"

#include "io/places.h"
#include "scenario/landscape.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const kz_scenario *scenario;
    const kz_world *world;
    const kz_introduction *entry;
    const kz_notes *notes;
    kz_error *error;
} resolver;

static bool is_inside(const kz_world *world, int row, int col) {
    return !world->inside || world->inside[(size_t)row * (size_t)world->grid.cols + (size_t)col];
}

static int compare_cells(const void *first, const void *second) {
    const kz_arrival *a = first;
    const kz_arrival *b = second;
    return a->row != b->row ? a->row - b->row : a->col - b->col;
}

/* Lists each point's cell once. Records that state no count stand for one individual a cell. */
static bool list_cells(const resolver *at, const kz_records *points, kz_arrivals *arrivals) {
    kz_arrival *cells = arrivals->cells = kz_allocate(points->count, sizeof *cells, at->error);
    if (!cells)
        return false;
    for (size_t i = 0; i < points->count; i++) {
        const kz_record *point = &points->records[i];
        kz_grid_cell_at(&at->world->grid, point->x, point->y, &cells[i].row, &cells[i].col);
        cells[i].count = point->count;
    }
    qsort(cells, points->count, sizeof *cells, compare_cells);
    for (size_t i = 0; i < points->count;) {
        kz_arrival cell = cells[i];
        double sum = 0;
        for (; i < points->count && compare_cells(&cell, &cells[i]) == 0; i++)
            sum += cells[i].count;
        cell.count = at->entry->place.counts_from_records ? (uint32_t)fmin(fmax(sum, 1), UINT32_MAX)
                                                          : at->entry->count;
        if (is_inside(at->world, cell.row, cell.col))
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

static void mark_disc(const resolver *at, const kz_record *point, uint8_t *marks) {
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

static bool list_discs(const resolver *at, const kz_records *points, kz_arrivals *arrivals) {
    const kz_grid *grid = &at->world->grid;
    size_t cells = kz_grid_cells(grid);
    uint8_t *marks = kz_allocate(cells, 1, at->error);
    if (!marks)
        return false;
    for (size_t i = 0; i < points->count; i++)
        mark_disc(at, &points->records[i], marks);
    size_t marked = 0;
    for (size_t i = 0; i < cells; i++)
        marked += marks[i];
    arrivals->cells = kz_allocate(marked, sizeof *arrivals->cells, at->error);
    const uint8_t *mark = marks;
    for (size_t i = 0; arrivals->cells && i < marked; i++, mark++) {
        mark = memchr(mark, 1, cells - (size_t)(mark - marks));
        kz_arrival cell = {(int)((mark - marks) / grid->cols), (int)((mark - marks) % grid->cols),
                           at->entry->count};
        if (is_inside(at->world, cell.row, cell.col))
            arrivals->cells[arrivals->count++] = cell;
    }
    free(marks);
    return arrivals->cells != NULL;
}

/* The points are on the map, in the grid's coordinates. */
static bool list_arrivals(const resolver *at, const kz_records *points, kz_arrivals *arrivals) {
    return (at->entry->place.radius > 0 ? list_discs : list_cells)(at, points, arrivals);
}

static bool find_point(const resolver *at, kz_record *point) {
    const kz_grid *grid = &at->world->grid;
    const kz_place *place = &at->entry->place;
    const char *source = at->entry->source;
    if (place->kind == KZ_BY_CELL) {
        *point = (kz_record){.x = kz_grid_x(grid, (int)place->x), kz_grid_y(grid, (int)place->y)};
        return (place->y < grid->rows && place->x < grid->cols) ||
               kz_refuse(at->error,
                         "%s: row %.0f, col %.0f is off the map, which has rows 0 to %d and "
                         "columns 0 to %d",
                         source, place->y, place->x, grid->rows - 1, grid->cols - 1);
    }
    *point = (kz_record){.x = place->x, .y = place->y};
    kz_places places = {&point->x, &point->y, 1, place->kind == KZ_BY_LONLAT ? KZ_LON_LAT : NULL,
                        source,    false};
    if (!kz_places_project(&places, grid, at->notes, at->error))
        return false;
    int row;
    int col;
    return kz_grid_cell_at(grid, point->x, point->y, &row, &col) ||
           kz_refuse(at->error,
                     "%s: %.10g, %.10g is off the map, which spans x %.10g to %.10g and y %.10g to "
                     "%.10g in its own coordinates",
                     source, place->x, place->y, grid->west,
                     grid->west + grid->cols * grid->cell_width,
                     grid->north - grid->rows * grid->cell_height, grid->north);
}

static bool resolve_point(const resolver *at, kz_arrivals *arrivals) {
    kz_record point;
    if (!find_point(at, &point) ||
        !list_arrivals(at, &(kz_records){.records = &point, .count = 1}, arrivals))
        return false;
    int row = 0;
    int col = 0;
    kz_grid_cell_at(&at->world->grid, point.x, point.y, &row, &col);
    return arrivals->count > 0 ||
           kz_refuse(at->error,
                     "%s: row %d, col %d is outside: a layer has no data there. Move the point, or "
                     "give it a `radius` that reaches cells with data",
                     at->entry->source, row, col);
}

static void keep_presences_inside(const resolver *at, kz_records *records) {
    size_t kept = 0;
    for (size_t i = 0; i < records->count; i++) {
        kz_record record = records->records[i];
        int row = 0;
        int col = 0;
        kz_grid_cell_at(&at->world->grid, record.x, record.y, &row, &col);
        if (!record.present)
            records->dropped[KZ_DROPPED_ABSENT]++;
        else if (at->entry->place.radius == 0 && !is_inside(at->world, row, col))
            records->dropped[KZ_DROPPED_OUTSIDE]++;
        else
            records->records[kept++] = record;
    }
    records->count = kept;
}

static bool resolve_records(const resolver *at, kz_arrivals *arrivals) {
    const kz_records_spec *spec = &at->entry->place.records;
    kz_records records;
    bool ok = kz_records_read(&records, spec, at->notes, at->error) &&
              kz_records_place(&records, spec, &at->world->grid, at->notes, at->error);
    if (ok) {
        keep_presences_inside(at, &records);
        ok = list_arrivals(at, &records, arrivals);
    }
    char account[512];
    kz_records_account(&records, account, sizeof account);
    kz_records_free(&records);
    if (ok && arrivals->count == 0)
        ok = kz_refuse(at->error, "%s: no cell is left to start from: %s", spec->file, account);
    if (ok)
        kz_note(at->notes, KZ_NOTE, "%s: %s. They start %zu cell%s", spec->file, account,
                arrivals->count, arrivals->count == 1 ? "" : "s");
    else
        kz_error_prefix(at->error, "%s", at->entry->source);
    return ok;
}

/* How an introduction's cells compare with their capacity. */
typedef struct {
    size_t cells, hostless, capped;
    int row, col; /* of the first without hosts */
} fit;

static void add_to_fit(fit *tally, int row, int col, double count, uint32_t capacity) {
    if (count < 1)
        return;
    tally->cells++;
    tally->capped += capacity > 0 && count > capacity;
    if (capacity == 0 && tally->hostless++ == 0) {
        tally->row = row;
        tally->col = col;
    }
}

static bool measure_fit(const resolver *at, const kz_landscape *landscape,
                        const kz_arrivals *arrivals, fit *tally) {
    const kz_grid *grid = &at->world->grid;
    uint32_t *capacity = kz_allocate((size_t)grid->cols, sizeof *capacity, at->error);
    float *amount = kz_allocate((size_t)grid->cols, sizeof *amount, at->error);
    bool ok = capacity && amount;
    for (size_t i = 0; ok && i < arrivals->count; i++) {
        const kz_arrival *cell = &arrivals->cells[i];
        if (i == 0 || cell[-1].row != cell->row)
            kz_landscape_capacity_map(landscape, cell->row, 1, capacity);
        add_to_fit(tally, cell->row, cell->col, cell->count, capacity[cell->col]);
    }
    for (int row = 0; ok && at->entry->kind == KZ_AT_LAYER && row < grid->rows; row++) {
        double number = kz_landscape_read(landscape, &at->entry->amount).number;
        kz_landscape_map(landscape, &at->entry->amount, row, 1, amount);
        kz_landscape_capacity_map(landscape, row, 1, capacity);
        for (int col = 0; col < grid->cols; col++)
            if (amount[col] > 0)
                add_to_fit(tally, row, col, round(number * amount[col]) * at->entry->count,
                           capacity[col]);
    }
    free(capacity);
    free(amount);
    return ok;
}

static bool report_fit(const resolver *at, kz_landscape *landscape, const kz_arrivals *arrivals) {
    const kz_introduction *entry = at->entry;
    const kz_population *population = &at->scenario->population;
    if (entry->kind == KZ_AT_FRACTION || entry->step > at->scenario->steps ||
        (entry->kind == KZ_AT_LAYER && !entry->amount.given))
        return true;
    fit tally = {0};
    if (!kz_landscape_seek(landscape, entry->step, at->error) ||
        !measure_fit(at, landscape, arrivals, &tally))
        return false;
    if (tally.cells == 0)
        kz_note(at->notes, KZ_WARNING, "%s: comes to 0 in every cell, so nobody comes",
                entry->source);
    if (population->competition != KZ_COMPETITION_SITES ||
        !population->stages[entry->stage].uses_capacity)
        return true;
    if (tally.hostless)
        kz_note(at->notes, tally.hostless == tally.cells ? KZ_WARNING : KZ_NOTE,
                "%s: no hosts (capacity 0) in %zu of its %zu cells, first at row %d, col %d; "
                "nobody is introduced there",
                entry->source, tally.hostless, tally.cells, tally.row, tally.col);
    if (tally.capped && !entry->rate.given)
        kz_note(at->notes, KZ_NOTE, "%s: capped at the capacity in %zu of its %zu cells",
                entry->source, tally.capped, tally.cells);
    return true;
}

bool kz_arrivals_resolve(kz_world *world, const kz_scenario *scenario, const kz_notes *notes,
                         kz_error *error) {
    world->arrivals =
        kz_allocate((size_t)scenario->introduction_count, sizeof *world->arrivals, error);
    if (!world->arrivals)
        return false;
    world->arrivals_count = scenario->introduction_count;
    kz_landscape *landscape = kz_landscape_open(scenario, world, error);
    bool ok = landscape != NULL;
    for (int i = 0; ok && i < scenario->introduction_count; i++) {
        resolver at = {scenario, world, &scenario->introductions[i], notes, error};
        kz_arrivals *arrivals = &world->arrivals[i];
        if (at.entry->kind == KZ_AT_CELLS)
            ok = at.entry->place.kind == KZ_BY_RECORDS ? resolve_records(&at, arrivals)
                                                       : resolve_point(&at, arrivals);
        ok = ok && report_fit(&at, landscape, arrivals);
    }
    kz_landscape_close(landscape);
    return ok;
}
