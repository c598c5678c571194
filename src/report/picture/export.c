#include "report/picture/export.h"

#include "base/text.h"
#include "report/picture/gif.h"
#include "report/picture/legend.h"
#include "report/picture/map_cache.h"
#include "report/picture/map_renderer.h"
#include "report/picture/overlay_painter.h"
#include "report/picture/stored_overlay.h"
#include "result/ensemble.h"

#include <stdio.h>

enum { MARGIN = 20, PANEL_WIDTH = 300, LEAST_SIDE = 360, PNG_SIDE = 1100, GIF_SIDE = 720 };

/* A map on the left, and a panel with its title and legend. */
typedef struct {
    kz_map_cache *cache;
    const kz_result_map *map;
    kz_range range;
    kz_picture_box area;
    kz_viewport view;
    kz_canvas *canvas;
    kz_map_renderer *renderer;
    kz_overlay_painter painter;
    kz_samples samples;
} figure;

static kz_picture_box map_area(const kz_grid *grid, int longest_side) {
    kz_viewport view = kz_viewport_fit(grid, longest_side, longest_side);
    /* Cells of a whole number of pixels all look the same size. */
    double snap = view.zoom_x >= 1 ? floor(view.zoom_x) / view.zoom_x : 1;
    if (snap < 0.75)
        snap = 1;
    return (kz_picture_box){.width = (int)fmax(round(grid->cols * view.zoom_x * snap), LEAST_SIDE),
                            .height =
                                (int)fmax(round(grid->rows * view.zoom_y * snap), LEAST_SIDE)};
}

static bool figure_open(figure *self, kz_result *result, const char *variable,
                        const kz_overlay_options *options, int longest_side, kz_error *error) {
    self->map = kz_result_find_map(result, variable, error);
    self->cache = self->map ? kz_map_cache_open(result, error) : NULL;
    if (!self->cache || !kz_map_cache_add_overlay(self->cache, options, error))
        return false;
    self->range = KZ_EMPTY_RANGE;
    self->area = map_area(&result->header.grid, longest_side);
    self->view = kz_viewport_fit(&result->header.grid, self->area.width, self->area.height);
    self->canvas = kz_canvas_create(self->area.width + PANEL_WIDTH, self->area.height, error);
    self->renderer = kz_map_renderer_create(&self->cache->scene, self->area, error);
    return self->canvas && self->renderer;
}

static void figure_close(figure *self) {
    kz_samples_free(&self->samples);
    kz_overlay_painter_free(&self->painter);
    kz_map_renderer_free(self->renderer);
    kz_canvas_free(self->canvas);
    kz_map_cache_close(self->cache);
}

static void draw_panel(figure *self, const kz_scale *scale, kz_overlay_shown shown) {
    const kz_scene *scene = &self->cache->scene;
    kz_picture_box panel = {self->area.width, 0, PANEL_WIDTH, self->area.height};
    kz_picture_box column = {panel.x + MARGIN, 96, PANEL_WIDTH - 2 * MARGIN, 0};
    kz_text_style title = {22, KZ_COLOUR_TEXT, .bold = true, .max_width = column.width};
    kz_text_style subtitle = {16, KZ_COLOUR_FAINT, .max_width = column.width};
    char when[KZ_LABEL_SIZE];
    kz_canvas_fill(self->canvas, panel, KZ_COLOUR_PANEL, 1);
    kz_canvas_text(self->canvas, column.x, 40, title, "%s", scene->header->name);
    double x = column.x + kz_canvas_text(self->canvas, column.x, 66, subtitle, "%s",
                                         kz_label_step(scene, shown.step, when));
    if (kz_is_first_replicate_map(scene->header, self->map))
        kz_canvas_text(self->canvas, x, 66, subtitle, "  ·  replicate 0");
    else if (scene->header->replicates > 1 && !scene->is_forecast &&
             !kz_is_layer_map(self->map->name))
        kz_canvas_text(self->canvas, x, 66, subtitle, "  ·  %s replicates",
                       kz_label_number(scene->header->replicates, when));
    kz_canvas_fill(self->canvas, (kz_picture_box){column.x, 82, column.width, 1}, KZ_COLOUR_RULE,
                   1);
    column.y = kz_draw_legend(self->canvas, column, scene, self->map, scale);
    kz_draw_overlay_keys(self->canvas, column, scene->overlay, shown);
}

/* A map without a time axis belongs to its observation's step or, like a layer, to the start.
 * Arrival is the exception: it is revealed up to the snapshot. */
static int step_shown(const kz_result *result, const kz_result_map *map, int snapshot) {
    if (map->timed || kz_ramp_for(map->name) == KZ_RAMP_ARRIVAL)
        return result->snapshot_steps[snapshot];
    const kz_array *steps = kz_arrays_find(&result->arrays, "observation_step");
    for (size_t i = 0; steps && steps->numbers && i < steps->rows * steps->cols; i++) {
        char names[KZ_RESULT_NAME_SIZE];
        snprintf(names, sizeof names, "observed_%zu|predicted_%zu", i, i);
        if (kz_is_among(map->name, names))
            return (int)fmin(fmax(steps->numbers[i], 0), result->header.steps);
    }
    return 0;
}

static bool figure_draw(figure *self, int snapshot, kz_error *error) {
    kz_map_cache *cache = self->cache;
    const kz_grid *grid = &cache->scene.header->grid;
    int step = step_shown(cache->result, self->map, snapshot);
    if (!kz_map_cache_load(cache, self->map, snapshot, error) ||
        !kz_map_cache_sample(cache, kz_viewport_down(&self->view, grid),
                             kz_viewport_across(&self->view, grid), &self->samples, error))
        return false;
    kz_range_join(&self->range, cache->range);
    kz_scale scale = kz_scale_for(&cache->scene, self->map, self->range, step);
    kz_overlay_shown shown = {.recorded = scale.ramp == KZ_RAMP_FORECAST, .step = step};
    if (!kz_map_renderer_draw(self->renderer, self->canvas, &self->view, &self->samples, &scale,
                              error) ||
        !kz_paint_overlay(&self->painter, self->canvas, self->area, cache->overlay, &self->view,
                          shown, error))
        return false;
    kz_draw_scale_bar(self->canvas, self->area, &self->view, grid);
    draw_panel(self, &scale, shown);
    return true;
}

bool kz_picture_png(kz_result *result, const char *variable, int snapshot,
                    const kz_overlay_options *options, const char *path, kz_error *error) {
    figure self = {0};
    int last = result->snapshot_count - 1;
    /* Pictures of a growing invasion at different steps share the scale of its last. */
    bool ok = figure_open(&self, result, variable, options, PNG_SIDE, error) &&
              kz_map_cache_range(self.cache, self.map, last, &self.range, error) &&
              figure_draw(&self, self.map->timed ? snapshot : last, error) &&
              kz_canvas_save_png(self.canvas, path, error);
    figure_close(&self);
    return ok;
}

static bool animate(figure *self, const char *path, kz_error *error) {
    const double last_frame_seconds = 2;
    int count = self->cache->result->snapshot_count;
    double seconds = fmin(fmax(6.0 / count, 0.04), 0.5);
    kz_gif *gif =
        kz_gif_create(path, self->canvas, kz_scene_ramp(&self->cache->scene, self->map), error);
    bool ok = gif != NULL;
    for (int snapshot = 0; ok && snapshot < count; snapshot++)
        ok = figure_draw(self, snapshot, error) &&
             kz_gif_frame(gif, snapshot + 1 < count ? seconds : last_frame_seconds, error);
    ok = ok && kz_gif_finish(gif, error);
    kz_gif_free(gif);
    return ok;
}

bool kz_picture_gif(kz_result *result, const char *variable, const kz_overlay_options *options,
                    const char *path, kz_error *error) {
    figure self = {0};
    bool ok = figure_open(&self, result, variable, options, GIF_SIDE, error);
    if (ok && !self.map->timed && kz_ramp_for(variable) != KZ_RAMP_ARRIVAL)
        ok = kz_refuse(error, "%s: %s does not change with time; export it to .png", result->path,
                       variable);
    ok = ok && kz_map_cache_range(self.cache, self.map, 0, &self.range, error) &&
         animate(&self, path, error);
    figure_close(&self);
    return ok;
}
