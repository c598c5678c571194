#include "report/picture/viewport.h"

enum {
    CLOSEST_ZOOM = 64, /* pixels to a cell */
    THINNEST_MAP = 4,  /* pixels: a strip of cells is stretched rather than lost */
};

bool kz_box_holds(kz_picture_box box, int x, int y) {
    return x >= box.x && x < box.x + box.width && y >= box.y && y < box.y + box.height;
}

kz_viewport kz_viewport_fit(const kz_grid *grid, int width, int height) {
    double tallness = grid->cell_height / grid->cell_width;
    double zoom = fmin((double)width / grid->cols, height / (grid->rows * tallness));
    kz_viewport view = {.width = width, .height = height};
    view.zoom_x = fmax(zoom, (double)THINNEST_MAP / grid->cols);
    view.zoom_y = fmax(zoom * tallness, (double)THINNEST_MAP / grid->rows);
    view.col = (grid->cols - width / view.zoom_x) / 2;
    view.row = (grid->rows - height / view.zoom_y) / 2;
    return view;
}

void kz_viewport_pan(kz_viewport *view, const kz_grid *grid, double right, double down) {
    double half_cols = view->width / view->zoom_x / 2;
    double half_rows = view->height / view->zoom_y / 2;
    view->col = fmin(fmax(view->col - right / view->zoom_x, -half_cols), grid->cols - half_cols);
    view->row = fmin(fmax(view->row - down / view->zoom_y, -half_rows), grid->rows - half_rows);
}

void kz_viewport_zoom(kz_viewport *view, const kz_grid *grid, double factor, double x, double y) {
    kz_viewport whole = kz_viewport_fit(grid, view->width, view->height);
    factor = fmin(factor, fmax(CLOSEST_ZOOM, whole.zoom_x) / view->zoom_x);
    if (view->zoom_x * factor <= whole.zoom_x * (1 + 1e-9)) {
        *view = whole;
        return;
    }
    view->col += x / view->zoom_x * (1 - 1 / factor);
    view->row += y / view->zoom_y * (1 - 1 / factor);
    view->zoom_x *= factor;
    view->zoom_y *= factor;
    kz_viewport_pan(view, grid, 0, 0);
}

bool kz_viewport_equal(const kz_viewport *a, const kz_viewport *b) {
    return a->width == b->width && a->height == b->height && a->col == b->col && a->row == b->row &&
           a->zoom_x == b->zoom_x && a->zoom_y == b->zoom_y;
}

bool kz_viewport_cell(const kz_viewport *view, const kz_grid *grid, int x, int y, int *row,
                      int *col) {
    double across = view->col + (x + 0.5) / view->zoom_x;
    double down = view->row + (y + 0.5) / view->zoom_y;
    if (across < 0 || across >= grid->cols || down < 0 || down >= grid->rows)
        return false;
    *row = (int)down;
    *col = (int)across;
    return true;
}

static kz_span visible_span(double start, double zoom, int pixels, int cells) {
    int first = (int)fmin(fmax(floor(start), 0), cells - 1);
    int end = (int)fmax(fmin(ceil(start + pixels / zoom), cells), first + 1);
    kz_span span = {first, end - first, end - first};
    if (zoom < 1)
        span.samples = (int)fmax(floor(span.cells * zoom), 1);
    return span;
}

kz_span kz_viewport_down(const kz_viewport *view, const kz_grid *grid) {
    return visible_span(view->row, view->zoom_y, view->height, grid->rows);
}

kz_span kz_viewport_across(const kz_viewport *view, const kz_grid *grid) {
    return visible_span(view->col, view->zoom_x, view->width, grid->cols);
}
