/* What comes and goes over the map: a cell's values, notices and the help. */
#include "viz/screen.h"

static void draw_card(kz_canvas *canvas, kz_box card) {
    kz_canvas_fill(canvas, (kz_box){card.x - 1, card.y - 1, card.width + 2, card.height + 2},
                   KZ_COLOUR_RULE, 1);
    kz_canvas_fill(canvas, card, KZ_COLOUR_PANEL, 1);
}

static const char *reading_label(const kz_scene *scene, const kz_frame *frame,
                                 kz_reading_of_map reading, char text[KZ_LABEL_SIZE]) {
    if (isnan(reading.value))
        return "no data";
    kz_scale scale =
        kz_scale_for(scene, &scene->maps[reading.map], KZ_EMPTY_RANGE, frame->standing.step);
    if (scale.steps && (reading.value < 0 || reading.value > frame->standing.step))
        return "not yet";
    if (scale.steps)
        return kz_label_step(scene, (int)lround(reading.value), text);
    if (scale.levels && reading.value < (double)scene->levels.count)
        return kz_label_number(scene->levels.values[(size_t)reading.value], text);
    return kz_label_number(reading.value, text);
}

static void draw_readings(kz_canvas *canvas, const kz_controls *controls, const kz_frame *frame) {
    enum { WIDTH = 260, LINE = 19, GAP = 18, PADDING = 12 };
    const kz_scene *scene = controls->scene;
    kz_box map = controls->layout.map;
    kz_box card = {controls->pointer_x + GAP, controls->pointer_y + GAP, WIDTH,
                   (frame->reading_count + 2) * LINE + 2 * PADDING};
    if (card.x + card.width >= map.x + map.width)
        card.x = controls->pointer_x - GAP - card.width;
    if (card.y + card.height >= map.y + map.height)
        card.y = map.y + map.height - card.height - 2;
    draw_card(canvas, card);

    int row = frame->subject.row, col = frame->subject.col;
    int x = card.x + PADDING, y = card.y + PADDING + 12;
    kz_type_style name = {12, KZ_COLOUR_TEXT, .bold = true, .room = WIDTH - 2 * PADDING};
    kz_canvas_text(canvas, x, y, name, "Row %d, column %d", row, col);
    name.bold = false;
    name.colour = KZ_COLOUR_FAINT;
    y += LINE;
    kz_canvas_text(canvas, x, y, name, "x %.8g, y %.8g", kz_grid_x(&scene->header->grid, col),
                   kz_grid_y(&scene->header->grid, row));
    y += 4;
    for (int i = 0; i < frame->reading_count; i++) {
        kz_reading_of_map reading = frame->readings[i];
        char title[KZ_RESULT_NAME_SIZE], text[KZ_LABEL_SIZE];
        kz_type_style value = {12, KZ_COLOUR_TEXT, .alignment = KZ_RIGHT};
        if (reading.map == frame->subject.map)
            value.colour = KZ_COLOUR_ACCENT;
        y += LINE;
        name.room = WIDTH - 3 * PADDING -
                    kz_canvas_text(canvas, card.x + WIDTH - PADDING, y, value, "%s",
                                   reading_label(scene, frame, reading, text));
        kz_canvas_text(canvas, x, y, name, "%s", kz_label_map(&scene->maps[reading.map], title));
    }
}

static void draw_help(kz_canvas *canvas, const kz_controls *controls) {
    static const struct {
        const char *keys, *action;
        bool replay_only;
    } lines[] = {
        {"Space", "Pause or go on", false},
        {"→", "One step forward", false},
        {"←", "One step back", true},
        {"Home, End", "First or last step", true},
        {"Drag the timeline", "Go to any step", true},
        {"↑  ↓", "Faster or slower", false},
        {"Wheel, +  −", "Zoom", false},
        {"Drag, Shift + arrows", "Pan", false},
        {"0", "Show the whole map", false},
        {"Tab, 1 to 9", "Choose a map", false},
        {"Pointer", "Read a cell's values", false},
        {"S", "Save a screenshot", false},
        {"H", "Show or hide this help", false},
        {"Q, Esc", "Close the window", false},
    };
    enum { COUNT = sizeof lines / sizeof *lines, WIDTH = 440, LINE = 27 };
    bool replay = controls->snapshot_steps != NULL;
    kz_box map = controls->layout.map;
    int height = 84;
    for (int i = 0; i < COUNT; i++)
        height += replay || !lines[i].replay_only ? LINE : 0;
    kz_box card = {map.x + (map.width - WIDTH) / 2, map.y + (map.height - height) / 2, WIDTH,
                   height};
    kz_canvas_fill(canvas, map, KZ_COLOUR_OUTSIDE, 0.55);
    draw_card(canvas, card);
    kz_type_style heading = {18, KZ_COLOUR_TEXT, .bold = true, .alignment = KZ_CENTRE};
    kz_type_style keys = {14, KZ_COLOUR_ACCENT, .alignment = KZ_RIGHT};
    kz_type_style action = {.size = 14, .colour = KZ_COLOUR_TEXT};
    int middle = card.x + WIDTH / 2, y = card.y + 52;
    kz_canvas_text(canvas, middle, card.y + 40, heading, "Keys and mouse");
    for (int i = 0; i < COUNT; i++) {
        if (lines[i].replay_only && !replay)
            continue;
        y += LINE;
        kz_canvas_text(canvas, middle - 26, y, keys, "%s", lines[i].keys);
        kz_canvas_text(canvas, middle - 2, y, action, "%s", lines[i].action);
    }
}

static void draw_notice(kz_canvas *canvas, const kz_controls *controls) {
    kz_box map = controls->layout.map;
    kz_box card = {map.x + map.width / 2 - 300, map.y + 14, 600, 32};
    kz_type_style style = {13, KZ_COLOUR_TEXT, .alignment = KZ_CENTRE, .room = card.width - 20};
    draw_card(canvas, card);
    kz_canvas_text(canvas, card.x + card.width / 2.0, card.y + 21, style, "%s", controls->notice);
}

void kz_draw_overlays(kz_canvas *canvas, const kz_controls *controls, const kz_frame *frame) {
    if (controls->help)
        draw_help(canvas, controls);
    else if (frame->reading_count > 0 && kz_controls_wish(controls).subject.row != KZ_NO_CELL)
        draw_readings(canvas, controls, frame);
    if (controls->notice[0])
        draw_notice(canvas, controls);
}
