#include "viz/screen.h"

#include "report/picture/legend.h"

#include <stdlib.h>

static void draw_tabs(kz_canvas *canvas, const kz_controls *controls) {
    const kz_scene *scene = controls->scene;
    kz_canvas_fill(canvas, controls->layout.tabs, KZ_COLOUR_PANEL, 1);
    for (int map = 0; map < scene->map_count; map++) {
        kz_picture_box tab = kz_controls_tab(controls, map);
        if (tab.width == 0)
            continue;
        bool chosen = map == controls->map;
        char title[KZ_RESULT_NAME_SIZE];
        kz_text_style style = {13, chosen ? KZ_COLOUR_TEXT : KZ_COLOUR_FAINT,
                               .alignment = KZ_CENTRE, .max_width = tab.width - 6};
        kz_canvas_text(canvas, tab.x + tab.width / 2.0, tab.y + 25, style, "%s",
                       kz_label_map(&scene->maps[map], title));
        if (chosen)
            kz_canvas_fill(canvas, (kz_picture_box){tab.x, tab.y + tab.height - 3, tab.width, 3},
                           KZ_COLOUR_ACCENT, 1);
    }
    kz_picture_box row = controls->layout.tabs;
    kz_text_style more = {.size = 18, .colour = KZ_COLOUR_ACCENT};
    if (kz_controls_tab(controls, 0).width == 0)
        kz_canvas_text(canvas, row.x + 2, row.y + 26, more, "‹");
    if (kz_controls_tab(controls, scene->map_count - 1).width == 0)
        kz_canvas_text(canvas, row.x + row.width - 10, row.y + 26, more, "›");
}

static void draw_play_button(kz_canvas *canvas, kz_picture_box button, bool paused,
                             kz_colour colour) {
    if (!paused) {
        kz_canvas_fill(canvas, (kz_picture_box){button.x + 10, button.y + 9, 6, 18}, colour, 1);
        kz_canvas_fill(canvas, (kz_picture_box){button.x + 20, button.y + 9, 6, 18}, colour, 1);
        return;
    }
    kz_canvas_set_colour(canvas, colour, 1);
    cairo_move_to(canvas->cairo, button.x + 11, button.y + 8);
    cairo_rel_line_to(canvas->cairo, 17, 10);
    cairo_rel_line_to(canvas->cairo, -17, 10);
    cairo_fill(canvas->cairo);
}

static void draw_timeline(kz_canvas *canvas, const kz_controls *controls, const kz_frame *frame) {
    kz_picture_box line = controls->layout.timeline;
    const int *snapshots = controls->snapshot_steps;
    double pixels_a_step = line.width / fmax(controls->scene->header->steps, 1);
    int step = snapshots ? snapshots[(int)controls->position] : frame->progress.step;
    int done = (int)lround(step * pixels_a_step);
    int y = line.y + line.height / 2;
    kz_canvas_fill(canvas, (kz_picture_box){line.x, y - 2, line.width, 4}, KZ_COLOUR_RULE, 1);
    kz_canvas_fill(canvas, (kz_picture_box){line.x, y - 2, done, 4}, KZ_COLOUR_ACCENT, 1);
    if (!snapshots)
        return;
    for (int i = 0; controls->snapshot_count <= line.width / 6 && i < controls->snapshot_count; i++)
        kz_canvas_fill(canvas,
                       (kz_picture_box){line.x + (int)(snapshots[i] * pixels_a_step), y + 5, 1, 3},
                       KZ_COLOUR_FAINT, 0.5);
    kz_canvas_set_colour(canvas, KZ_COLOUR_TEXT, 1);
    cairo_arc(canvas->cairo, line.x + done, y, 7, 0, 2 * M_PI);
    cairo_fill(canvas->cairo);
}

static void draw_footer(kz_canvas *canvas, const kz_controls *controls, const kz_frame *frame) {
    const kz_layout *layout = &controls->layout;
    kz_canvas_fill(canvas, layout->footer, KZ_COLOUR_PANEL, 1);
    draw_play_button(canvas, layout->play_button, controls->paused || frame->progress.finished,
                     frame->progress.finished ? KZ_COLOUR_RULE : KZ_COLOUR_TEXT);
    draw_timeline(canvas, controls, frame);

    kz_text_style style = {.size = 12, .colour = KZ_COLOUR_TEXT};
    double x = layout->timeline.x;
    double y = layout->footer.y + 49;
    char number[KZ_LABEL_SIZE];
    if (frame->progress.finished || controls->paused)
        x += kz_canvas_text(canvas, x, y, style, "%s",
                            frame->progress.finished ? "Finished" : "Paused");
    else
        x += kz_canvas_text(canvas, x, y, style, "%s steps a second",
                            kz_label_number(controls->steps_per_second, number));
    style.colour = KZ_COLOUR_FAINT;
    if (isinf(controls->speed))
        kz_canvas_text(canvas, x, y, style, "  ·  full speed");
    else
        kz_canvas_text(canvas, x, y, style, "  ·  speed: %s %s/s",
                       kz_label_number(controls->speed, number),
                       controls->snapshot_steps ? "snapshots" : "steps");
    style.alignment = KZ_RIGHT;
    kz_canvas_text(canvas, layout->timeline.x + layout->timeline.width, y, style, "H for help");
}

static bool prepare(kz_screen *screen, const kz_controls *controls, kz_error *error) {
    const kz_scene *scene = controls->scene;
    if (!screen->ranges) {
        screen->ranges = kz_allocate((size_t)scene->map_count, sizeof(kz_range), error);
        if (!screen->ranges)
            return false;
        for (int map = 0; map < scene->map_count; map++)
            screen->ranges[map] = KZ_EMPTY_RANGE;
    }
    kz_picture_box whole = controls->layout.whole;
    if (screen->canvas && screen->canvas->width == whole.width &&
        screen->canvas->height == whole.height)
        return true;
    kz_canvas_free(screen->canvas);
    kz_map_renderer_free(screen->renderer);
    screen->renderer = kz_map_renderer_create(scene, controls->layout.map, error);
    screen->canvas = screen->renderer ? kz_canvas_create(whole.width, whole.height, error) : NULL;
    return screen->canvas != NULL;
}

bool kz_screen_draw(kz_screen *screen, const kz_controls *controls, const kz_frame *frame,
                    kz_error *error) {
    if (!prepare(screen, controls, error))
        return false;
    const kz_scene *scene = controls->scene;
    kz_range *range = &screen->ranges[frame->selection.map];
    kz_range_join(range, frame->range);
    kz_range_widen(range, frame->samples.values, kz_samples_count(&frame->samples));
    kz_scale scale =
        kz_scale_for(scene, &scene->maps[frame->selection.map], *range, frame->progress.step);

    kz_canvas *canvas = screen->canvas;
    kz_picture_box area = controls->layout.map;
    kz_overlay_shown shown = {.bare = controls->bare,
                              .recorded = scale.ramp == KZ_RAMP_FORECAST,
                              .dragged = controls->drag == KZ_DRAG_MAP,
                              .step = frame->progress.step};
    if (!kz_map_renderer_draw(screen->renderer, canvas, &controls->view, &frame->samples, &scale,
                              error) ||
        !kz_paint_overlay(&screen->painter, canvas, area, scene->overlay, &controls->view, shown,
                          error))
        return false;
    kz_draw_scale_bar(canvas, area, &controls->view, &scene->header->grid);
    draw_tabs(canvas, controls);
    draw_footer(canvas, controls, frame);
    kz_draw_panel(canvas, controls, frame, &scale, shown);
    kz_draw_overlays(canvas, controls, frame);
    return true;
}

void kz_screen_free(kz_screen *screen) {
    kz_canvas_free(screen->canvas);
    kz_map_renderer_free(screen->renderer);
    kz_overlay_painter_free(&screen->painter);
    free(screen->ranges);
    *screen = (kz_screen){0};
}
