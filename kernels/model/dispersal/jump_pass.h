/* The jump pass: propagules that go beyond the stencil, one at a time.
 *
 * Where jumps are rare, one Poisson number serves a group of cells. Each cell's mean is rounded up
 * to a whole weight, so that their sum is the same in any order. A candidate then takes a cell by
 * its weight, and is dropped with the chance that the rounding added. */
#pragma once

#include "kernels/model/dispersal/fft_dispersal.h"
#include "kernels/model/dispersal/travel.h"

typedef struct kz_jump_pass {
    kz_jumps jumps;
    kz_parents parents;
    int entry;     /* tells apart the passes of one step */
    float quantum; /* if not 0, only the residual of the output jumps */
    bool costly;   /* some have attraction or barriers */
    uint32_t *landed;
    uint8_t *landed_tiles;
    kz_population_state population;
} kz_jump_pass;

/* How many propagules are expected to jump from a cell with this output. */
KZ_RULE float kz_jump_mean(const kz_jump_pass *pass, float output) {
    return (pass->quantum > 0.0F ? kz_residual_of(output, pass->quantum) : output) *
           (float)pass->jumps.share;
}

/* The same for each lane. */
KZ_RULE void kz_load_jump_means(const kz_jump_pass *pass, size_t cell, float means[KZ_LANES]) {
    kz_load_output(&pass->parents, cell, means);
    if (pass->quantum > 0.0F)
        KZ_EACH_LANE (lane)
            means[lane] = kz_residual_of(means[lane], pass->quantum);
    KZ_EACH_LANE (lane)
        means[lane] *= (float)pass->jumps.share;
}

/* How many propagules jump from each lane. Says whether any may. */
KZ_RULE bool kz_count_jumps(const kz_jump_pass *pass, size_t cell, uint32_t counts[KZ_LANES]) {
    const kz_population_state *population = &pass->population;
    float means[KZ_LANES];
    kz_load_jump_means(pass, cell, means);
    if (!kz_poissons(&population->random, cell, kz_purpose(KZ_DRAW_JUMP_COUNT, pass->entry), means,
                     counts))
        return false;
    uint32_t most = 0;
    KZ_EACH_LANE (lane)
        most = counts[lane] > most ? counts[lane] : most;
    if (most >= KZ_JUMP_BATCH)
        KZ_EACH_LANE (lane)
            counts[lane] = kz_check_jump_limits(population, counts[lane]) ? counts[lane] : 0;
    return true;
}

/* A group is so many rows of a tile. It has one draw if it expects at most KZ_RARE_JUMPS, which
 * then weigh KZ_RARE_WEIGHT. Costly jumps go that way for longer, as it keeps a GPU's threads busy.
 */
enum {
    KZ_GROUP_ROWS = 8,
    KZ_RARE_JUMPS = 32,
    KZ_RARE_COSTLY_JUMPS = 256,
    KZ_RARE_WEIGHT = 1 << 21
};

static_assert((uint64_t)KZ_GROUP_ROWS * KZ_TILE_COLS * (KZ_RARE_WEIGHT + 1) <= UINT32_MAX,
              "a group's weights have a sum");

KZ_RULE float kz_weight_of_one(const kz_jump_pass *pass) {
    return (float)KZ_RARE_WEIGHT *
           (pass->costly ? 1.0F / KZ_RARE_COSTLY_JUMPS : 1.0F / KZ_RARE_JUMPS);
}

KZ_RULE uint32_t kz_jump_weight(const kz_jump_pass *pass, float mean) {
    float weight = mean * kz_weight_of_one(pass);
    float capped = weight < (float)KZ_RARE_WEIGHT ? weight : (float)KZ_RARE_WEIGHT;
    return (uint32_t)(int32_t)capped + (capped > 0.0F);
}

KZ_RULE void kz_add_jump_weights(const kz_jump_pass *pass, size_t cell, uint32_t sums[KZ_LANES]) {
    float means[KZ_LANES];
    kz_load_jump_means(pass, cell, means);
    KZ_EACH_LANE (lane)
        sums[lane] += kz_jump_weight(pass, means[lane]);
}

KZ_RULE bool kz_jumps_are_rare(uint32_t weight) {
    return weight <= KZ_RARE_WEIGHT;
}

/* A group draws from the streams of its first cell. */
KZ_RULE uint32_t kz_count_candidates(const kz_jump_pass *pass, int row, int col, uint32_t weight) {
    const kz_population_state *population = &pass->population;
    kz_stream stream = kz_stream_of(&population->random, kz_cell(&population->shape, row, col),
                                    kz_purpose(KZ_DRAW_JUMP_COUNT, pass->entry));
    return kz_poisson(&stream, (double)weight / kz_weight_of_one(pass));
}

/* Of one of a cell's propagules, or of a group's candidates. */
KZ_RULE kz_stream kz_jump_stream(const kz_jump_pass *pass, int row, int col, uint32_t propagule) {
    const kz_population_state *population = &pass->population;
    return kz_stream_of_individual(&population->random, kz_cell(&population->shape, row, col),
                                   kz_purpose(KZ_DRAW_DESTINATION, pass->entry), propagule);
}

/* Moves `row` and `col` from a group's first cell to a candidate's. False if it is dropped. */
KZ_RULE bool kz_find_sender(const kz_jump_pass *pass, const uint32_t starts[KZ_TILE_COLS],
                            uint32_t weight, kz_stream *stream, int *row, int *col) {
    const kz_shape *shape = &pass->population.shape;
    uint32_t level = (uint32_t)kz_below(stream, weight);
    int column = kz_column_at(starts, level);
    int top = *row;
    uint32_t passed = starts[column];
    float chosen = 0.0F;
    *col += column;
    for (int next = top; next < top + KZ_GROUP_ROWS && next < shape->rows; next++) {
        float mean = kz_jump_mean(pass, kz_output_of(&pass->parents, kz_cell(shape, next, *col)));
        chosen = passed <= level ? mean : chosen;
        *row = passed <= level ? next : *row;
        passed += kz_jump_weight(pass, mean);
    }
    return kz_uniform(stream) * kz_jump_weight(pass, chosen) <=
           (double)chosen * kz_weight_of_one(pass);
}

/* Draws the jump of one of a cell's propagules. True if kz_count_landing is still to be called for
 * the cell that `row` and `col` then name. */
KZ_RULE bool kz_jump_propagule(const kz_jump_pass *pass, kz_stream *stream, int *row, int *col) {
    const kz_population_state *population = &pass->population;
    const kz_jump_kernel *jump = kz_pick_jump(&pass->jumps, stream);
    kz_landing landing = kz_draw_jump(jump, &population->shape, stream, row, col);
    if (landing != KZ_LANDED && landing != KZ_STRANDED)
        return false;
    if (!kz_places_table(jump))
        return true;
    kz_deliver(population, pass->landed, pass->landed_tiles, *row, *col, 1);
    return false;
}

/* Without attraction or routes, a cell gets at most about as many as one sends. That cannot
 * overflow, so there is no need to wait for the atomic add's result. */
KZ_RULE void kz_count_landing(const kz_jump_pass *pass, int row, int col) {
    kz_add32(pass->landed + kz_cell(&pass->population.shape, row, col), 1);
    kz_flag_tile_of(pass->landed_tiles, &pass->population.shape, row, col);
}
