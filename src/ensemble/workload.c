#include "ensemble/workload.h"

#include "dispersal/costs.h"
#include "dispersal/distance.h"
#include "kernels/model/core/tiles.h"
#include "scenario/quantity.h"
#include "world/routes/routes.h"

/* Nanoseconds of one core with AVX-512: for a cell, and for one tap, jump or mover. */
static const double occupancy_ns = 3, stage_ns = 12, management_ns = 6, window_ns = 3,
                    window_maps_ns = 12, tap_ns = 0.02, jump_ns = 40, near_mover_ns = 2;

/* Seconds for a pass, whatever it covers. A GPU shares that among the runs of one launch. */
static const double cpu_pass_seconds = 1e-6, gpu_pass_seconds = 8e-6, runs_in_a_launch = 50;

/* A GPU for computing starts and ends in this time, and does the work of this many cores. */
static const double gpu_start_seconds = 0.4, gpu_in_cores = 500;

/* The share of the cells that a network or a link leaves. */
static const double cells_on_routes = 0.05;

enum { TILE_CELLS = KZ_TILE_ROWS * KZ_TILE_COLS, TILES_PER_CORE = 4, SAMPLED_STEPS = 32 };

/* Over the year. A layer counts as the middle of its range, or as 1 without a world. */
static double typical(const kz_quantity *quantity, const kz_world *world) {
    double sum = 0;
    for (int month = 1; month <= 12; month++) {
        kz_product product = kz_quantity_in_month(quantity, month);
        for (int i = 0; world && i < product.term_count; i++) {
            const kz_layer *layer = &world->layers[product.terms[i].layer];
            product.number *= kz_factor_value(&product.terms[i], (layer->min + layer->max) / 2);
        }
        sum += product.number;
    }
    return sum / 12;
}

/* The places where individuals are brought in, and the rectangle around them. */
typedef struct {
    double cells, individuals;
    double top, west, bottom, east;
} sources;

static void add_source(sources *found, int row, int col, double individuals) {
    *found =
        (sources){found->cells + 1,       found->individuals + individuals, fmin(found->top, row),
                  fmin(found->west, col), fmax(found->bottom, row),         fmax(found->east, col)};
}

static void add_layer(sources *found, const kz_grid *grid, const float *values, double each) {
    for (int row = 0; row < grid->rows; row++, values += grid->cols) {
        int cells = 0;
        float sum = 0;
#pragma omp simd reduction(+ : cells, sum)
        for (int col = 0; col < grid->cols; col++) {
            cells += values[col] > 0;
            sum += values[col] > 0 ? values[col] : 0;
        }
        if (!cells)
            continue;
        int west = 0;
        int east = grid->cols - 1;
        while (!(values[west] > 0))
            west++;
        while (!(values[east] > 0))
            east--;
        add_source(found, row, west, each * sum);
        add_source(found, row, east, 0);
        found->cells += cells - 2;
    }
}

static sources find_sources(const kz_scenario *scenario, const kz_grid *grid,
                            const kz_world *world) {
    sources found = {.top = grid->rows, .west = grid->cols};
    /* Where a posterior's states start the runs, they are taken to be spread over the map. */
    bool has_states = world && (world->start || scenario->population.introduction_count == 0);
    double everywhere = has_states ? 0.1 * (double)kz_grid_cells(grid) : 0;
    for (int i = 0; i < scenario->population.introduction_count; i++) {
        const kz_introduction *entry = &scenario->population.introductions[i];
        double times = entry->rate.given ? typical(&entry->rate, world) * scenario->steps : 1;
        int layer = kz_first_layer(&entry->amount);
        if (entry->kind != KZ_AT_CELLS && layer == KZ_NO_LAYER)
            everywhere +=
                times * entry->count * typical(&entry->amount, world) * (double)kz_grid_cells(grid);
        else if (!world)
            add_source(&found, 0, 0, 1);
        else if (entry->kind != KZ_AT_CELLS)
            add_layer(&found, grid, world->layers[layer].values, times * entry->count);
        for (size_t at = 0; world && entry->kind == KZ_AT_CELLS && at < world->arrivals[i].count;
             at++) {
            kz_arrival arrival = world->arrivals[i].cells[at];
            add_source(&found, arrival.row, arrival.col, times * arrival.count);
        }
    }
    if (everywhere > 0)
        return (sources){
            found.cells + everywhere, found.individuals + everywhere, 0, 0, grid->rows, grid->cols};
    return found;
}

/* What travel adds to a step. */
typedef struct {
    double cell_ns, individual_ns;
    double speed; /* of the front, in cells a step */
} travel;

/* The share of an entry's travellers that go beyond a reach, in cells. */
static double share_beyond(const kz_kernel *kernel, const kz_grid *grid, double reach) {
    kz_distance distance;
    kz_error ignored;
    if (kz_has_routes(kernel) || kernel->kind == KZ_KERNEL_UNIFORM)
        return 1;
    if (kernel->kind == KZ_KERNEL_MATRIX)
        return 2 * reach + 1 < fmax(kernel->weight_rows, kernel->weight_cols);
    double metres = (reach + 0.5) * grid->cell_width * grid->metres_per_unit;
    return kz_distance_of(&distance, kernel, &ignored) ? kz_distance_beyond(&distance, metres) : 1;
}

/* Each entry takes the stencil that is cheapest in a cell of `crowd` individuals, each of which
 * sends `sent`. The front is as fast as the furthest of a crowded cell's travellers. */
static void add_travel(travel *sum, const kz_kernels *kernels, const kz_grid *grid, double crowd,
                       double sent) {
    for (const kz_kernel *kernel = kernels->entries; kernel < kernels->entries + kernels->count;
         kernel++) {
        double each = sent * kernel->share * (kz_has_routes(kernel) ? cells_on_routes : 1);
        double land = kernel->permeability.given || kernel->attraction.given ? 3 : 1;
        travel best = {.cell_ns = KZ_TRANSFORM_COST * 4 * tap_ns * land};
        if (land > 1 || share_beyond(kernel, grid, KZ_TILE_COLS) > 0.1)
            best.cell_ns = INFINITY;
        for (int reach = 0; reach <= KZ_MAX_REACH; reach = reach ? 2 * reach + 1 : 3) {
            travel split = {reach ? kz_stencil_cost(reach, reach) * tap_ns * land : 0,
                            each * share_beyond(kernel, grid, reach) * jump_ns * land, 0};
            if (split.cell_ns + crowd * split.individual_ns <
                best.cell_ns + crowd * best.individual_ns)
                best = split;
        }
        int reach = 1;
        while (reach < grid->rows + grid->cols &&
               share_beyond(kernel, grid, reach) * each * fmax(crowd, 10) > 0.1)
            reach += (reach + 3) / 4;
        *sum = (travel){sum->cell_ns + best.cell_ns, sum->individual_ns + best.individual_ns,
                        fmax(sum->speed, reach)};
    }
}

/* The cells of the tiles that the invasion may have reached. */
static double area_reached(const sources *start, const kz_grid *grid, double radius,
                           double individuals) {
    double rows = 2 * radius + KZ_TILE_ROWS;
    double cols = 2 * radius + KZ_TILE_COLS;
    double around_all = fmin(grid->rows, fmax(start->bottom - start->top, 0) + rows) *
                        fmin(grid->cols, fmax(start->east - start->west, 0) + cols);
    return fmin(around_all, fmin(start->cells * rows * cols, individuals * TILE_CELLS));
}

kz_workload kz_workload_of(const kz_scenario *scenario, const kz_grid *grid, const kz_world *world,
                           double runs) {
    const kz_population *population = &scenario->population;
    bool unlimited = population->competition == KZ_COMPETITION_NONE;
    double capacity = world ? world->capacities->mean : typical(&population->capacity, NULL);
    double crowd = unlimited ? 100 : capacity / 2;
    bool one_draw = capacity <= 1 && population->stage_count == 1 && !unlimited;
    kz_workload work = {runs, scenario->steps, .passes = population->stage_count > 1 ? 5 : 2};
    travel costs = {one_draw ? occupancy_ns : stage_ns * population->stage_count, 0, 0};
    double survival = 0;
    double fecundity = 0;
    for (int i = 0; i < population->stage_count; i++) {
        const kz_stage *stage = &population->stages[i];
        survival = fmax(survival, typical(&stage->survival, world));
        fecundity = fmax(fecundity, typical(&stage->fecundity, world));
        add_travel(&costs, &stage->movement, grid, crowd, 1);
        if (stage->movement.count) {
            costs.cell_ns += stage_ns + near_mover_ns * fmin(crowd, 50);
            work.passes += 3;
        }
    }
    add_travel(&costs, &scenario->population.dispersal, grid, crowd, fecundity);
    KZ_EACH_POPULATION (other, scenario) {
        costs.cell_ns += other->index ? stage_ns * other->stage_count : 0;
        work.passes += other->index ? 5 : 0;
    }
    costs.cell_ns += scenario->management ? management_ns : 0;
    costs.cell_ns += scenario->analysis.window ? window_ns : 0;
    work.passes += !!scenario->management + !!scenario->analysis.window;

    sources start = find_sources(scenario, grid, world);
    for (int sample = 0; sample < SAMPLED_STEPS; sample++) {
        double step = (sample + 0.5) / SAMPLED_STEPS * scenario->steps;
        double individuals = start.individuals * fmin(pow(survival + fecundity, step), 1e30);
        double area = area_reached(&start, grid, costs.speed * step, individuals);
        individuals = fmin(individuals, area * (unlimited ? UINT32_MAX : crowd));
        work.core_seconds += 1e-9 * (area * costs.cell_ns + individuals * costs.individual_ns) *
                             scenario->steps / SAMPLED_STEPS;
        work.tiles += area / TILE_CELLS / SAMPLED_STEPS;
    }
    return work;
}

kz_workload kz_workload_of_windows(const kz_grid *grid, int maps) {
    double cells = (double)kz_grid_cells(grid);
    return (kz_workload){1, maps, 1e-9 * window_maps_ns * cells * maps, cells / TILE_CELLS, 4};
}

bool kz_gpu_is_quicker(kz_workload work, int cores) {
    double passes = work.runs * work.steps * work.passes;
    double core_seconds = work.runs * work.core_seconds;
    double busy = fmin(cores, fmax(work.runs, 1 + work.tiles / TILES_PER_CORE));
    double cpu = core_seconds / busy + passes * cpu_pass_seconds / fmin(cores, fmax(work.runs, 1));
    double gpu = gpu_start_seconds + core_seconds / gpu_in_cores +
                 passes * gpu_pass_seconds / fmin(runs_in_a_launch, fmax(work.runs, 1));
    return gpu < cpu;
}
