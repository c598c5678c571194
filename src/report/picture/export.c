#include "report/picture/export.h"

#include "base/text.h"
#include "report/picture/album.h"
#include "report/picture/gif.h"
#include "report/picture/legend.h"
#include "report/picture/painter.h"
#include "result/ensemble.h"

#include <stdio.h>

enum { MARGIN = 20, PANEL_WIDTH = 300, LEAST_SIDE = 360, PNG_SIDE = 1100, GIF_SIDE = 720 };

/* A map on the left, and a panel with its title and legend. */
typedef struct {
    kz_album *album;
    const kz_result_map *map;
    kz_range range;
    kz_picture_box area;
    kz_viewport view;
    kz_canvas *canvas;
    kz_painter *painter;
    kz_samples samples;
} sheet;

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

static bool sheet_open(sheet *page, kz_result *result, const char *variable, int longest_side,
                       kz_error *error) {
    page->map = kz_result_find_map(result, variable, error);
    page->album = page->map ? kz_album_open(result, error) : NULL;
    if (!page->album)
        return false;
    page->range = KZ_EMPTY_RANGE;
    page->area = map_area(&result->header.grid, longest_side);
    page->view = kz_viewport_fit(&result->header.grid, page->area.width, page->area.height);
    page->canvas = kz_canvas_create(page->area.width + PANEL_WIDTH, page->area.height, error);
    page->painter = kz_painter_create(&page->album->scene, page->area, error);
    return page->canvas && page->painter;
}

static void sheet_close(sheet *page) {
    kz_samples_free(&page->samples);
    kz_painter_free(page->painter);
    kz_canvas_free(page->canvas);
    kz_album_close(page->album);
}

static void draw_panel(sheet *page, const kz_scale *scale, int step) {
    const kz_scene *scene = &page->album->scene;
    kz_picture_box panel = {page->area.width, 0, PANEL_WIDTH, page->area.height};
    kz_picture_box column = {panel.x + MARGIN, 96, PANEL_WIDTH - 2 * MARGIN, 0};
    kz_type_style title = {22, KZ_COLOUR_TEXT, .bold = true, .room = column.width};
    kz_type_style subtitle = {16, KZ_COLOUR_FAINT, .room = column.width};
    char when[KZ_LABEL_SIZE];
    kz_canvas_fill(page->canvas, panel, KZ_COLOUR_PANEL, 1);
    kz_canvas_text(page->canvas, column.x, 40, title, "%s", scene->header->name);
    double x = column.x + kz_canvas_text(page->canvas, column.x, 66, subtitle, "%s",
                                         kz_label_step(scene, step, when));
    if (kz_is_first_replicate_map(scene->header, page->map))
        kz_canvas_text(page->canvas, x, 66, subtitle, "  ·  replicate 0");
    else if (scene->header->replicates > 1 && !kz_is_layer_map(page->map->name))
        kz_canvas_text(page->canvas, x, 66, subtitle, "  ·  %s replicates",
                       kz_label_number(scene->header->replicates, when));
    kz_canvas_fill(page->canvas, (kz_picture_box){column.x, 82, column.width, 1}, KZ_COLOUR_RULE,
                   1);
    kz_draw_legend(page->canvas, column, scene, page->map, scale);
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

static bool sheet_draw(sheet *page, int snapshot, kz_error *error) {
    kz_album *album = page->album;
    const kz_grid *grid = &album->scene.header->grid;
    int step = step_shown(album->result, page->map, snapshot);
    if (!kz_album_load(album, page->map, snapshot, error) ||
        !kz_album_sample(album, kz_viewport_down(&page->view, grid),
                         kz_viewport_across(&page->view, grid), &page->samples, error))
        return false;
    kz_range_join(&page->range, album->range);
    kz_scale scale = kz_scale_for(&album->scene, page->map, page->range, step);
    if (!kz_painter_paint(page->painter, page->canvas, &page->view, &page->samples, &scale, error))
        return false;
    kz_draw_introductions(page->canvas, page->area, &page->view, album->scene.header, step);
    kz_draw_scale_bar(page->canvas, page->area, &page->view, grid);
    draw_panel(page, &scale, step);
    return true;
}

bool kz_picture_png(kz_result *result, const char *variable, int snapshot, const char *path,
                    kz_error *error) {
    sheet page = {0};
    int last = result->snapshot_count - 1;
    /* Pictures of a growing invasion at different steps share the scale of its last. */
    bool ok = sheet_open(&page, result, variable, PNG_SIDE, error) &&
              kz_album_range(page.album, page.map, last, &page.range, error) &&
              sheet_draw(&page, page.map->timed ? snapshot : last, error) &&
              kz_canvas_save_png(page.canvas, path, error);
    sheet_close(&page);
    return ok;
}

static bool animate(sheet *page, const char *path, kz_error *error) {
    const double last_frame_seconds = 2;
    int count = page->album->result->snapshot_count;
    double seconds = fmin(fmax(6.0 / count, 0.04), 0.5);
    kz_gif *gif = kz_gif_create(path, page->canvas, kz_ramp_for(page->map->name), error);
    bool ok = gif != NULL;
    for (int snapshot = 0; ok && snapshot < count; snapshot++)
        ok = sheet_draw(page, snapshot, error) &&
             kz_gif_frame(gif, snapshot + 1 < count ? seconds : last_frame_seconds, error);
    ok = ok && kz_gif_finish(gif, error);
    kz_gif_free(gif);
    return ok;
}

bool kz_picture_gif(kz_result *result, const char *variable, const char *path, kz_error *error) {
    sheet page = {0};
    bool ok = sheet_open(&page, result, variable, GIF_SIDE, error);
    if (ok && !page.map->timed && kz_ramp_for(variable) != KZ_RAMP_ARRIVAL)
        ok = kz_refuse(error, "%s: %s does not change with time; export it to .png", result->path,
                       variable);
    ok = ok && kz_album_range(page.album, page.map, 0, &page.range, error) &&
         animate(&page, path, error);
    sheet_close(&page);
    return ok;
}
