#include "dispersal/split.h"

#include "dispersal/barrier_costs.h"
#include "kernels/model/dispersal/fft_dispersal.h"
#include "kernels/model/dispersal/jump_shift.h"
#include "scenario/quantity.h"
#include "world/routes/routes.h"

#include <stdlib.h>

/* A matrix up to this reach is always a stencil, which is then on its fastest path. */
enum { FAST_REACH = 3 };

enum { NEAR_REACHES = KZ_MAX_REACH + 1, LEAST_SIDE = 256, MOST_SIDE = 2048 };

static int reach_at(int index) {
    return index < NEAR_REACHES ? index : (index - KZ_MAX_REACH) * KZ_ROW_ALIGNMENT;
}

/* Of the least reach that covers the offset; KZ_REACHES if none does. */
static int index_of(int64_t offset) {
    int64_t cells = llabs(offset);
    int64_t index = cells < NEAR_REACHES ? cells : NEAR_REACHES + (cells - 1) / KZ_ROW_ALIGNMENT;
    return index < KZ_REACHES ? (int)index : KZ_REACHES;
}

/* No run has individuals enough for a smaller share to jump once. */
static const double LEAST_SHARE = 1e-30;

kz_offsets kz_matrix_offsets(const kz_kernel *kernel) {
    return (kz_offsets){0, kernel->weight_rows / 2, kernel->weight_cols / 2};
}

double kz_matrix_sum(const kz_kernel *kernel) {
    double sum = 0;
    for (size_t i = 0; i < kernel->weights.count; i++)
        sum += kernel->weights.values[i];
    return sum;
}

bool kz_only_jumps(const kz_kernel *kernel) {
    return kernel->kind == KZ_KERNEL_UNIFORM || kernel->attraction.given || kz_has_routes(kernel);
}

bool kz_has_even_permeability(const kz_kernel *kernel) {
    return kernel->permeability.given && kz_is_one_number(&kernel->permeability) &&
           !kernel->attraction.given && !kz_only_jumps(kernel);
}

kz_stencil_reach kz_near_reach(const kz_entry *entry, int reach_rows, int reach_cols) {
    bool own = entry->has_own_stencil ||
               (entry->kernel->permeability.given && !entry->even && !entry->transformed);
    return own ? entry->own_reach : (kz_stencil_reach){reach_rows, reach_cols};
}

static void measure_matrix(kz_entry *entry) {
    const kz_kernel *kernel = entry->kernel;
    double rings[KZ_REACHES + 1][KZ_REACHES + 1] = {{0}};
    double sum = kz_matrix_sum(kernel);
    for (size_t i = 0; i < kernel->weights.count; i++) {
        kz_shift shift = kz_offset_shift(kz_matrix_offsets(kernel), i);
        rings[index_of(shift.rows)][index_of(shift.cols)] += kernel->weights.values[i] / sum;
    }
    /* Sums without differences, so that the part beyond a matrix is exactly nothing. */
    for (int row = 0; row <= KZ_REACHES; row++) {
        for (int col = KZ_REACHES; col > 0; col--)
            rings[row][col - 1] += rings[row][col];
        for (int rows = 0; rows < KZ_REACHES; rows++)
            for (int cols = 0; cols < KZ_REACHES; cols++)
                entry->jumping[rows][cols] += rings[row][row > rows ? 0 : cols + 1];
    }
}

static void measure_radial(kz_entry *entry) {
    const kz_radial *radial = &entry->radial;
    double beyond_rows[KZ_REACHES];
    double beyond_cols[KZ_REACHES];
    for (int reach = 0; reach < KZ_REACHES; reach++) {
        beyond_rows[reach] = kz_distance_beyond(
            &radial->distance, kz_radial_radius(radial, reach_at(reach), radial->height));
        beyond_cols[reach] =
            radial->width == radial->height
                ? beyond_rows[reach]
                : kz_distance_beyond(&radial->distance,
                                     kz_radial_radius(radial, reach_at(reach), radial->width));
    }
    for (int rows = 0; rows < KZ_REACHES; rows++)
        for (int cols = 0; cols < KZ_REACHES; cols++)
            entry->jumping[rows][cols] =
                beyond_rows[rows] > beyond_cols[cols] ? beyond_rows[rows] : beyond_cols[cols];
}

bool kz_measure_entry(kz_entry *entry, const kz_kernel *kernel, const kz_world *world,
                      kz_error *error) {
    entry->kernel = kernel;
    if (kz_is_radial(kernel) && !kz_radial_of(&entry->radial, kernel, world, error))
        return false;
    if (kernel->kind == KZ_KERNEL_MATRIX)
        measure_matrix(entry);
    else if (kz_is_radial(kernel))
        measure_radial(entry);
    return true;
}

double kz_jump_share(const kz_entry *entry, int reach_rows, int reach_cols) {
    kz_stencil_reach reach = kz_near_reach(entry, reach_rows, reach_cols);
    double share = entry->kernel->share;
    if (!kz_only_jumps(entry->kernel))
        share *= entry->jumping[index_of(reach.rows)][index_of(reach.cols)];
    return share > LEAST_SHARE ? share : 0;
}

/* The others' jumps are the same whatever the plan's reach. */
static bool is_plain(const kz_entry *entry) {
    return !entry->has_own_stencil && !entry->kernel->attraction.given;
}

static double cost(const kz_entry *entries, int count, int rows, int cols, double output) {
    double taps = kz_stencil_cost(rows, cols);
    for (const kz_entry *entry = entries; entry < entries + count; entry++) {
        double share = kz_jump_share(entry, rows, cols);
        if (share == 0 || !is_plain(entry))
            continue;
        if (entry->kernel->kind == KZ_KERNEL_MATRIX &&
            kz_jump_share(entry, FAST_REACH, FAST_REACH) == 0)
            return INFINITY;
        taps += KZ_JUMP_COUNT_COST + KZ_JUMP_COST * output * share;
    }
    return taps;
}

/* The longest reach that is padded to the same width, and so the cheapest of them. */
static int padded(int reach) {
    return (reach | 3) < KZ_MAX_REACH ? reach | 3 : KZ_MAX_REACH;
}

/* Gives the cost for a cell. */
static double choose_reach(kz_split *split, const kz_entry *entries, int count, double output) {
    double bound = INFINITY;
    for (int reach = 0; reach < NEAR_REACHES && kz_stencil_cost(reach, reach) < bound; reach += 4)
        bound = fmin(bound, cost(entries, count, padded(reach), padded(reach), output));
    double least = INFINITY;
    for (int rows = 0; rows < NEAR_REACHES; rows++)
        for (int cols = 0; cols < NEAR_REACHES && kz_stencil_cost(rows, cols) <= bound; cols++) {
            if (cols % 4 == 0 && cost(entries, count, rows, padded(cols), output) > bound) {
                cols = padded(cols);
                continue;
            }
            double taps = cost(entries, count, rows, cols, output);
            if (taps < least) {
                least = taps;
                split->reach_rows = rows;
                split->reach_cols = cols;
            }
        }
    return least;
}

/* Keeps the cheapest blocks of FFT dispersal, if they cost a cell well under `otherwise`, and gives
 * that cost. */
static double choose_blocking(kz_split *split, const kz_grid *grid, const kz_entry *entries,
                              int count, double output, double otherwise) {
    double cells = (double)kz_grid_cells(grid);
    double least = otherwise / 1.5;
    for (int index = NEAR_REACHES; index < KZ_REACHES; index++) {
        kz_blocking blocking = {.side = LEAST_SIDE, .reach = reach_at(index)};
        /* Rounding takes half a unit off each weight. */
        blocking.jumping = ldexp(2.0 * blocking.reach * blocking.reach, -KZ_WEIGHT_BITS);
        for (int i = 0; i < count; i++)
            if (is_plain(&entries[i]))
                blocking.jumping += kz_jump_share(&entries[i], blocking.reach, blocking.reach);
        for (; blocking.side <= MOST_SIDE; blocking.side *= 2) {
            if (kz_block_step(blocking) <= 0)
                continue;
            size_t blocks = kz_block_count(blocking, grid->rows, grid->cols);
            double taps = kz_transform_cost(blocking, blocks, output * cells) / cells;
            if (taps < least) {
                least = taps;
                split->blocking = blocking;
            }
        }
    }
    return least;
}

/* FFT dispersal may serve the costliest entry with permeability, far from its barriers. */
static void choose_barred_blocking(kz_split *split, const kz_grid *grid, const kz_entry *entries,
                                   int count, double output) {
    int costliest = 0;
    for (int i = 1; i < count; i++)
        if (entries[i].barrier_cost > entries[costliest].barrier_cost)
            costliest = i;
    if (count == 0 || entries[costliest].barrier_cost == 0 ||
        entries[costliest].kernel->attraction.given)
        return;
    kz_entry open = entries[costliest];
    open.has_own_stencil = false;
    open.transformed = true;
    choose_blocking(split, grid, &open, 1, output, open.barrier_cost);
    split->blocking.barred = split->blocking.side > 0;
    split->blocking.entry = costliest;
}

/* Sets the entry's own reach, and gives the cost for a cell. */
static double choose_barrier_reach(kz_entry *entry, const kz_world *world, double output) {
    kz_flagged_shares flagged = kz_estimate_flagged(&entry->kernel->permeability, world);
    double least = INFINITY;
    kz_stencil_reach best = {0, 0};
    for (int rows = 0; rows <= KZ_MAX_PATH_REACH; rows++)
        for (int cols = 0; cols <= KZ_MAX_PATH_REACH; cols++) {
            entry->own_reach = (kz_stencil_reach){rows, cols};
            double share = kz_jump_share(entry, rows, cols);
            double taps = kz_barrier_stencil_cost(&flagged, rows, cols);
            if (share > 0)
                taps += kz_barrier_jumps_cost(fmin(fmax(output, 1e-3), 1e12) * share);
            if (taps < least) {
                least = taps;
                best = entry->own_reach;
            }
        }
    entry->own_reach = best;
    return least;
}

/* How many times the bound on the attraction beyond a stencil may exceed that within it. Only on a
 * map that wraps is it always the map's greatest. */
static double contrast_of(const kz_quantity *attraction, const kz_world *world, bool wrap) {
    double contrast = 1;
    for (int i = 0; i < attraction->factor_count; i++) {
        const kz_factor *factor = &attraction->factors[i];
        if (factor->layer == KZ_NO_LAYER)
            continue;
        double one = kz_factor_value(factor, world->layers[factor->layer].min);
        double other = kz_factor_value(factor, world->layers[factor->layer].max);
        contrast *= one > 0 && other > 0 ? fmax(one / other, other / one) : INFINITY;
    }
    return fmin(contrast, wrap ? 1000 : 30);
}

/* The reach is that of the same kernel without attraction, whose jumps are as many and as dear. */
static void choose_attracted_stencil(kz_entry *entry, const kz_world *world, bool wrap,
                                     double output) {
    const kz_kernel *kernel = entry->kernel;
    kz_kernel unattracted = *kernel;
    unattracted.attraction.given = false;
    if (kz_only_jumps(&unattracted))
        return;
    double contrast = contrast_of(&kernel->attraction, world, wrap);
    double all = KZ_ATTRACTED_JUMP_COST * output * kernel->share;
    double jump = kernel->permeability.given ? KZ_BARRIER_JUMP_COST : KZ_JUMP_COST;
    double dear = fmin(output * contrast * KZ_ATTRACTED_JUMP_COST / jump, 1e12);
    double stencil = 0;
    entry->kernel = &unattracted;
    if (kernel->permeability.given) {
        stencil = choose_barrier_reach(entry, world, dear);
    } else {
        kz_split split = {0};
        stencil = choose_reach(&split, entry, 1, dear);
        entry->own_reach = (kz_stencil_reach){split.reach_rows, split.reach_cols};
    }
    double share = kz_jump_share(entry, entry->own_reach.rows, entry->own_reach.cols);
    entry->kernel = kernel;
    stencil -= jump * dear * share;
    double bound = contrast * share / kernel->share;
    /* A jump for the bound makes one proposal more. */
    entry->has_own_stencil = KZ_OWN_PASS_COST + stencil + 1.3 * all * bound / (1 + bound) < all;
}

void kz_choose_own_stencil(kz_entry *entry, const kz_world *world, bool wrap, double output) {
    if (entry->kernel->attraction.given) {
        choose_attracted_stencil(entry, world, wrap, output);
        return;
    }
    entry->has_own_stencil =
        entry->kernel->permeability.given && !entry->even && !kz_only_jumps(entry->kernel);
    if (entry->has_own_stencil)
        entry->barrier_cost = choose_barrier_reach(entry, world, output);
}

kz_split kz_choose_split(const kz_grid *grid, const kz_entry *entries, int count, double output) {
    kz_split split = {0};
    output = fmin(fmax(output, 1e-3), 1e12);
    double near = choose_reach(&split, entries, count, output);
    double fft = choose_blocking(&split, grid, entries, count, output, near);
    if (!split.blocking.side) {
        choose_barred_blocking(&split, grid, entries, count, output);
        return split;
    }
    /* The stencil is then for maps so sparse that FFT dispersal costs more. */
    while (near > fft && output > 1e-3) {
        output /= 2;
        near = choose_reach(&split, entries, count, output);
    }
    return split;
}
