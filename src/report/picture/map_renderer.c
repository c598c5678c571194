#include "report/picture/map_renderer.h"

#include <stdlib.h>

enum { NO_SAMPLE = -1, PLAIN_HABITAT_SHADE = 64 };

struct kz_map_renderer {
    const kz_scene *scene;
    kz_picture_box area;
    kz_colour ramps[KZ_RAMP_COUNT][KZ_SHADES];
    float opacities[KZ_RAMP_COUNT][KZ_SHADES];
    kz_colour *backdrop; /* the habitat, kept until the view moves */
    kz_viewport backdrop_view;
    int *columns; /* two for each pixel of a row */
    uint8_t *shades;
    size_t shades_capacity;
};

kz_map_renderer *kz_map_renderer_create(const kz_scene *scene, kz_picture_box area,
                                        kz_error *error) {
    kz_map_renderer *renderer = kz_allocate(1, sizeof *renderer, error);
    if (!renderer)
        return NULL;
    renderer->scene = scene;
    renderer->area = area;
    for (int ramp = 0; ramp < KZ_RAMP_COUNT; ramp++) {
        renderer->ramps[ramp][KZ_SHADE_OUTSIDE] = KZ_COLOUR_OUTSIDE;
        kz_ramp_table(ramp, KZ_SHADES - KZ_SHADE_FIRST, renderer->ramps[ramp] + KZ_SHADE_FIRST);
        renderer->opacities[ramp][KZ_SHADE_OUTSIDE] = 1;
        for (int shade = KZ_SHADE_FIRST; shade < KZ_SHADES; shade++)
            renderer->opacities[ramp][shade] = (float)kz_ramp_opacity(
                ramp, (shade - KZ_SHADE_FIRST) / (KZ_SHADES - KZ_SHADE_FIRST - 1.0));
    }
    size_t width = (size_t)area.width;
    renderer->backdrop = kz_allocate(width * (size_t)area.height, sizeof(kz_colour), error);
    renderer->columns = kz_allocate(2 * width, sizeof(int), error);
    if (renderer->backdrop && renderer->columns)
        return renderer;
    kz_map_renderer_free(renderer);
    return NULL;
}

void kz_map_renderer_free(kz_map_renderer *renderer) {
    if (!renderer)
        return;
    free(renderer->backdrop);
    free(renderer->columns);
    free(renderer->shades);
    free(renderer);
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
static void draw_backdrop(kz_map_renderer *renderer, const kz_viewport *view) {
    const kz_grid *grid = &renderer->scene->header->grid;
    const kz_colour *ramp = renderer->ramps[KZ_RAMP_HABITAT];
    for (int x = 0; x < view->width; x++)
        cells_at(grid->cols, view->col, view->zoom_x, x, renderer->columns + 2 * (size_t)x);
    kz_colour *pixel = renderer->backdrop;
    for (int y = 0; y < view->height; y++) {
        int rows[2];
        cells_at(grid->rows, view->row, view->zoom_y, y, rows);
        for (int x = 0; x < view->width; x++)
            *pixel++ =
                ramp[habitat_shade(renderer->scene, rows, renderer->columns + 2 * (size_t)x)];
    }
    renderer->backdrop_view = *view;
}

static bool is_isolated(const uint8_t *shades, int rows, int cols, int row, int col) {
    int neighbours = -1;
    for (int y = row - (row > 0); y <= row + 1 && y < rows; y++)
        for (int x = col - (col > 0); x <= col + 1 && x < cols; x++)
            neighbours += shades[(size_t)y * (size_t)cols + (size_t)x] >= KZ_SHADE_FIRST;
    return neighbours < 2;
}

/* One pixel is easy to miss, so an isolated sample is drawn three wide. */
static void enlarge_isolated(const uint8_t *shades, int rows, int cols, uint8_t *enlarged) {
    memcpy(enlarged, shades, (size_t)rows * (size_t)cols);
    for (int row = 0; row < rows; row++) {
        const uint8_t *line = shades + (size_t)row * (size_t)cols;
        for (int col = 0; col < cols; col++) {
            if (line[col] < KZ_SHADE_FIRST)
                continue;
            bool flanked = col > 0 && col + 1 < cols && line[col - 1] >= KZ_SHADE_FIRST &&
                           line[col + 1] >= KZ_SHADE_FIRST;
            if (flanked || !is_isolated(shades, rows, cols, row, col))
                continue;
            for (int y = row - (row > 0); y <= row + 1 && y < rows; y++)
                for (int x = col - (col > 0); x <= col + 1 && x < cols; x++)
                    if (shades[(size_t)y * (size_t)cols + (size_t)x] < KZ_SHADE_FIRST)
                        enlarged[(size_t)y * (size_t)cols + (size_t)x] = line[col];
        }
    }
}

static const uint8_t *shade_samples(kz_map_renderer *renderer, const kz_samples *samples,
                                    const kz_scale *scale, kz_error *error) {
    size_t count = kz_samples_count(samples);
    if (count >= renderer->shades_capacity) {
        free(renderer->shades);
        renderer->shades = kz_allocate(count + 1, 2, error);
        renderer->shades_capacity = renderer->shades ? count + 1 : 0;
    }
    if (!renderer->shades)
        return NULL;
    kz_scale_shades(scale, samples->values, count, renderer->shades);
    if (samples->across.samples == samples->across.cells &&
        samples->down.samples == samples->down.cells)
        return renderer->shades;
    enlarge_isolated(renderer->shades, samples->down.samples, samples->across.samples,
                     renderer->shades + count);
    return renderer->shades + count;
}

bool kz_map_renderer_draw(kz_map_renderer *renderer, kz_canvas *canvas, const kz_viewport *view,
                          const kz_samples *samples, const kz_scale *scale, kz_error *error) {
    const uint8_t *shades = shade_samples(renderer, samples, scale, error);
    if (!shades)
        return false;
    if (!kz_viewport_equal(view, &renderer->backdrop_view))
        draw_backdrop(renderer, view);
    int *columns = renderer->columns;
    int left = view->width, right = 0;
    for (int x = 0; x < view->width; x++) {
        columns[x] = sample_at(samples->across, view->col, view->zoom_x, x);
        if (columns[x] != NO_SAMPLE) {
            left = x < left ? x : left;
            right = x + 1;
        }
    }

    const kz_colour *ramp = renderer->ramps[scale->ramp];
    const float *opacities = renderer->opacities[scale->ramp];
    cairo_surface_flush(cairo_get_target(canvas->cairo));
    for (int y = 0; y < view->height; y++) {
        kz_colour *pixels = canvas->pixels +
                            (size_t)(renderer->area.y + y) * (size_t)canvas->width +
                            renderer->area.x;
        memcpy(pixels, renderer->backdrop + (size_t)y * (size_t)view->width,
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
    cairo_surface_mark_dirty(cairo_get_target(canvas->cairo));
    return true;
}
