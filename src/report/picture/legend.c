#include "report/picture/legend.h"

#include "result/ensemble.h"

#include <stdio.h>

enum { BAR_HEIGHT = 12, MOST_BLOCKS = 7 };

static const kz_text_style small = {.size = 11, .colour = KZ_COLOUR_FAINT};

static void draw_ramp(kz_canvas *canvas, kz_picture_box bar, kz_ramp ramp) {
    enum { STOPS = 17 };
    kz_colour colours[STOPS];
    for (int i = 0; i < STOPS; i++)
        colours[i] = kz_ramp_colour_over(ramp, i / (STOPS - 1.0), 0.25);
    cairo_pattern_t *gradient = cairo_pattern_create_linear(bar.x, 0, bar.x + bar.width, 0);
    for (int i = 0; i < STOPS; i++)
        cairo_pattern_add_color_stop_rgb(gradient, i / (STOPS - 1.0), (colours[i] >> 16) / 255.0,
                                         (colours[i] >> 8 & 255) / 255.0,
                                         (colours[i] & 255) / 255.0);
    cairo_set_source(canvas->cairo, gradient);
    cairo_rectangle(canvas->cairo, bar.x, bar.y, bar.width, bar.height);
    cairo_fill(canvas->cairo);
    cairo_pattern_destroy(gradient);
}

static void label_bar(kz_canvas *canvas, kz_picture_box bar, double along, const char *text) {
    kz_text_style style = small;
    style.alignment = KZ_CENTRE;
    if (along <= 0 || along >= 1)
        style.alignment = along <= 0 ? KZ_LEFT : KZ_RIGHT;
    kz_canvas_text(canvas, bar.x + along * bar.width, bar.y + bar.height + 16, style, "%s", text);
}

static char *value_label(const kz_scene *scene, const kz_scale *scale, double value,
                         char text[KZ_LABEL_SIZE]) {
    if (scale->steps && scene->header->days)
        return kz_label_step(scene, (int)fmin(value, scene->header->steps), text);
    if (scale->ramp == KZ_RAMP_YEARS || scale->ramp == KZ_RAMP_FORECAST) {
        bool year = scale->ramp == KZ_RAMP_YEARS;
        snprintf(text, KZ_LABEL_SIZE, "%.4g%s", year ? value : 100 * value, year ? "" : "%");
        return text;
    }
    value = kz_scale_meaning(scene, scale, value);
    return fabs(value) < 1e4 ? kz_label_number(value, text) : kz_label_brief(value, text);
}

static void draw_blocks(kz_canvas *canvas, kz_picture_box bar, const kz_scene *scene,
                        const kz_scale *scale) {
    int count = (int)(scale->high - scale->low) + 1;
    char text[KZ_LABEL_SIZE];
    for (int i = 0; i < count; i++) {
        float value = scale->low + (float)i;
        kz_picture_box block = bar;
        block.x += bar.width * i / count;
        block.width = bar.width / count - 2;
        kz_canvas_fill(canvas, block, kz_ramp_colour(scale->ramp, kz_scale_along(scale, value)), 1);
        label_bar(canvas, block, 0.5, value_label(scene, scale, value, text));
    }
}

static void draw_tick(kz_canvas *canvas, kz_picture_box bar, const kz_scene *scene,
                      const kz_scale *scale, double value) {
    char text[KZ_LABEL_SIZE];
    double along = kz_scale_along(scale, (float)value);
    kz_picture_box tick = {bar.x + (int)lround(along * (bar.width - 1)), bar.y + bar.height, 1, 4};
    kz_canvas_fill(canvas, tick, KZ_COLOUR_FAINT, 1);
    label_bar(canvas, bar, along, value_label(scene, scale, value, text));
}

static void draw_ticks(kz_canvas *canvas, kz_picture_box bar, const kz_scene *scene,
                       const kz_scale *scale) {
    draw_tick(canvas, bar, scene, scale, scale->low);
    if (scale->high <= scale->low)
        return;
    draw_tick(canvas, bar, scene, scale, scale->high);
    if (scale->ramp == KZ_RAMP_FORECAST) {
        static const double chances[] = {0.01, 0.1, 0.25, 0.5};
        for (size_t i = 0; i < sizeof chances / sizeof *chances; i++)
            draw_tick(canvas, bar, scene, scale, chances[i]);
        return;
    }
    if (scale->steps && scene->header->days) {
        draw_tick(canvas, bar, scene, scale, floor(scale->high / 2.0));
        return;
    }
    double unit = scale->logarithmic ? ceil(log10((double)scale->high) / 5)
                                     : kz_round_figure(((double)scale->high - scale->low) / 2.5);
    if (scale->whole)
        unit = fmax(unit, 1);
    double first = scale->logarithmic ? 0 : ceil(scale->low / unit);
    for (int i = 0; i < 8; i++) {
        double value = scale->logarithmic ? pow(10, i * unit) : (first + i) * unit;
        if (value >= scale->high)
            break;
        double along = kz_scale_along(scale, (float)value);
        if (along > 0.15 && along < 0.85)
            draw_tick(canvas, bar, scene, scale, value);
    }
}

/* A file describes the numbers it stores, but the legend shows dates and levels in their place. */
static const char *describe(const kz_scene *scene, const kz_result_map *map,
                            const kz_scale *scale) {
    if (strcmp(map->name, "arrival") == 0)
        return scene->header->days ? "date first occupied" : "step first occupied";
    if (scale->ramp == KZ_RAMP_YEARS)
        return "year of the first record";
    static const char *const of_replicates[][2] = {
        {"arrival_mean", "where half or more of replicates arrive"},
        {"arrival_q05", "when 5% of replicates have arrived"},
        {"arrival_median", "when half of the replicates have arrived"},
        {"arrival_q95", "when 95% of replicates have arrived"}};
    for (size_t i = 0; i < sizeof of_replicates / sizeof *of_replicates; i++)
        if (strcmp(map->name, of_replicates[i][0]) == 0)
            return of_replicates[i][1];
    return scale->levels && scene->levels.count ? "abundance, to the nearest level"
                                                : map->description;
}

int kz_draw_legend(kz_canvas *canvas, kz_picture_box place, const kz_scene *scene,
                   const kz_result_map *map, const kz_scale *scale) {
    char title[KZ_RESULT_NAME_SIZE], text[KZ_LABEL_SIZE];
    kz_text_style heading = {15, KZ_COLOUR_TEXT, .bold = true, .max_width = place.width};
    kz_text_style caption = {12, KZ_COLOUR_FAINT, .max_width = place.width};
    kz_canvas_text(canvas, place.x, place.y + 14, heading, "%s%s", kz_label_map(map, title),
                   kz_is_first_replicate_map(scene->header, map) ? " in one replicate" : "");
    kz_canvas_text(canvas, place.x, place.y + 32, caption, "%s", describe(scene, map, scale));
    kz_picture_box bar = {place.x, place.y + 42, place.width, BAR_HEIGHT};
    if (scale->whole && !scale->steps && scale->high - scale->low < MOST_BLOCKS) {
        draw_blocks(canvas, bar, scene, scale);
    } else {
        draw_ramp(canvas, bar, scale->ramp);
        draw_ticks(canvas, bar, scene, scale);
    }
    int y = bar.y + BAR_HEIGHT + 28;

    const kz_shown_habitat *habitat = &scene->habitat;
    if (habitat->values && habitat->high > habitat->low && scale->ramp != KZ_RAMP_LAYER) {
        kz_canvas_text(canvas, place.x, y + 11, caption, "Habitat: %s", habitat->name);
        bar.y = y + 19;
        draw_ramp(canvas, bar, KZ_RAMP_HABITAT);
        label_bar(canvas, bar, 0, kz_label_number(habitat->low, text));
        label_bar(canvas, bar, kz_habitat_along(0.25f),
                  kz_label_number(0.75 * habitat->low + 0.25 * habitat->high, text));
        label_bar(canvas, bar, 1, kz_label_number(habitat->high, text));
        y = bar.y + BAR_HEIGHT + 26;
    }
    return y;
}

void kz_draw_scale_bar(kz_canvas *canvas, kz_picture_box area, const kz_viewport *view,
                       const kz_grid *grid) {
    double metres_a_pixel = kz_grid_cell_width(grid) / view->zoom_x;
    if (!(metres_a_pixel > 0 && isfinite(metres_a_pixel)))
        return;
    double metres = kz_round_figure(160 * metres_a_pixel);
    int length = (int)lround(metres / metres_a_pixel);
    int x = area.x + 22, y = area.y + area.height - 22;
    kz_canvas_fill(canvas, (kz_picture_box){x - 10, y - 24, length + 20, 36}, KZ_COLOUR_OUTSIDE,
                   0.75);
    kz_canvas_fill(canvas, (kz_picture_box){x, y, length, 2}, KZ_COLOUR_TEXT, 1);
    kz_canvas_fill(canvas, (kz_picture_box){x, y - 5, 2, 5}, KZ_COLOUR_TEXT, 1);
    kz_canvas_fill(canvas, (kz_picture_box){x + length - 2, y - 5, 2, 5}, KZ_COLOUR_TEXT, 1);
    char text[KZ_LABEL_SIZE];
    kz_text_style style = {12, KZ_COLOUR_TEXT, .alignment = KZ_CENTRE};
    bool far = metres >= 1000;
    kz_canvas_text(canvas, x + length / 2.0, y - 7, style, "%s %s",
                   kz_label_number(far ? metres / 1000 : metres, text), far ? "km" : "m");
}
