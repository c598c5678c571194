#include "dispersal/paths.h"

#include "kernels/model/dispersal/jump_barriers.h"

#include <stdlib.h>

typedef struct {
    int row, col;
    kz_quadrant_taps taps;
} quadrant_tap;

typedef struct {
    kz_path_step *steps;
    kz_quadrant_taps *taps;
    int step_count, tap_count;
    bool branching; /* the next tap must first push the sum */
} builder;

/* Taps whose paths have come the same way so far. */
typedef struct {
    quadrant_tap *first;
    int count;
} tap_list;

static size_t count_most_taps(int reach_rows, int reach_cols) {
    return ((size_t)reach_rows + 1) * ((size_t)reach_cols + 1);
}

static size_t count_most_steps(int reach_rows, int reach_cols) {
    size_t steps = 0;
    for (int row = 0; row <= reach_rows; row++)
        for (int col = 0; col <= reach_cols; col++)
            steps += (size_t)kz_path_length(row, col);
    return steps;
}

size_t kz_most_path_tree_bytes(int reach_rows, int reach_cols) {
    return count_most_taps(reach_rows, reach_cols) * sizeof(kz_quadrant_taps) +
           count_most_steps(reach_rows, reach_cols) * sizeof(kz_path_step);
}

static void add_step(builder *tree, kz_path_action action, int row, int col) {
    tree->steps[tree->step_count++] = (kz_path_step){action, (uint8_t)row, (uint8_t)col};
}

enum { TO_THE_SIDE = -1, PAST_THE_CORNER, BELOW, ENDING };

static int way_on(const quadrant_tap *tap, int row, int col) {
    int lead = KZ_PATH_LEAD(tap->row, tap->col, row, col);
    return tap->row == row && tap->col == col ? ENDING : (lead > 0) - (lead < 0);
}

/* Takes from the list the taps whose paths go on this way from the cell. */
static tap_list take(tap_list *list, int way, int row, int col) {
    tap_list taken = {list->first, 0};
    for (int i = 0; i < list->count; i++)
        if (way_on(&list->first[i], row, col) == way) {
            quadrant_tap tap = list->first[i];
            list->first[i] = taken.first[taken.count];
            taken.first[taken.count++] = tap;
        }
    *list = (tap_list){list->first + taken.count, list->count - taken.count};
    return taken;
}

static void add_children(builder *tree, tap_list list, int row, int col);

/* `adding` says that the sum already holds something. */
// NOLINTNEXTLINE(misc-no-recursion): no deeper than a path is long
static void add_node(builder *tree, tap_list list, int row, int col, bool adding) {
    tap_list ending = take(&list, ENDING, row, col);
    if (list.count > 0) {
        tree->branching |= adding;
        add_children(tree, list, row, col);
        add_step(tree, adding ? KZ_PATH_JOIN : KZ_PATH_CROSS, row, col);
    }
    if (ending.count > 0) {
        add_step(tree, tree->branching ? KZ_PATH_BRANCH : KZ_PATH_TAP, row, col);
        tree->taps[tree->tap_count++] = ending.first->taps;
        tree->branching = false;
    }
}

// NOLINTNEXTLINE(misc-no-recursion): as above
static void add_children(builder *tree, tap_list list, int row, int col) {
    tap_list side = take(&list, TO_THE_SIDE, row, col);
    tap_list below = take(&list, BELOW, row, col);
    add_node(tree, side, row, col + 1, false);
    add_node(tree, below, row + 1, col, side.count > 0);
    if (list.count == 0)
        return;
    bool adding = side.count + below.count > 0;
    tree->branching |= adding;
    add_node(tree, list, row + 1, col + 1, false);
    add_step(tree, KZ_PATH_CROSS, row, col + 1);
    add_step(tree, adding ? KZ_PATH_JOIN : KZ_PATH_CROSS, row + 1, col);
}

/* A cell gathers from an offset what is sent to the opposite one. */
static tap_list list_taps(const double *weights, kz_offsets offsets, quadrant_tap *room) {
    const double *centre = weights + kz_offset_count(offsets) / 2;
    ptrdiff_t side = 2 * offsets.reach_cols + 1;
    tap_list list = {room, 0};
    for (int row = 0; row <= offsets.reach_rows; row++)
        for (int col = row == 0; col <= offsets.reach_cols; col++) {
            quadrant_tap tap = {.row = row, .col = col};
            bool any = false;
            for (int quadrant = 0; quadrant < KZ_QUADRANTS; quadrant++) {
                bool north = quadrant & 2;
                bool west = quadrant & 1;
                if ((row || !north) && (col || !west))
                    tap.taps.in[quadrant] =
                        (float)centre[(north ? row : -row) * side + (west ? col : -col)];
                any |= tap.taps.in[quadrant] != 0;
            }
            if (any)
                room[list.count++] = tap;
        }
    return list;
}

bool kz_path_tree_make(kz_path_tree *tree, const double *weights, kz_offsets offsets,
                       kz_error *error) {
    size_t most_taps = count_most_taps(offsets.reach_rows, offsets.reach_cols);
    size_t most_steps = count_most_steps(offsets.reach_rows, offsets.reach_cols);
    builder made = {.steps = kz_allocate(most_steps, sizeof *made.steps, error),
                    .taps = kz_allocate(most_taps, sizeof *made.taps, error)};
    quadrant_tap *room = kz_allocate(most_taps, sizeof *room, error);
    bool ok = made.steps && made.taps && room;
    tap_list all = ok ? list_taps(weights, offsets, room) : (tap_list){room, 0};
    add_children(&made, all, 0, 0);
    *tree = (kz_path_tree){.reach_rows = offsets.reach_rows,
                           .reach_cols = offsets.reach_cols,
                           .centre = (float)weights[kz_offset_count(offsets) / 2],
                           .step_count = made.step_count,
                           .tap_count = made.tap_count,
                           .steps = made.steps,
                           .taps = made.taps};
    for (int i = 0; i < all.count; i++)
        if (room[i].row < KZ_SHORT_PATH_SIDE && room[i].col < KZ_SHORT_PATH_SIDE)
            for (int quadrant = 0; quadrant < KZ_QUADRANTS; quadrant++)
                tree->short_taps[quadrant][room[i].row][room[i].col] = room[i].taps.in[quadrant];
    free(room);
    if (!ok)
        kz_path_tree_free(tree);
    return ok;
}

void kz_path_tree_free(kz_path_tree *tree) {
    free((void *)tree->steps);
    free((void *)tree->taps);
    *tree = (kz_path_tree){0};
}

void kz_weigh_by_paths(double *weights, kz_offsets offsets, double permeability) {
    for (size_t i = 0; i < kz_offset_count(offsets); i++) {
        kz_shift shift = kz_offset_shift(offsets, i);
        weights[i] *=
            kz_integer_power(permeability, kz_path_length(llabs(shift.rows), llabs(shift.cols)));
    }
}
