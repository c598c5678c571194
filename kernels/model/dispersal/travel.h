/* What the jumps of propagules and of movers share. */
#pragma once

#include "kernels/model/dispersal/jump.h"
#include "kernels/model/population/population_state.h"
#include "kernels/model/random/lane_samplers.h"

/* More jumps from one cell in one step would take minutes, and end the run instead. So would more
 * than KZ_MAX_JUMP_BATCHES x KZ_JUMP_BATCH from all cells, where each cell's are rounded down to a
 * multiple of KZ_JUMP_BATCH. */
enum {
    KZ_JUMP_SLOTS = 8,
    KZ_MAX_JUMPS = 1 << 24,
    KZ_JUMP_BATCH = 1 << 16,
    KZ_MAX_JUMP_BATCHES = 1 << 12
};

static_assert(KZ_MAX_JUMPS <= UINT64_C(1) << KZ_INDIVIDUAL_BITS, "each jump has a key of its own");
static_assert((int)KZ_STAGE_SLOTS <= (int)KZ_PROCESS_ENTRIES, "each stage has streams of its own");

typedef struct {
    kz_jump_kernel jumps[KZ_JUMP_SLOTS];
    int count;
    double share; /* of them all */
} kz_jumps;

KZ_RULE int kz_jump_kernel_at(const kz_jumps *jumps, double level) {
    int chosen = 0;
    double left = level * jumps->share;
    for (; chosen + 1 < jumps->count && left > jumps->jumps[chosen].share; chosen++)
        left -= jumps->jumps[chosen].share;
    return chosen;
}

/* Takes a second word only if the first cannot decide. */
KZ_RULE const kz_jump_kernel *kz_pick_jump(const kz_jumps *jumps, kz_stream *stream) {
    if (jumps->count == 1)
        return jumps->jumps;
    uint32_t first = kz_bits(stream);
    int chosen = kz_jump_kernel_at(jumps, first * 0x1p-32);
    if (chosen != kz_jump_kernel_at(jumps, (first + 1.0) * 0x1p-32))
        chosen = kz_jump_kernel_at(jumps, kz_uniform_of(first, kz_bits(stream)));
    return &jumps->jumps[chosen];
}

KZ_RULE bool kz_check_jump_limits(const kz_population_state *population, uint32_t jumps) {
    if (jumps < KZ_JUMP_BATCH)
        return true;
    if (jumps <= KZ_MAX_JUMPS && !kz_flag_is_set(population->abort_flag) &&
        kz_add32(&population->alarms->jump_batches, jumps / KZ_JUMP_BATCH) +
                jumps / KZ_JUMP_BATCH <=
            KZ_MAX_JUMP_BATCHES)
        return true;
    kz_set_flag(&population->alarms->too_many_jumps);
    kz_set_flag(population->abort_flag);
    return false;
}

/* The last column that starts at or before `level`, given the sum of what lies west of each. */
KZ_RULE int kz_column_at(const uint32_t starts[KZ_TILE_COLS], uint32_t level) {
    int column = 0;
    KZ_UNROLL
    for (int half = KZ_TILE_COLS / 2; half > 0; half /= 2)
        column += starts[column + half] <= level ? half : 0;
    return column;
}

enum { KZ_POLL_INTERVAL = 16 }; /* on a GPU */

/* Whether a loop over individuals must stop at this iteration. `offset` is any number that differs
 * between loops. */
KZ_RULE bool kz_is_interrupted(const kz_population_state *population, uint32_t iteration,
                               int offset) {
#ifdef __CUDACC__
    /* Host memory is slow to read, so few threads poll it, and they set the device's abort flag for
     * the rest. */
    enum { POLLS_PER_HOST_READ = 512 };
    if (iteration % KZ_POLL_INTERVAL != KZ_POLL_INTERVAL - 1)
        return false;
    if (*(const volatile uint8_t *)population->abort_flag)
        return true;
    if ((iteration / KZ_POLL_INTERVAL + offset) % POLLS_PER_HOST_READ != 0 ||
        !*(const volatile uint8_t *)population->interrupt)
        return false;
    kz_set_flag(population->abort_flag);
#else
    (void)iteration, (void)offset;
    if (!kz_flag_is_set(population->interrupt))
        return false;
#endif
    kz_set_flag(&population->alarms->interrupted);
    return true;
}

KZ_RULE void kz_deliver(const kz_population_state *population, uint32_t *map, uint8_t *tiles,
                        int row, int col, uint32_t count) {
    uint32_t before = kz_add32(map + kz_cell(&population->shape, row, col), count);
    kz_flag_tile_of(tiles, &population->shape, row, col);
    if (before > UINT32_MAX - count)
        kz_set_flag(&population->alarms->overflow);
}
