#include "support/jumping.h"

#include "dispersal/distance.h"

#include <stdlib.h>

kz_world bare_world(int rows, int cols, double cell_width, double cell_height) {
    kz_grid grid = {.rows = rows,
                    .cols = cols,
                    .north = rows * cell_height,
                    .cell_width = cell_width,
                    .cell_height = cell_height,
                    .metres_per_unit = 1};
    return (kz_world){.grid = grid, .inside_count = (uint64_t)rows * (uint64_t)cols};
}

kz_kernel kernel_of(kz_kernel_kind kind, double scale, double shape) {
    return (kz_kernel){
        .kind = kind, .share = 1, .scale = scale, .shape = shape, .max_distance = INFINITY};
}

kz_plan plan_of(kz_kernel *kernel, const kz_world *world, bool wrap, double output) {
    kz_plan plan;
    kz_error error = {0};
    if (!kz_plan_make_dispersal(&plan, &(kz_kernels){kernel, 1}, world, wrap, output, &error))
        fail_msg("%s", error.message);
    return plan;
}

double weight_at(const kz_plan *plan, int south, int east) {
    if (abs(south) > plan->reach_rows || abs(east) > plan->reach_cols)
        return 0;
    return plan->weights[(south + plan->reach_rows) * (2 * plan->reach_cols + 1) + east +
                         plan->reach_cols];
}

void *zeros(size_t count, size_t size) {
    void *memory = calloc(count, size);
    if (!memory)
        abort();
    return memory;
}

/* Positions are in cells from the north-west corner, and `pace` is cells a metre. */
static void follow_ray(const kz_distance *distance, const double start[2], const double pace[2],
                       int side, double weight, double *chances) {
    int at[2] = {(int)start[0], (int)start[1]};
    double remaining = 1;
    while (remaining > 0 && at[0] >= 0 && at[0] < side && at[1] >= 0 && at[1] < side) {
        double border[2];
        for (int i = 0; i < 2; i++)
            border[i] = (at[i] + (pace[i] > 0) - start[i]) / pace[i];
        int first = border[1] < border[0];
        double onward = kz_distance_beyond(distance, border[first]);
        chances[at[0] * side + at[1]] += weight * (remaining - onward);
        remaining = onward;
        at[first] += pace[first] > 0 ? 1 : -1;
    }
}

double *chances_by_rays(const kz_kernel *kernel, const kz_grid *grid, int reach) {
    kz_distance distance;
    kz_error error = {0};
    assert_true(kz_distance_of(&distance, kernel, &error));
    int side = 2 * reach + 1;
    double *chances = zeros((size_t)side * (size_t)side, sizeof *chances);
    int rays = kernel->start_anywhere ? 121393 : 1 << 14;
    double all = 0;
    for (int ray = 0; ray < rays; ray++) {
        double bearing = 2 * M_PI * (ray + 0.25) / rays;
        double weight =
            exp(kernel->concentration * (cos(bearing - kernel->toward * M_PI / 180) - 1));
        double start[2] = {reach + 0.5, reach + 0.5};
        if (kernel->start_anywhere) {
            start[0] = reach + fmod((ray + 0.5) * 0.7548776662466927, 1);
            start[1] = reach + fmod((ray + 0.5) * 0.5698402909980532, 1);
        }
        double pace[2] = {-cos(bearing) / grid->cell_height, sin(bearing) / grid->cell_width};
        follow_ray(&distance, start, pace, side, weight, chances);
        all += weight;
    }
    for (int i = 0; i < side * side; i++)
        chances[i] /= all;
    return chances;
}

double *count_landings(const kz_jump_kernel *jump, kz_shape shape, int row, int col, int draws) {
    size_t cells = (size_t)shape.rows * (size_t)shape.cols;
    double *counts = zeros(cells + 2, sizeof *counts);
    kz_random random = {.seed = 2718};
    kz_stream stream = kz_stream_of(&random, kz_cell(&shape, row, col), 0);
    for (int i = 0; i < draws; i++) {
        int to_row = row;
        int to_col = col;
        kz_landing landing = kz_draw_jump(jump, &shape, &stream, &to_row, &to_col);
        if (landing == KZ_LANDED)
            counts[to_row * shape.cols + to_col]++;
        else
            counts[cells + (landing != KZ_OFF_MAP)]++;
    }
    return counts;
}

void assert_counts_follow(const double *counts, const double *chances, size_t outcomes) {
    double draws = 0;
    for (size_t i = 0; i < outcomes; i++)
        draws += counts[i];
    double chi_square = 0;
    double classes = 0;
    double rare_seen = 0;
    double rare_expected = 0;
    for (size_t i = 0; i < outcomes; i++) {
        double expected = draws * chances[i];
        if (expected == 0 && counts[i] > 0)
            fail_msg("outcome %zu has no chance, but happened %g times", i, counts[i]);
        if (expected >= 20) {
            chi_square += (counts[i] - expected) * (counts[i] - expected) / expected;
            classes++;
        } else {
            rare_seen += counts[i];
            rare_expected += expected;
        }
    }
    chi_square += (rare_seen - rare_expected) * (rare_seen - rare_expected) / (rare_expected + 5);
    if (!(kz_gamma_tail(fmax(classes, 1) / 2, chi_square / 2) > 1e-6))
        fail_msg("chi-square is %g over %g classes", chi_square, classes);
}
