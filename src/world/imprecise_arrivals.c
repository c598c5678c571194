#include "world/imprecise_arrivals.h"

#include "io/records/records_screening.h"
#include "kernels/model/random/random.h"
#include "world/arrival_cells.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* In the grid's coordinates. The sides are those of the part of its square that is on the map. */
typedef struct {
    double x, y, radius;
    double west, south, east, north;
} circle;

static circle circle_of(const kz_record *record, const kz_grid *grid) {
    double radius = record->uncertainty / grid->metres_per_unit;
    return (circle){record->x,
                    record->y,
                    radius,
                    fmax(record->x - radius, grid->west),
                    fmax(record->y - radius, grid->north - grid->rows * grid->cell_height),
                    fmin(record->x + radius, grid->west + grid->cols * grid->cell_width),
                    fmin(record->y + radius, grid->north)};
}

static bool can_start_at(const circle *around, const kz_grid *grid, const uint8_t *habitat,
                         double x, double y) {
    double east = x - around->x;
    double north = y - around->y;
    int row;
    int col;
    return east * east + north * north <= around->radius * around->radius &&
           kz_grid_cell_at(grid, x, y, &row, &col) &&
           (!habitat || habitat[(size_t)row * (size_t)grid->cols + (size_t)col]);
}

/* False if neither its own cell nor one whose centre is in its circle will do. */
static bool move_to_habitat(kz_record *record, const kz_grid *grid, const uint8_t *habitat) {
    circle around = circle_of(record, grid);
    if (can_start_at(&around, grid, habitat, record->x, record->y))
        return true;
    int first_row = (int)((grid->north - around.north) / grid->cell_height);
    int first_col = (int)((around.west - grid->west) / grid->cell_width);
    for (int row = first_row; kz_grid_y(grid, row) >= around.south; row++)
        for (int col = first_col; kz_grid_x(grid, col) <= around.east; col++)
            if (can_start_at(&around, grid, habitat, kz_grid_x(grid, col), kz_grid_y(grid, row))) {
                record->x = kz_grid_x(grid, col);
                record->y = kz_grid_y(grid, row);
                return true;
            }
    return false;
}

/* What was seen was alive, so it was not in a cell without capacity. */
static bool map_habitat(kz_imprecise_arrivals *imprecise, const kz_population *population,
                        int stage, const kz_grid *grid, const kz_landscape *landscape,
                        kz_error *error) {
    if (population->competition == KZ_COMPETITION_NONE ||
        !population->stages[stage].uses_capacity ||
        !kz_landscape_capacity(landscape, &population->capacity).has_map)
        return true;
    imprecise->habitat = kz_allocate(kz_grid_cells(grid), 1, error);
    uint32_t *capacity =
        imprecise->habitat ? kz_allocate((size_t)grid->cols, sizeof *capacity, error) : NULL;
    if (!capacity)
        return false;
    for (int row = 0; row < grid->rows; row++) {
        kz_landscape_capacity_map(landscape, &population->capacity, row, 1, capacity);
        for (int col = 0; col < grid->cols; col++)
            imprecise->habitat[(size_t)row * (size_t)grid->cols + (size_t)col] = capacity[col] > 0;
    }
    free(capacity);
    return true;
}

static const uint8_t *habitat_of(const kz_imprecise_arrivals *imprecise, const kz_world *world) {
    return imprecise->habitat ? imprecise->habitat : world->inside;
}

bool kz_imprecise_arrivals_find(kz_imprecise_arrivals **imprecise, kz_records *records,
                                const kz_scenario *scenario, const kz_world *world,
                                const kz_introduction *entry, const kz_landscape *landscape,
                                kz_error *error) {
    const kz_grid *grid = &world->grid;
    size_t count = records->count;
    bool any = false;
    for (size_t i = 0; i < count; i++)
        any |= kz_record_is_imprecise(&records->records[i], grid);
    if (!any || scenario->begun_by_0_1)
        return true;
    kz_imprecise_arrivals *self = *imprecise = kz_allocate(1, sizeof *self, error);
    if (!self || !(self->points = kz_allocate(count, sizeof *self->points, error)) ||
        !map_habitat(self, kz_population_at(scenario, entry->population), entry->stage, grid,
                     landscape, error))
        return false;
    self->count = count;
    for (size_t i = 0, last = count; i < count; i++) {
        kz_record *record = &records->records[i];
        kz_record stated = *record;
        bool drawn = kz_record_is_imprecise(record, grid) &&
                     move_to_habitat(record, grid, habitat_of(self, world));
        self->points[drawn ? --last : self->exact++] = stated;
    }
    return true;
}

void kz_imprecise_arrivals_free(kz_imprecise_arrivals *imprecise) {
    if (!imprecise)
        return;
    free(imprecise->points);
    free(imprecise->habitat);
    free(imprecise);
}

/* Rejection sampling. It ends, as move_to_habitat has found a cell that overlaps the circle. */
static void draw_place(kz_record *record, const kz_grid *grid, const uint8_t *habitat,
                       kz_stream stream) {
    circle around = circle_of(record, grid);
    do {
        record->x = around.west + kz_uniform(&stream) * (around.east - around.west);
        record->y = around.south + kz_uniform(&stream) * (around.north - around.south);
    } while (!can_start_at(&around, grid, habitat, record->x, record->y));
}

bool kz_imprecise_arrivals_draw(const kz_scenario *scenario, const kz_world *world,
                                const kz_introduction *entry, int replicate, kz_arrivals *drawn,
                                kz_error *error) {
    const kz_imprecise_arrivals *imprecise = world->arrivals[entry->number].imprecise;
    kz_record *points = kz_allocate(imprecise->count, sizeof *points, error);
    if (!points)
        return false;
    memcpy(points, imprecise->points, imprecise->count * sizeof *points);
    kz_random random = {.seed = scenario->seed + (uint64_t)(entry->number / KZ_MAX_ENTRIES),
                        .replicate = (uint32_t)replicate};
    for (size_t i = imprecise->exact; i < imprecise->count; i++)
        draw_place(&points[i], &world->grid, habitat_of(imprecise, world),
                   kz_stream_of(&random, i,
                                kz_purpose(KZ_DRAW_INTRODUCE, entry->number % KZ_MAX_ENTRIES)));
    bool ok = kz_arrivals_list(scenario, world, entry, points, imprecise->count, drawn, error);
    free(points);
    return ok;
}
