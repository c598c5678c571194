#include "report/report_view.h"

#include "report/report.h"
#include "result/values.h"

enum { MAX_PIXELS_ACROSS = 600, LEAST_CELLS_ACROSS = 48 };

static const double margin_factor = 1.25;
static const double least_shown_chance = 0.02;
static const double largest_zoomed_share = 0.5; /* of the grid's area */

/* Rows or columns, both ends included; empty while first > last. */
typedef struct {
    double first, last;
} interval;

typedef struct {
    interval down, across;
    double least; /* of the values that count */
} bounds;

static void widen(interval *range, interval other) {
    *range = (interval){fmin(range->first, other.first), fmax(range->last, other.last)};
}

static void take_row(void *self, int row, const double *values, int cols) {
    bounds *box = self;
    int first = 0;
    int last = cols - 1;
    while (first < cols && !(values[first] >= box->least))
        first++;
    while (last > first && !(values[last] >= box->least))
        last--;
    if (first < cols) {
        widen(&box->down, (interval){row, row});
        widen(&box->across, (interval){first, last});
    }
}

static void take_sites(const kz_result *result, bounds *box) {
    const kz_array *x = kz_arrays_find(&result->arrays, "site_x");
    const kz_array *y = kz_arrays_find(&result->arrays, "site_y");
    int row = 0;
    int col = 0;
    for (size_t i = 0; x && x->numbers && y && y->numbers && i < x->rows && i < y->rows; i++)
        if (kz_grid_cell_at(&result->header.grid, x->numbers[i], y->numbers[i], &row, &col)) {
            widen(&box->down, (interval){row, row});
            widen(&box->across, (interval){col, col});
        }
}

static bool find_bounds(kz_result *result, bounds *box, kz_error *error) {
    *box = (bounds){{INFINITY, -INFINITY}, {INFINITY, -INFINITY}, 0};
    const kz_result_map *chance = kz_result_find_map(result, "probability", NULL);
    if (result->is_design)
        take_sites(result, box);
    if (result->study && chance && result->snapshot_count > 0) {
        box->least = least_shown_chance;
        return kz_result_each_row(result, chance, result->snapshot_count - 1, take_row, box, error);
    }
    const kz_result_map *arrival = kz_result_find_map(result, "arrival_mean", NULL);
    arrival = arrival ? arrival : kz_result_find_map(result, "arrival", NULL);
    return !arrival || kz_result_each_row(result, arrival, 0, take_row, box, error);
}

static kz_span centred(interval range, double wanted, int cells) {
    double length = fmin(ceil(fmax(wanted, LEAST_CELLS_ACROSS)), cells);
    double first = floor((range.first + range.last + 1 - length) / 2);
    return (kz_span){.first = (int)fmin(fmax(first, 0), cells - length), .cells = (int)length};
}

static void choose_pixels(kz_span *span, double cell_size, double longest) {
    double pixels = ceil(MAX_PIXELS_ACROSS * (span->cells * cell_size / longest));
    span->samples = (int)fmin(fmax(pixels, 1), span->cells);
}

/* A zoomed view is square on the ground, as far as the grid has room. */
static kz_report_view view_of(const kz_grid *grid, bounds box) {
    kz_report_view view = {{.cells = grid->rows}, {.cells = grid->cols}};
    if (box.down.first <= box.down.last) {
        double side =
            margin_factor * fmax((box.down.last + 1 - box.down.first) * grid->cell_height,
                                 (box.across.last + 1 - box.across.first) * grid->cell_width);
        kz_report_view zoomed = {centred(box.down, side / grid->cell_height, grid->rows),
                                 centred(box.across, side / grid->cell_width, grid->cols)};
        if ((double)zoomed.down.cells * zoomed.across.cells <=
            largest_zoomed_share * (double)kz_grid_cells(grid))
            view = zoomed;
    }
    double longest =
        fmax(view.down.cells * grid->cell_height, view.across.cells * grid->cell_width);
    choose_pixels(&view.down, grid->cell_height, longest);
    choose_pixels(&view.across, grid->cell_width, longest);
    return view;
}

bool kz_report_views(kz_result *const *results, int count, kz_report_view *views, kz_error *error) {
    bounds boxes[KZ_MAX_REPORTED];
    for (int i = 0; i < count; i++)
        if (!find_bounds(results[i], &boxes[i], error))
            return false;
    for (int i = 0; i < count; i++) {
        const kz_grid *grid = &results[i]->header.grid;
        bounds box = boxes[i];
        for (int other = 0; other < count; other++)
            if (kz_grid_same(grid, &results[other]->header.grid)) {
                widen(&box.down, boxes[other].down);
                widen(&box.across, boxes[other].across);
            }
        views[i] = view_of(grid, box);
    }
    return true;
}
