/* Outputs and kernel weights are rounded down to whole quanta, so that the transform's result can
 * be rounded to an exact sum. The residuals travel as jumps, as does all beyond the reach, so the
 * distribution is the kernel's own. So does all from the cells that have a barrier in reach. */
#include "engine/dispersal/fft_dispersal.h"

#include "dispersal/tables.h"
#include "engine/passes.h"

#include <stdlib.h>

enum { WHOLE, FRACTION };

struct kz_fft_dispersal {
    kz_arena memory;
    kz_transform transform;
    kz_event_counts *sums;
    uint32_t *peaks; /* the host's copy */
    kz_corner *blocks;
    float *selected; /* the output of some cells, if the entry that it carries has barriers */
    /* These are made by the first step that wants them, as a wide stencil is slow to integrate. */
    kz_transport beyond;
    kz_jumps parts[2]; /* of the weights */
};

static size_t block_bytes(kz_blocking blocking) {
    return (size_t)blocking.side * (size_t)blocking.side * sizeof(kz_complex);
}

static size_t weight_count(kz_blocking blocking) {
    return kz_offset_count((kz_offsets){0, blocking.reach, blocking.reach});
}

static size_t peak_bytes(const kz_shape *shape) {
    return (size_t)kz_tile_count(shape) * sizeof(uint32_t);
}

static size_t selected_bytes(kz_blocking blocking, const kz_shape *shape) {
    return blocking.barred ? kz_padded_cells(shape) * sizeof(float) : 0;
}

/* The numbers, the spectrum, and as much again for the library. */
size_t kz_fft_dispersal_bytes(const kz_plan *plan, const kz_shape *shape) {
    if (!plan->blocking.side)
        return 0;
    return 3 * block_bytes(plan->blocking) + 2 * weight_count(plan->blocking) * sizeof(double) +
           peak_bytes(shape) + selected_bytes(plan->blocking, shape);
}

bool kz_fft_dispersal_open(kz_run *run, kz_error *error) {
    kz_blocking blocking = run->dispersal.plan.blocking;
    const kz_shape *shape = &run->state.shape;
    if (!blocking.side)
        return true;
    kz_fft_dispersal *fft = run->fft = kz_allocate(1, sizeof *fft, error);
    if (!fft)
        return false;
    fft->memory.backend = run->backend;
    fft->transform = (kz_transform){.side = blocking.side,
                                    .reach = blocking.reach,
                                    .pressure = kz_state_memory(&run->state, KZ_STATE_PRESSURE)};
    return (fft->peaks = kz_allocate(peak_bytes(shape), 1, error)) &&
           (fft->blocks = kz_allocate(kz_block_count(blocking, shape->rows, shape->cols),
                                      sizeof *fft->blocks, error)) &&
           (fft->transform.peaks =
                kz_arena_allocate(&run->fft->memory, peak_bytes(shape), error)) &&
           (!blocking.barred || (fft->selected = kz_arena_allocate(
                                     &run->fft->memory, selected_bytes(blocking, shape), error))) &&
           (fft->sums = kz_arena_allocate(&run->fft->memory, sizeof *fft->sums, error));
}

void kz_fft_dispersal_free(kz_fft_dispersal *fft) {
    if (!fft)
        return;
    fft->beyond.barriers = NULL;
    kz_transport_free(&fft->beyond);
    kz_arena_release(&fft->memory);
    free(fft->peaks);
    free(fft->blocks);
    free(fft);
}

/* Overwrites the weights. */
static bool send_part(kz_run *run, double *weights, kz_jumps *part, kz_error *error) {
    kz_blocking blocking = run->dispersal.plan.blocking;
    size_t count = weight_count(blocking);
    part->share = kz_weights_to_chances(weights, count);
    part->count = part->share > 0;
    const double *chances =
        kz_arena_upload(&run->fft->memory, weights, count * sizeof *weights, error);
    part->jumps[0] = (kz_jump_kernel){.share = part->share,
                                      .lookups[KZ_KERNEL_LOOKUP] = {chances, count},
                                      .permeability = kz_field_of(1, NULL),
                                      .attraction = kz_field_of(1, NULL),
                                      .kind = KZ_JUMP_MATRIX,
                                      .matrix = {0, blocking.reach, blocking.reach}};
    return chances;
}

static bool send_weights(kz_run *run, kz_fft_dispersal *fft, kz_error *error) {
    kz_blocking blocking = run->dispersal.plan.blocking;
    kz_offsets offsets = {0, blocking.reach, blocking.reach};
    double *fractions = fft->beyond.plan.weights;
    double *wholes = kz_allocate(weight_count(blocking), sizeof *wholes, error);
    kz_complex *block = wholes ? kz_allocate(block_bytes(blocking), 1, error) : NULL;
    for (size_t i = 0; block && i < weight_count(blocking); i++) {
        kz_shift shift = kz_offset_shift(offsets, i);
        double whole = floor(ldexp(fractions[i], KZ_WEIGHT_BITS));
        block[(size_t)kz_wrapped_index(shift.rows, blocking.side) * blocking.side +
              kz_wrapped_index(shift.cols, blocking.side)]
            .part[0] = whole;
        wholes[i] = ldexp(whole, -KZ_WEIGHT_BITS);
        fractions[i] -= wholes[i];
    }
    double *spectrum =
        block ? kz_arena_upload(&run->fft->memory, block, block_bytes(blocking), error) : NULL;
    bool ok = spectrum && send_part(run, wholes, &fft->parts[WHOLE], error) &&
              send_part(run, fractions, &fft->parts[FRACTION], error) &&
              (fft->transform.numbers =
                   kz_arena_allocate(&run->fft->memory, block_bytes(blocking), error));
    free(wholes);
    free(block);
    if (ok)
        run->backend->fourier(run->backend, &(kz_fourier){spectrum, blocking.side, false});
    fft->transform.spectrum = ok ? spectrum : NULL;
    return ok;
}

static bool prepare(kz_run *run, kz_fft_dispersal *fft, kz_error *error) {
    fft->beyond.kernels = run->dispersal.kernels;
    fft->beyond.barriers = run->dispersal.barriers;
    return kz_plan_make_fft(&fft->beyond.plan, fft->beyond.kernels, &run->dispersal.plan,
                            run->state.shape.wrap, error) &&
           kz_transport_send_jumps(&fft->beyond, run->quantities, error) &&
           send_weights(run, fft, error);
}

/* What the parents send, from tiles that hold any. */
typedef struct {
    double sent;
    float peak;
    size_t tiles;
} output_summary;

static output_summary summarise_output(kz_run *run, kz_fft_dispersal *fft) {
    kz_backend *backend = run->backend;
    size_t bytes = peak_bytes(&run->state.shape);
    kz_event_counts *events = run->pass.events;
    kz_event_counts sums = {0};
    backend->clear(backend, fft->transform.peaks, bytes);
    backend->clear(backend, fft->sums, sizeof sums);
    run->pass.events = fft->sums;
    run->pass.with.transform = fft->transform;
    kz_run_pass(run, KZ_PASS_WEIGH, true);
    run->pass.events = events;
    backend->download(backend, &sums, sizeof sums, fft->sums, sizeof sums, sizeof sums, 1);
    backend->download(backend, fft->peaks, bytes, fft->transform.peaks, bytes, bytes, 1);
    output_summary found = {.sent = (double)sums.sent};
    for (int tile = 0; tile < kz_tile_count(&run->state.shape); tile++) {
        found.tiles += fft->peaks[tile] != 0;
        found.peak = fmaxf(found.peak, kz_float_of_bits(fft->peaks[tile]));
    }
    return found;
}

static bool is_within_reach(const kz_fft_dispersal *fft, const kz_shape *shape, kz_corner corner) {
    int top = corner.row - fft->transform.reach;
    int west = corner.col - fft->transform.reach;
    int bottom = top + fft->transform.side;
    int east = west + fft->transform.side;
    if (shape->wrap && (top < 0 || west < 0 || bottom > shape->rows || east > shape->cols))
        return true;
    for (int row = top > 0 ? top : 0; row < bottom && row < shape->rows; row += KZ_TILE_ROWS)
        for (int col = west > 0 ? west : 0; col < east && col < shape->cols;
             col += KZ_ROW_ALIGNMENT)
            if (fft->peaks[kz_tile_at(shape, row / KZ_TILE_ROWS, col / KZ_TILE_COLS).index])
                return true;
    return false;
}

static size_t list_blocks(kz_fft_dispersal *fft, const kz_shape *shape, int step) {
    size_t count = 0;
    for (int row = 0; row < shape->rows; row += step)
        for (int col = 0; col < shape->cols; col += step)
            if (is_within_reach(fft, shape, (kz_corner){row, col}))
                fft->blocks[count++] = (kz_corner){row, col};
    return count;
}

static void run_square(kz_run *run, kz_pass_kind kind, int side) {
    kz_run_pass_over(run, kind, kz_shape_of(side, side, false), NULL);
}

static void transform_blocks(kz_run *run, const kz_fft_dispersal *fft, size_t count) {
    kz_transform *pass = &run->pass.with.transform;
    *pass = fft->transform;
    for (size_t first = 0; first < count; first += 2) {
        pass->block_count = first + 1 < count ? 2 : 1;
        memcpy(pass->blocks, fft->blocks + first, pass->block_count * sizeof *pass->blocks);
        run_square(run, KZ_PASS_LOAD_BLOCKS, pass->side);
        run->backend->fourier(run->backend, &(kz_fourier){pass->numbers, pass->side, false});
        run_square(run, KZ_PASS_APPLY_SPECTRUM, pass->side);
        run->backend->fourier(run->backend, &(kz_fourier){pass->numbers, pass->side, true});
        run_square(run, KZ_PASS_STORE_BLOCKS, pass->side - 2 * pass->reach);
    }
}

/* What the step costs without the transform, for the entries that it would carry. */
static double cost_otherwise(const kz_plan *near, output_summary output) {
    double cells = (double)output.tiles * KZ_TILE_ROWS * KZ_TILE_COLS;
    if (!near->blocking.barred)
        return cells * kz_stencil_cost(near->reach_rows, near->reach_cols) +
               KZ_JUMP_COST * output.sent * kz_plan_plain_jump_share(near);
    const kz_own_stencil *own = kz_plan_own_stencil(near, near->blocking.entry);
    double cost = cells * kz_stencil_cost(own->reach_rows, own->reach_cols);
    for (int i = 0; i < near->jump_count; i++)
        if (near->entry_of_jump[i] == own->entry)
            cost += KZ_BARRIER_JUMP_COST * output.sent * near->jumps[i].share;
    return cost;
}

/* The output of the cells that have no barrier within the transform's reach, or of the others. */
static kz_parents select_sources(kz_run *run, kz_parents parents, const uint8_t *clearance,
                                 bool open) {
    run->pass.with.selection = (kz_source_selection){parents, clearance, run->fft->transform.reach,
                                                     open, run->fft->selected};
    kz_run_pass(run, KZ_PASS_SELECT_SOURCES, !open);
    return (kz_parents){.output = run->fft->selected};
}

static void send_residuals(kz_run *run, kz_parents parents, const kz_barrier_mapping *barriers) {
    kz_fft_dispersal *fft = run->fft;
    for (kz_jumps *part = fft->parts; part <= fft->parts + FRACTION; part++) {
        part->jumps[0].permeability = barriers ? barriers->permeability : kz_field_of(1, NULL);
        part->jumps[0].clearance = barriers ? barriers->maps.clearance : NULL;
    }
    kz_launch_jumps(run, (kz_jump_pass){fft->parts[FRACTION], parents, .entry = 1});
    kz_launch_jumps(run, (kz_jump_pass){fft->parts[WHOLE], fft->transform.parents, .entry = 2,
                                        .quantum = fft->transform.quantum});
}

bool kz_disperse_by_fft(kz_run *run, kz_parents parents, bool *taken, kz_error *error) {
    kz_fft_dispersal *fft = run->fft;
    kz_blocking blocking = run->dispersal.plan.blocking;
    const kz_shape *shape = &run->state.shape;
    *taken = false;
    if (!fft)
        return true;
    fft->transform.parents = parents;
    output_summary output = summarise_output(run, fft);
    size_t blocks = list_blocks(fft, shape, kz_block_step(blocking));
    double otherwise = cost_otherwise(&run->dispersal.plan, output);
    /* An infinite output is left to the jumps, which raise the alarm. */
    *taken = isfinite(output.peak) && kz_transform_cost(blocking, blocks, output.sent) < otherwise;
    const kz_barrier_mapping *barriers =
        *taken && blocking.barred
            ? kz_barriers_now(run->dispersal.barriers, blocking.entry, run->quantities)
            : NULL;
    if (barriers) {
        double sent = output.sent;
        fft->transform.parents = select_sources(run, parents, barriers->maps.clearance, true);
        output = summarise_output(run, fft);
        blocks = list_blocks(fft, shape, kz_block_step(blocking));
        double near = (sent - output.sent) * run->dispersal.kernels->entries[blocking.entry].share;
        *taken =
            kz_transform_cost(blocking, blocks, sent) + KZ_BARRIER_JUMP_COST * near < otherwise;
    }
    if (!*taken)
        return kz_backend_is_sound(run->backend, error);
    if ((!fft->transform.spectrum && !prepare(run, fft, error)) ||
        !kz_transport_follow(&fft->beyond, run->quantities, error))
        return false;
    fft->transform.quantum = ldexpf(1, ilogbf(fmaxf(output.peak, 0x1p-60F)) + 1 - KZ_QUANTUM_BITS);
    kz_launch_jumps(run, (kz_jump_pass){fft->beyond.jumps, parents, .entry = 0});
    send_residuals(run, parents, barriers);
    if (run->state.fused && blocks < kz_block_count(blocking, shape->rows, shape->cols))
        kz_state_clear(&run->state, run->backend, KZ_STATE_PRESSURE);
    transform_blocks(run, fft, blocks);
    if (barriers) {
        kz_parents near = select_sources(run, parents, barriers->maps.clearance, false);
        kz_launch_jumps(run, (kz_jump_pass){fft->parts[WHOLE], near, .entry = 3});
    }
    return true;
}
