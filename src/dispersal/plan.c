#include "dispersal/plan.h"

#include "dispersal/blocks.h"
#include "dispersal/near.h"
#include "dispersal/rings.h"
#include "dispersal/tables.h"
#include "kernels/model/transform.h"
#include "scenario/routes.h"

#include <stdlib.h>

/* A matrix up to this reach is always a stencil, which is then on its fastest path. */
enum { FAST_REACH = 3 };

/* The reaches that a plan can have: every one of a stencil, then a transform's in long steps. */
enum {
    NEAR_REACHES = KZ_MAX_REACH + 1,
    REACHES = NEAR_REACHES + 8,
    LEAST_SIDE = 256,
    MOST_SIDE = 2048,
};

static int reach_at(int index) {
    return index < NEAR_REACHES ? index : (index - KZ_MAX_REACH) * KZ_ROW_ALIGNMENT;
}

/* Of the least reach that covers the offset; REACHES if none does. */
static int index_of(int64_t offset) {
    int64_t cells = llabs(offset);
    int64_t index = cells < NEAR_REACHES ? cells : NEAR_REACHES + (cells - 1) / KZ_ROW_ALIGNMENT;
    return index < REACHES ? (int)index : REACHES;
}

/* No run has individuals enough for a smaller share to fly once. */
static const double LEAST_SHARE = 1e-30;

typedef struct {
    const kz_kernel *kernel;
    kz_radial radial;
    double flying[REACHES][REACHES]; /* the part beyond each reach in rows and in columns */
} entry;

static kz_offsets matrix_offsets(const kz_kernel *kernel) {
    return (kz_offsets){0, kernel->weight_rows / 2, kernel->weight_cols / 2};
}

static double matrix_sum(const kz_kernel *kernel) {
    double sum = 0;
    for (size_t i = 0; i < kernel->weights.count; i++)
        sum += kernel->weights.values[i];
    return sum;
}

/* Whether even those who stay in their cell must fly, as their share differs from cell to cell. */
static bool flies_whole(const kz_kernel *kernel) {
    return kernel->kind == KZ_KERNEL_UNIFORM || kernel->attraction.given || kz_has_routes(kernel);
}

/* What an entry uses of the stencil's reach: a barrier may stop all who leave their cell. */
static int own_reach(const kz_kernel *kernel, int reach) {
    return kernel->permeability.given ? 0 : reach;
}

static void measure_matrix(entry *part) {
    const kz_kernel *kernel = part->kernel;
    double rings[REACHES + 1][REACHES + 1] = {{0}};
    double sum = matrix_sum(kernel);
    for (size_t i = 0; i < kernel->weights.count; i++) {
        kz_shift shift = kz_offset_shift(matrix_offsets(kernel), i);
        rings[index_of(shift.rows)][index_of(shift.cols)] += kernel->weights.values[i] / sum;
    }
    /* Sums without differences, so that the part beyond a matrix is exactly nothing. */
    for (int row = 0; row <= REACHES; row++) {
        for (int col = REACHES; col > 0; col--)
            rings[row][col - 1] += rings[row][col];
        for (int rows = 0; rows < REACHES; rows++)
            for (int cols = 0; cols < REACHES; cols++)
                part->flying[rows][cols] += rings[row][row > rows ? 0 : cols + 1];
    }
}

static void measure_radial(entry *part) {
    const kz_radial *radial = &part->radial;
    double beyond_rows[REACHES];
    double beyond_cols[REACHES];
    for (int reach = 0; reach < REACHES; reach++) {
        beyond_rows[reach] = kz_distance_beyond(
            &radial->distance, kz_radial_radius(radial, reach_at(reach), radial->height));
        beyond_cols[reach] = kz_distance_beyond(
            &radial->distance, kz_radial_radius(radial, reach_at(reach), radial->width));
    }
    for (int rows = 0; rows < REACHES; rows++)
        for (int cols = 0; cols < REACHES; cols++)
            part->flying[rows][cols] = fmax(beyond_rows[rows], beyond_cols[cols]);
}

static bool measure(entry *part, const kz_kernel *kernel, const kz_world *world, kz_error *error) {
    part->kernel = kernel;
    if (kz_is_radial(kernel) && !kz_radial_of(&part->radial, kernel, &world->grid, error))
        return false;
    if (flies_whole(kernel))
        for (int i = 0; i < REACHES * REACHES; i++)
            part->flying[i / REACHES][i % REACHES] = 1;
    else if (kernel->kind == KZ_KERNEL_MATRIX)
        measure_matrix(part);
    else
        measure_radial(part);
    return true;
}

static double flying_share(const entry *part, int reach_rows, int reach_cols) {
    const kz_kernel *kernel = part->kernel;
    double share = kernel->share * part->flying[index_of(own_reach(kernel, reach_rows))]
                                               [index_of(own_reach(kernel, reach_cols))];
    return share > LEAST_SHARE ? share : 0;
}

static double cost(const entry *entries, int count, int rows, int cols, double output) {
    double taps = kz_stencil_cost(rows, cols);
    for (const entry *part = entries; part < entries + count; part++) {
        double share = flying_share(part, rows, cols);
        if (share == 0)
            continue;
        if (part->kernel->kind == KZ_KERNEL_MATRIX &&
            flying_share(part, FAST_REACH, FAST_REACH) == 0)
            return INFINITY;
        taps += KZ_ASKING_COST + KZ_FLIGHT_COST * output * share;
    }
    return taps;
}

/* Gives the cost for a cell. */
static double choose_reach(kz_plan *plan, const entry *entries, int count, double output) {
    double least = INFINITY;
    for (int rows = 0; rows < NEAR_REACHES; rows++)
        for (int cols = 0; cols < NEAR_REACHES; cols++) {
            double taps = cost(entries, count, rows, cols, output);
            if (taps < least) {
                least = taps;
                plan->reach_rows = rows;
                plan->reach_cols = cols;
            }
        }
    return least;
}

/* Keeps the cheapest blocks, if they cost a cell well under `otherwise`, and gives that cost. */
static double choose_blocking(kz_plan *plan, const entry *entries, int count, double output,
                              double otherwise) {
    const kz_grid *grid = &plan->world->grid;
    double cells = (double)kz_grid_cells(grid);
    double least = otherwise / 1.5;
    for (int index = NEAR_REACHES; index < REACHES; index++) {
        kz_blocking blocking = {LEAST_SIDE, reach_at(index), 0};
        /* Rounding takes half a unit off each weight. */
        blocking.flying = ldexp(2.0 * blocking.reach * blocking.reach, -KZ_WEIGHT_BITS);
        for (int i = 0; i < count; i++)
            blocking.flying += flying_share(&entries[i], blocking.reach, blocking.reach);
        for (; blocking.side <= MOST_SIDE; blocking.side *= 2) {
            if (kz_block_step(blocking) <= 0)
                continue;
            size_t blocks = kz_block_count(blocking, grid->rows, grid->cols);
            double taps = kz_transform_cost(blocking, blocks, output * cells) / cells;
            if (taps < least) {
                least = taps;
                plan->blocking = blocking;
            }
        }
    }
    return least;
}

static void choose_split(kz_plan *plan, const entry *entries, int count, double output,
                         bool may_transform) {
    output = fmin(fmax(output, 1e-3), 1e12);
    double near = choose_reach(plan, entries, count, output);
    if (!may_transform)
        return;
    double wide = choose_blocking(plan, entries, count, output, near);
    /* The stencil is then for maps so sparse that the transform loses. */
    while (plan->blocking.side && near > wide && output > 1e-3) {
        output /= 2;
        near = choose_reach(plan, entries, count, output);
    }
}

static bool in_stencil(const kz_plan *plan, const kz_kernel *kernel, kz_shift shift) {
    return !flies_whole(kernel) && llabs(shift.rows) <= own_reach(kernel, plan->reach_rows) &&
           llabs(shift.cols) <= own_reach(kernel, plan->reach_cols);
}

static bool add_near(kz_plan *plan, const entry *part, kz_error *error) {
    const kz_kernel *kernel = part->kernel;
    if (flies_whole(kernel))
        return true;
    if (kz_is_radial(kernel) && kernel->permeability.given) {
        kz_offsets stencil = {0, plan->reach_rows, plan->reach_cols};
        return kz_near_add(&part->radial, 0, 0, kernel->share,
                           plan->weights + kz_offset_count(stencil) / 2, error);
    }
    if (kz_is_radial(kernel))
        return kz_near_add(&part->radial, plan->reach_rows, plan->reach_cols, kernel->share,
                           plan->weights, error);
    double sum = matrix_sum(kernel);
    for (size_t i = 0; i < kernel->weights.count; i++) {
        kz_shift shift = kz_offset_shift(matrix_offsets(kernel), i);
        if (in_stencil(plan, kernel, shift))
            plan->weights[(shift.rows + plan->reach_rows) * (2 * plan->reach_cols + 1) +
                          shift.cols + plan->reach_cols] +=
                kernel->share * (kernel->weights.values[i] / sum);
    }
    return true;
}

/* Adds the weights that the stencil leaves out, as shares of the whole matrix. */
static double *add_matrix(const kz_plan *plan, const kz_kernel *kernel, kz_flight *flight,
                          kz_offsets *offsets, kz_error *error) {
    *offsets = matrix_offsets(kernel);
    double *shares = kz_table_extend(&flight->lookups[KZ_KERNEL_LOOKUP], kernel->weights.count,
                                     &offsets->at, error);
    double sum = matrix_sum(kernel);
    for (size_t i = 0; shares && i < kernel->weights.count; i++)
        if (!in_stencil(plan, kernel, kz_offset_shift(*offsets, i)))
            shares[i] = kernel->weights.values[i] / sum;
    return shares;
}

static bool matrix_flight(const kz_plan *plan, const kz_kernel *kernel, kz_flight *flight,
                          kz_error *error) {
    flight->kind = KZ_FLIGHT_MATRIX;
    double *chances = add_matrix(plan, kernel, flight, &flight->matrix, error);
    if (!chances)
        return false;
    kz_weights_to_chances(chances, kernel->weights.count);
    return !kernel->attraction.given || add_matrix(plan, kernel, flight, &flight->near, error);
}

static bool radial_flight(const kz_plan *plan, const entry *part, bool wrap, kz_flight *flight,
                          kz_error *error) {
    const kz_kernel *kernel = part->kernel;
    double radius = kz_near_radius(&part->radial, own_reach(kernel, plan->reach_rows),
                                   own_reach(kernel, plan->reach_cols));
    return kz_radial_flight(&part->radial, flies_whole(kernel) ? -1 : radius, flight, error) &&
           (!kernel->attraction.given ||
            kz_rings_add(&part->radial, &plan->world->grid, wrap, flight, error));
}

static bool route_flight(const kz_plan *plan, const entry *part, kz_flight *flight,
                         kz_error *error) {
    const kz_kernel *kernel = part->kernel;
    flight->kind = kernel->links.file ? KZ_FLIGHT_LINKS : KZ_FLIGHT_NETWORK;
    return kz_routes_find(plan->world, kernel, &flight->lookups[KZ_PLACES_LOOKUP], error) &&
           (kernel->links.file ||
            kz_radial_distances(&part->radial, -1, INFINITY, &flight->lookups[KZ_KERNEL_LOOKUP],
                                &flight->distance, error));
}

static bool add_flight(kz_plan *plan, const entry *part, int index, bool wrap, kz_error *error) {
    const kz_kernel *kernel = part->kernel;
    double share = flying_share(part, plan->reach_rows, plan->reach_cols);
    if (share == 0)
        return true;
    plan->entry_of_flight[plan->flight_count] = index;
    kz_flight *flight = &plan->flights[plan->flight_count++];
    *flight = (kz_flight){.share = share,
                          .permeability = kz_field_of(1, NULL),
                          .attraction = kz_field_of(1, NULL),
                          .kind = KZ_FLIGHT_UNIFORM};
    if (kz_has_routes(kernel))
        return route_flight(plan, part, flight, error);
    if (kernel->attraction.given &&
        !kz_blocks_make(&flight->lookups[KZ_PLACES_LOOKUP], &plan->world->grid, error))
        return false;
    if (kernel->kind == KZ_KERNEL_MATRIX)
        return matrix_flight(plan, kernel, flight, error);
    return kernel->kind == KZ_KERNEL_UNIFORM || radial_flight(plan, part, wrap, flight, error);
}

/* A `reach` of 0 is chosen to suit the output. */
typedef struct {
    double output;
    bool may_transform;
    int reach;
} wishes;

static bool make(kz_plan *plan, const kz_kernels *kernels, const kz_world *world, bool wrap,
                 wishes wish, kz_error *error) {
    *plan = (kz_plan){.reach_rows = wish.reach, .reach_cols = wish.reach, .world = world};
    entry *entries = kz_allocate((size_t)kernels->count, sizeof *entries, error);
    bool ok = entries != NULL;
    for (int i = 0; ok && i < kernels->count; i++)
        ok = measure(&entries[i], &kernels->entries[i], world, error);
    if (ok) {
        if (!wish.reach)
            choose_split(plan, entries, kernels->count, wish.output, wish.may_transform);
        kz_offsets stencil = {0, plan->reach_rows, plan->reach_cols};
        plan->weights = kz_allocate(kz_offset_count(stencil), sizeof(double), error);
        ok = plan->weights != NULL;
    }
    if (ok && kernels->count == 0)
        plan->weights[0] = 1;
    for (int i = 0; ok && i < kernels->count; i++)
        ok = add_near(plan, &entries[i], error) && add_flight(plan, &entries[i], i, wrap, error);
    free(entries);
    if (!ok)
        kz_plan_free(plan);
    return ok;
}

bool kz_plan_make(kz_plan *plan, const kz_kernels *kernels, const kz_world *world, bool wrap,
                  double output, kz_error *error) {
    return make(plan, kernels, world, wrap, (wishes){.output = output}, error);
}

bool kz_plan_make_dispersal(kz_plan *plan, const kz_kernels *kernels, const kz_world *world,
                            bool wrap, double output, kz_error *error) {
    return make(plan, kernels, world, wrap, (wishes){output, .may_transform = true}, error);
}

bool kz_plan_make_wide(kz_plan *plan, const kz_kernels *kernels, const kz_world *world, bool wrap,
                       int reach, kz_error *error) {
    return make(plan, kernels, world, wrap, (wishes){.reach = reach}, error);
}

void kz_plan_free(kz_plan *plan) {
    if (!plan)
        return;
    free(plan->weights);
    for (int i = 0; i < plan->flight_count; i++) {
        const kz_flight *flight = &plan->flights[i];
        free((void *)kz_kernel_table(flight));
        if (!kz_follows_routes(flight))
            free((void *)kz_places_table(flight));
    }
    *plan = (kz_plan){0};
}

bool kz_plan_follow(kz_plan *plan, const kz_kernels *kernels, const kz_landscape *landscape,
                    bool *changed, kz_error *error) {
    const kz_grid *grid = &plan->world->grid;
    *changed = false;
    for (int i = 0; i < plan->flight_count; i++) {
        const kz_kernel *kernel = &kernels->entries[plan->entry_of_flight[i]];
        if (!kernel->attraction.given)
            continue;
        kz_reading reading = kz_landscape_read(landscape, &kernel->attraction);
        if (plan->followed && plan->editions[i] == reading.edition)
            continue;
        float *map = kz_allocate(kz_grid_cells(grid), sizeof *map, error);
        if (!map)
            return false;
        if (reading.has_map)
            kz_landscape_map(landscape, &kernel->attraction, 0, grid->rows, map);
        for (size_t cell = 0; !reading.has_map && cell < kz_grid_cells(grid); cell++)
            map[cell] = 1;
        kz_blocks_sum(&plan->flights[i].lookups[KZ_PLACES_LOOKUP], grid, map);
        free(map);
        plan->editions[i] = reading.edition;
        *changed = true;
    }
    plan->followed = true;
    return true;
}
