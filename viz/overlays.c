/* What comes and goes over the map: strokes, a cell's values, notices and the help. */
#include "viz/screen.h"

#include "base/text.h"
#include <stdio.h>

static void draw_card(kz_canvas *canvas, kz_picture_box card) {
    kz_canvas_fill(canvas,
                   (kz_picture_box){card.x - 1, card.y - 1, card.width + 2, card.height + 2},
                   KZ_COLOUR_RULE, 1);
    kz_canvas_fill(canvas, card, KZ_COLOUR_PANEL, 1);
}

static const char *reading_label(const kz_scene *scene, const kz_frame *frame,
                                 kz_cell_value reading, char text[KZ_LABEL_SIZE]) {
    if (isnan(reading.value))
        return "no data";
    kz_scale scale =
        kz_scale_for(scene, &scene->maps[reading.map], KZ_EMPTY_RANGE, frame->progress.step);
    if (scale.steps && (reading.value < 0 || reading.value > frame->progress.step))
        return "not yet";
    if (scale.ramp == KZ_RAMP_YEARS) {
        snprintf(text, KZ_LABEL_SIZE, "%.0f", reading.value);
        return reading.value > 0 ? text : "none";
    }
    if (scale.steps)
        return kz_label_step(scene, (int)lround(reading.value), text);
    return kz_label_number(kz_scale_meaning(scene, &scale, reading.value), text);
}

static void draw_readings(kz_canvas *canvas, const kz_controls *controls, const kz_frame *frame) {
    enum { WIDTH = 260, LINE = 19, GAP = 18, PADDING = 12 };
    const kz_scene *scene = controls->scene;
    kz_picture_box map = controls->layout.map;
    int row = frame->selection.row, col = frame->selection.col;
    char place[KZ_LABEL_SIZE];
    bool on_earth =
        scene->overlay && kz_overlay_place_text(scene->overlay, row, col, place, sizeof place);
    kz_picture_box card = {controls->pointer_x + GAP, controls->pointer_y + GAP, WIDTH,
                           (frame->reading_count + 2 + on_earth) * LINE + 2 * PADDING};
    if (card.x + card.width >= map.x + map.width)
        card.x = controls->pointer_x - GAP - card.width;
    if (card.y + card.height >= map.y + map.height)
        card.y = map.y + map.height - card.height - 2;
    draw_card(canvas, card);

    int x = card.x + PADDING, y = card.y + PADDING + 12;
    kz_text_style name = {12, KZ_COLOUR_TEXT, .bold = true, .max_width = WIDTH - 2 * PADDING};
    kz_canvas_text(canvas, x, y, name, "Row %d, column %d", row, col);
    name.bold = false;
    name.colour = KZ_COLOUR_FAINT;
    y += LINE;
    kz_canvas_text(canvas, x, y, name, "x %.8g, y %.8g", kz_grid_x(&scene->header->grid, col),
                   kz_grid_y(&scene->header->grid, row));
    if (on_earth) {
        y += LINE;
        kz_canvas_text(canvas, x, y, name, "%s", place);
    }
    y += 4;
    for (int i = 0; i < frame->reading_count; i++) {
        kz_cell_value reading = frame->readings[i];
        char title[KZ_RESULT_NAME_SIZE], text[KZ_LABEL_SIZE];
        kz_text_style value = {12, KZ_COLOUR_TEXT, .alignment = KZ_RIGHT};
        if (reading.map == frame->selection.map)
            value.colour = KZ_COLOUR_ACCENT;
        y += LINE;
        name.max_width = WIDTH - 3 * PADDING -
                         kz_canvas_text(canvas, card.x + WIDTH - PADDING, y, value, "%s",
                                        reading_label(scene, frame, reading, text));
        kz_canvas_text(canvas, x, y, name, "%s", kz_label_map(&scene->maps[reading.map], title));
    }
}

static kz_colour colour_of(kz_tool tool) {
    return tool == KZ_TOOL_TREAT ? 0x56b4e9 : KZ_COLOUR_ACCENT;
}

static void draw_stroke(kz_canvas *canvas, const kz_controls *controls, const kz_stroke *stroke) {
    const kz_viewport *view = &controls->view;
    kz_picture_box map = controls->layout.map;
    /* The first point comes twice, so that a lone one is a dot. */
    for (int i = -1; i < stroke->count; i++)
        cairo_line_to(canvas->cairo,
                      map.x + (stroke->cols[i < 0 ? 0 : i] + 0.5 - view->col) * view->zoom_x,
                      map.y + (stroke->rows[i < 0 ? 0 : i] + 0.5 - view->row) * view->zoom_y);
    bool treats = stroke->tool == KZ_TOOL_TREAT;
    cairo_set_line_width(canvas->cairo,
                         treats ? 2 * stroke->radius / kz_controls_metres_a_pixel(controls) : 10);
    kz_canvas_set_colour(canvas, colour_of(stroke->tool), treats ? 0.5 : 1);
    cairo_stroke(canvas->cairo);
}

/* The strokes that have yet to act, and the brush. */
static void draw_painting(kz_canvas *canvas, const kz_controls *controls, const kz_frame *frame) {
    const kz_brush *brush = &controls->brush;
    kz_picture_box map = controls->layout.map;
    cairo_t *cairo = canvas->cairo;
    cairo_save(cairo);
    cairo_new_path(cairo);
    cairo_rectangle(cairo, map.x, map.y, map.width, map.height);
    cairo_clip(cairo);
    cairo_set_line_cap(cairo, CAIRO_LINE_CAP_ROUND);
    cairo_set_line_join(cairo, CAIRO_LINE_JOIN_ROUND);
    for (int i = frame->progress.strokes; i < brush->count + (controls->drag == KZ_DRAG_BRUSH); i++)
        draw_stroke(canvas, controls, &brush->strokes[i]);
    if (brush->tool != KZ_TOOL_PAN) {
        cairo_arc(cairo, controls->pointer_x + 0.5, controls->pointer_y + 0.5,
                  brush->tool == KZ_TOOL_TREAT ? brush->pixels : 6, 0, 2 * M_PI);
        cairo_set_line_width(cairo, 1.5);
        kz_canvas_set_colour(canvas, colour_of(brush->tool), 1);
        cairo_stroke(cairo);
    }
    cairo_restore(cairo);
}

static void draw_help(kz_canvas *canvas, const kz_controls *controls) {
    static const struct {
        const char *keys, *action;
        enum { ALWAYS, REPLAY, LIVE } when;
    } lines[] = {
        {"Space", "Pause or go on", ALWAYS},
        {"→", "One step forward", ALWAYS},
        {"←", "One step back", REPLAY},
        {"Home, End", "First or last step", REPLAY},
        {"Drag the timeline", "Go to any step", REPLAY},
        {"↑  ↓", "Faster or slower", ALWAYS},
        {"Wheel, +  −", "Zoom", ALWAYS},
        {"Drag, Shift + arrows", "Pan", ALWAYS},
        {"0", "Show the whole map", ALWAYS},
        {"Tab, 1 to 9", "Choose a map", ALWAYS},
        {"Pointer", "Read a cell's values", ALWAYS},
        {"T, then drag", "Paint a treatment", LIVE},
        {"[  ]", "Smaller or larger brush", LIVE},
        {"I, then click", "Drop an introduction", LIVE},
        {"O", "Show or hide coasts and names", ALWAYS},
        {"S", "Save a screenshot", ALWAYS},
        {"H", "Show or hide this help", ALWAYS},
        {"Q, Esc", "Close the window", ALWAYS},
    };
    enum { COUNT = sizeof lines / sizeof *lines, WIDTH = 470, LINE = 26 };
    bool replay = controls->snapshot_steps != NULL;
    kz_picture_box map = controls->layout.map;
    int height = 84;
    for (int i = 0; i < COUNT; i++)
        height += lines[i].when == (replay ? LIVE : REPLAY) ? 0 : LINE;
    kz_picture_box card = {map.x + (map.width - WIDTH) / 2, map.y + (map.height - height) / 2,
                           WIDTH, height};
    kz_canvas_fill(canvas, map, KZ_COLOUR_OUTSIDE, 0.55);
    draw_card(canvas, card);
    kz_text_style heading = {18, KZ_COLOUR_TEXT, .bold = true, .alignment = KZ_CENTRE};
    kz_text_style keys = {14, KZ_COLOUR_ACCENT, .alignment = KZ_RIGHT};
    kz_text_style action = {.size = 14, .colour = KZ_COLOUR_TEXT};
    int middle = card.x + WIDTH / 2, y = card.y + 52;
    kz_canvas_text(canvas, middle, card.y + 40, heading, "Keys and mouse");
    for (int i = 0; i < COUNT; i++) {
        if (lines[i].when == (replay ? LIVE : REPLAY))
            continue;
        y += LINE;
        kz_canvas_text(canvas, middle - 26, y, keys, "%s", lines[i].keys);
        kz_canvas_text(canvas, middle - 2, y, action, "%s", lines[i].action);
    }
}

static void draw_notice(kz_canvas *canvas, const kz_controls *controls, const char *text) {
    kz_picture_box map = controls->layout.map;
    kz_picture_box card = {map.x + map.width / 2 - 300, map.y + 14, 600, 32};
    kz_text_style style = {13, KZ_COLOUR_TEXT, .alignment = KZ_CENTRE,
                           .max_width = card.width - 20};
    draw_card(canvas, card);
    kz_canvas_text(canvas, card.x + card.width / 2.0, card.y + 21, style, "%s", text);
}

static void draw_tool_hint(kz_canvas *canvas, const kz_controls *controls) {
    const char *population = kz_population_of_map(&controls->scene->maps[controls->map]);
    char hint[KZ_RESULT_NAME_SIZE] = "";
    kz_append(hint, sizeof hint, "%s",
              controls->brush.tool == KZ_TOOL_TREAT ? "Drag to clear an area"
                                                    : "Click to introduce");
    if (population)
        kz_append(hint, sizeof hint, " (%s)", population);
    kz_append(hint, sizeof hint, " in the next step. Space goes on; Esc ends painting.");
    draw_notice(canvas, controls, hint);
}

void kz_draw_overlays(kz_canvas *canvas, const kz_controls *controls, const kz_frame *frame) {
    kz_tool tool = controls->brush.tool;
    draw_painting(canvas, controls, frame);
    if (controls->help)
        draw_help(canvas, controls);
    else if (tool == KZ_TOOL_PAN && frame->reading_count > 0 &&
             kz_controls_request(controls).selection.row != KZ_NO_CELL)
        draw_readings(canvas, controls, frame);
    if (controls->notice[0])
        draw_notice(canvas, controls, controls->notice);
    else if (tool != KZ_TOOL_PAN)
        draw_tool_hint(canvas, controls);
}
