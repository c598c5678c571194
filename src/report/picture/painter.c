#include "report/picture/painter.h"

#include <stdlib.h>

enum { NO_SAMPLE = -1, PLAIN_HABITAT_SHADE = 64 };

struct kz_painter {
    const kz_scene *scene;
    kz_picture_box area;
    kz_colour ramps[KZ_RAMP_COUNT][KZ_SHADES];
    float opacities[KZ_RAMP_COUNT][KZ_SHADES];
    kz_colour *backdrop; /* the habitat, kept until the view moves */
    kz_viewport backdrop_view;
    int *columns; /* two for each pixel of a row */
    uint8_t *shades;
    size_t shades_room;
};

kz_painter *kz_painter_create(const kz_scene *scene, kz_picture_box area, kz_error *error) {
    kz_painter *painter = kz_allocate(1, sizeof *painter, error);
    if (!painter)
        return NULL;
    painter->scene = scene;
    painter->area = area;
    for (int ramp = 0; ramp < KZ_RAMP_COUNT; ramp++) {
        painter->ramps[ramp][KZ_SHADE_OUTSIDE] = KZ_COLOUR_OUTSIDE;
        kz_ramp_table(ramp, KZ_SHADES - KZ_SHADE_FIRST, painter->ramps[ramp] + KZ_SHADE_FIRST);
        painter->opacities[ramp][KZ_SHADE_OUTSIDE] = 1;
        for (int shade = KZ_SHADE_FIRST; shade < KZ_SHADES; shade++)
            painter->opacities[ramp][shade] = (float)kz_ramp_opacity(
                ramp, (shade - KZ_SHADE_FIRST) / (KZ_SHADES - KZ_SHADE_FIRST - 1.0));
    }
    size_t width = (size_t)area.width;
    painter->backdrop = kz_allocate(width * (size_t)area.height, sizeof(kz_colour), error);
    painter->columns = kz_allocate(2 * width, sizeof(int), error);
    if (painter->backdrop && painter->columns)
        return painter;
    kz_painter_free(painter);
    return NULL;
}

void kz_painter_free(kz_painter *painter) {
    if (!painter)
        return;
    free(painter->backdrop);
    free(painter->columns);
    free(painter->shades);
    free(painter);
}

/* The sample under a pixel's centre, along one axis. */
static int sample_at(kz_span span, double start, double zoom, double pixel) {
    double cell = start + (pixel + 0.5) / zoom - span.first;
    if (cell < 0 || cell >= span.cells)
        return NO_SAMPLE;
    return (int)fmin(cell * span.samples / span.cells, span.samples - 1);
}

/* Two cells under a pixel: the same one, unless cells are smaller than pixels. */
static void cells_at(int cells, double start, double zoom, int pixel, int found[2]) {
    kz_span all = {0, cells, cells};
    int centre = sample_at(all, start, zoom, pixel);
    for (int i = 0; i < 2; i++) {
        int beside = sample_at(all, start, zoom, pixel + (i - 0.5) / 2);
        found[i] = zoom >= 1 || centre == NO_SAMPLE || beside == NO_SAMPLE ? centre : beside;
    }
}

static int habitat_shade(const kz_scene *scene, const int rows[2], const int cols[2]) {
    const kz_shown_habitat *habitat = &scene->habitat;
    if (rows[0] == NO_SAMPLE || cols[0] == NO_SAMPLE)
        return KZ_SHADE_OUTSIDE;
    if (!habitat->values)
        return PLAIN_HABITAT_SHADE;
    float sum = 0, count = 0;
    for (int i = 0; i < 4; i++) {
        size_t row_start = (size_t)rows[i / 2] * (size_t)scene->header->grid.cols;
        float value = habitat->values[row_start + (size_t)cols[i % 2]];
        if (!isnan(value)) {
            sum += value;
            count++;
        }
    }
    if (count == 0)
        return KZ_SHADE_OUTSIDE;
    float along = (sum / count - habitat->low) / (habitat->high - habitat->low);
    if (!(along >= 0))
        return habitat->high > habitat->low ? KZ_SHADE_FIRST : PLAIN_HABITAT_SHADE;
    return KZ_SHADE_FIRST +
           (int)(kz_habitat_along(fminf(along, 1)) * (KZ_SHADES - KZ_SHADE_FIRST - 1));
}

/* Four cells stand for a pixel, so that the cost follows the window and not the grid. */
static void paint_backdrop(kz_painter *painter, const kz_viewport *view) {
    const kz_grid *grid = &painter->scene->header->grid;
    const kz_colour *ramp = painter->ramps[KZ_RAMP_HABITAT];
    for (int x = 0; x < view->width; x++)
        cells_at(grid->cols, view->col, view->zoom_x, x, painter->columns + 2 * (size_t)x);
    kz_colour *pixel = painter->backdrop;
    for (int y = 0; y < view->height; y++) {
        int rows[2];
        cells_at(grid->rows, view->row, view->zoom_y, y, rows);
        for (int x = 0; x < view->width; x++)
            *pixel++ = ramp[habitat_shade(painter->scene, rows, painter->columns + 2 * (size_t)x)];
    }
    painter->backdrop_view = *view;
}

static bool stands_alone(const uint8_t *shades, int rows, int cols, int row, int col) {
    int company = -1;
    for (int y = row - (row > 0); y <= row + 1 && y < rows; y++)
        for (int x = col - (col > 0); x <= col + 1 && x < cols; x++)
            company += shades[(size_t)y * (size_t)cols + (size_t)x] >= KZ_SHADE_FIRST;
    return company < 2;
}

/* One pixel is lost to the eye, so an outlier grows to three across. */
static void enlarge_outliers(const uint8_t *shades, int rows, int cols, uint8_t *enlarged) {
    memcpy(enlarged, shades, (size_t)rows * (size_t)cols);
    for (int row = 0; row < rows; row++) {
        const uint8_t *line = shades + (size_t)row * (size_t)cols;
        for (int col = 0; col < cols; col++) {
            if (line[col] < KZ_SHADE_FIRST)
                continue;
            bool flanked = col > 0 && col + 1 < cols && line[col - 1] >= KZ_SHADE_FIRST &&
                           line[col + 1] >= KZ_SHADE_FIRST;
            if (flanked || !stands_alone(shades, rows, cols, row, col))
                continue;
            for (int y = row - (row > 0); y <= row + 1 && y < rows; y++)
                for (int x = col - (col > 0); x <= col + 1 && x < cols; x++)
                    if (shades[(size_t)y * (size_t)cols + (size_t)x] < KZ_SHADE_FIRST)
                        enlarged[(size_t)y * (size_t)cols + (size_t)x] = line[col];
        }
    }
}

static const uint8_t *shade_samples(kz_painter *painter, const kz_samples *samples,
                                    const kz_scale *scale, kz_error *error) {
    size_t count = kz_samples_count(samples);
    if (count >= painter->shades_room) {
        free(painter->shades);
        painter->shades = kz_allocate(count + 1, 2, error);
        painter->shades_room = painter->shades ? count + 1 : 0;
    }
    if (!painter->shades)
        return NULL;
    kz_scale_shades(scale, samples->values, count, painter->shades);
    if (samples->across.samples == samples->across.cells &&
        samples->down.samples == samples->down.cells)
        return painter->shades;
    enlarge_outliers(painter->shades, samples->down.samples, samples->across.samples,
                     painter->shades + count);
    return painter->shades + count;
}

bool kz_painter_paint(kz_painter *painter, kz_canvas *canvas, const kz_viewport *view,
                      const kz_samples *samples, const kz_scale *scale, kz_error *error) {
    const uint8_t *shades = shade_samples(painter, samples, scale, error);
    if (!shades)
        return false;
    if (!kz_viewport_equal(view, &painter->backdrop_view))
        paint_backdrop(painter, view);
    int *columns = painter->columns;
    int left = view->width, right = 0;
    for (int x = 0; x < view->width; x++) {
        columns[x] = sample_at(samples->across, view->col, view->zoom_x, x);
        if (columns[x] != NO_SAMPLE) {
            left = x < left ? x : left;
            right = x + 1;
        }
    }

    const kz_colour *ramp = painter->ramps[scale->ramp];
    const float *opacities = painter->opacities[scale->ramp];
    cairo_surface_flush(cairo_get_target(canvas->pen));
    for (int y = 0; y < view->height; y++) {
        kz_colour *pixels = canvas->pixels + (size_t)(painter->area.y + y) * (size_t)canvas->width +
                            painter->area.x;
        memcpy(pixels, painter->backdrop + (size_t)y * (size_t)view->width,
               (size_t)view->width * sizeof *pixels);
        int row = sample_at(samples->down, view->row, view->zoom_y, y);
        if (row == NO_SAMPLE)
            continue;
        const uint8_t *line = shades + (size_t)row * (size_t)samples->across.samples;
        for (int x = left; x < right; x++) {
            uint8_t shade = line[columns[x]];
            if (shade != KZ_SHADE_CLEAR)
                pixels[x] = opacities[shade] < 1
                                ? kz_blend(pixels[x], ramp[shade], opacities[shade])
                                : ramp[shade];
        }
    }
    cairo_surface_mark_dirty(cairo_get_target(canvas->pen));
    return true;
}
