#include "dispersal/source_tree.h"

#include <math.h>
#include <stdlib.h>

_Static_assert(KZ_MAX_SIDE <= 1 << (KZ_SOURCE_LEVELS - 1), "the top square covers any map");

static int squares(int cells, int level) {
    return ((cells - 1) >> level) + 1;
}

static double count_at(const kz_source_tree *tree, int level, int down, int across) {
    if (down >= squares(tree->rows, level) || across >= squares(tree->cols, level))
        return 0;
    size_t index = (size_t)down * squares(tree->cols, level) + across;
    if (level)
        return tree->counts[level][index];
    return tree->cells[index] != 1 ? 0 : tree->weights ? tree->weights[index] : 1;
}

bool kz_source_tree_build(kz_source_tree *tree, kz_cell_shares shares, const uint8_t *cells,
                          const float *weights, int rows, int cols, kz_error *error) {
    *tree = (kz_source_tree){shares, cells, weights, rows, .cols = cols};
    while (squares(rows, tree->top) > 1 || squares(cols, tree->top) > 1) {
        int level = ++tree->top;
        int width = squares(cols, level);
        double *counts = tree->counts[level] =
            kz_allocate((size_t)squares(rows, level) * width, sizeof *counts, error);
        if (!counts)
            return false;
        for (int down = 0; down < squares(rows, level); down++)
            for (int across = 0; across < width; across++, counts++)
                for (int part = 0; part < 4; part++)
                    *counts +=
                        count_at(tree, level - 1, 2 * down + part / 2, 2 * across + part % 2);
    }
    return true;
}

void kz_source_tree_free(kz_source_tree *tree) {
    for (int level = 1; level <= tree->top; level++)
        free(tree->counts[level]);
}

/* A square is taken whole if its bounds are within `gap` or `ratio` of each other, or it is no
 * larger than a window of several cells. */
typedef struct {
    const kz_source_tree *tree;
    kz_raster_window window;
    double gap, ratio;
    double enough; /* a lower bound above this ends the search */
    kz_sum_bounds sum;
} search;

/* From the centres of `length` cells to any point of `other_length` others, along one axis. */
static kz_sum_bounds distances(int first, int length, int other, int other_length) {
    double before = other - 0.5 - (first + length - 1);
    double after = first - (other + other_length - 0.5);
    return (kz_sum_bounds){fmax(fmax(before, after), 0), -fmin(before, after)};
}

static void add_square(search *self, int level, int down, int across) {
    const kz_source_tree *tree = self->tree;
    kz_raster_window window = self->window;
    double count = count_at(tree, level, down, across);
    if (count == 0 || self->sum.low > self->enough)
        return;
    int side = 1 << level;
    kz_sum_bounds rows = distances(window.row, window.rows, down * side, side);
    kz_sum_bounds cols = distances(window.col, window.cols, across * side, side);
    double low = count * kz_relative_density(&tree->shares, rows.high, cols.high);
    double high = count * kz_relative_density(&tree->shares, rows.low, cols.low);
    bool whole = high - low <= self->gap || high <= self->ratio * low;
    bool one_cell = window.rows == 1 && window.cols == 1;
    if (!whole && level > 0 && (one_cell || side > window.cols)) {
        for (int part = 0; part < 4; part++)
            add_square(self, level - 1, 2 * down + part / 2, 2 * across + part % 2);
        return;
    }
    if (!whole && one_cell)
        low = high =
            count * kz_relative_share(&tree->shares, down - window.row, across - window.col);
    self->sum.low += low;
    self->sum.high += high;
}

kz_sum_bounds kz_source_tree_bounds(const kz_source_tree *tree, kz_raster_window window) {
    search self = {tree, window, .ratio = 3, .enough = INFINITY};
    add_square(&self, tree->top, 0, 0);
    return self.sum;
}

bool kz_source_tree_exceeds(const kz_source_tree *tree, int row, int col, double threshold) {
    /* The last gap is far below the rounding of any chance on a back end. */
    enum { PASSES = 14 };
    search self = {tree, {row, col, 1, 1}, threshold, 1, .enough = threshold};
    for (int pass = 0; pass < PASSES; pass++) {
        self.gap /= 4;
        self.sum = (kz_sum_bounds){0};
        add_square(&self, tree->top, 0, 0);
        if (self.sum.low > threshold || self.sum.high <= threshold)
            break;
    }
    return self.sum.low > threshold;
}
