#include "viz/controls.h"

#include <stdio.h>

enum { PANEL_WIDTH = 320, TABS_HEIGHT = 40, FOOTER_HEIGHT = 60, LEAST_TAB = 136, MOST_TAB = 160 };

static const double SLOWEST = 0.5, FASTEST = 1000;

kz_controls kz_controls_for(const kz_scene *scene) {
    kz_controls controls = {.scene = scene, .pointer_x = -1, .pointer_y = -1, .speed = INFINITY};
    for (int map = 0; map < scene->map_count; map++)
        if (strcmp(scene->maps[map].name, "abundance") == 0)
            controls.map = map;
    kz_controls_resize(&controls, KZ_WINDOW_WIDTH, KZ_WINDOW_HEIGHT);
    return controls;
}

kz_view_request kz_controls_request(const kz_controls *controls) {
    const kz_grid *grid = &controls->scene->header->grid;
    kz_selection selection = {.map = controls->map,
                              .down = kz_viewport_down(&controls->view, grid),
                              .across = kz_viewport_across(&controls->view, grid),
                              .row = KZ_NO_CELL,
                              .col = KZ_NO_CELL,
                              .snapshot = (int)controls->position};
    kz_picture_box map = controls->layout.map;
    if (controls->drag == KZ_DRAG_NOTHING &&
        kz_box_holds(map, controls->pointer_x, controls->pointer_y))
        kz_viewport_cell(&controls->view, grid, controls->pointer_x - map.x,
                         controls->pointer_y - map.y, &selection.row, &selection.col);
    return (kz_view_request){selection, controls->paused, controls->speed, controls->single_steps,
                             controls->brush.count};
}

static kz_layout lay_out(int width, int height) {
    int left = width - PANEL_WIDTH;
    int footer = height - FOOTER_HEIGHT;
    return (kz_layout){.whole = {0, 0, width, height},
                       .tabs = {0, 0, left, TABS_HEIGHT},
                       .map = {0, TABS_HEIGHT, left, footer - TABS_HEIGHT},
                       .panel = {left, 0, PANEL_WIDTH, height},
                       .footer = {0, footer, left, FOOTER_HEIGHT},
                       .play_button = {12, footer + 12, 36, 36},
                       .timeline = {64, footer + 6, left - 88, 28}};
}

void kz_controls_fit(kz_controls *controls) {
    kz_picture_box map = controls->layout.map;
    controls->view = kz_viewport_fit(&controls->scene->header->grid, map.width, map.height);
}

void kz_controls_resize(kz_controls *controls, int width, int height) {
    /* A tiling window manager may ignore the least size. */
    controls->layout = lay_out(width > KZ_LEAST_WIDTH ? width : KZ_LEAST_WIDTH,
                               height > KZ_LEAST_HEIGHT ? height : KZ_LEAST_HEIGHT);
    kz_controls_fit(controls);
    kz_controls_choose_map(controls, controls->map);
}

static int visible_tabs(const kz_controls *controls) {
    int room = controls->layout.tabs.width / LEAST_TAB;
    return room < controls->scene->map_count ? room : controls->scene->map_count;
}

kz_picture_box kz_controls_tab(const kz_controls *controls, int map) {
    int count = visible_tabs(controls);
    int place = map - controls->first_tab;
    kz_picture_box tab = controls->layout.tabs;
    tab.width = tab.width / count < MOST_TAB ? tab.width / count : MOST_TAB;
    tab.x += place * tab.width;
    if (place < 0 || place >= count)
        tab.width = 0;
    return tab;
}

void kz_controls_choose_map(kz_controls *controls, int map) {
    if (map < 0 || map >= controls->scene->map_count)
        return;
    controls->map = map;
    /* The neighbours of the chosen tab stay in sight, so that clicks can reach every map. */
    int count = visible_tabs(controls);
    double first = fmin(fmax(controls->first_tab, map + 2 - count), map - 1);
    controls->first_tab = (int)fmax(fmin(first, controls->scene->map_count - count), 0);
}

void kz_controls_toggle_pause(kz_controls *controls) {
    controls->paused = !controls->paused;
    if (!controls->paused && controls->position >= controls->snapshot_count - 1)
        controls->position = 0;
}

void kz_controls_change_speed(kz_controls *controls, bool faster) {
    double speed = controls->speed;
    if (isinf(speed) && !faster && controls->steps_per_second > 0)
        speed = controls->steps_per_second;
    speed = kz_round_figure(fmin(speed, 2 * FASTEST) * (faster ? 2.5 : 0.99));
    if (speed > FASTEST)
        speed = controls->snapshot_steps ? FASTEST : INFINITY;
    controls->speed = fmax(speed, SLOWEST);
}

static void move_to(kz_controls *controls, double position) {
    controls->position = fmin(fmax(position, 0), controls->snapshot_count - 1);
}

void kz_controls_step(kz_controls *controls, int snapshots) {
    if (controls->snapshot_steps)
        move_to(controls, floor(controls->position) + snapshots);
    else if (snapshots == 1)
        controls->single_steps++;
    controls->paused = true;
}

void kz_controls_scrub(kz_controls *controls, int x) {
    kz_picture_box line = controls->layout.timeline;
    double step = (double)(x - line.x) / line.width * controls->scene->header->steps;
    const int *steps = controls->snapshot_steps;
    int nearest = 0;
    for (int i = 1; i < controls->snapshot_count; i++)
        if (fabs(steps[i] - step) < fabs(steps[nearest] - step))
            nearest = i;
    controls->position = nearest;
    controls->paused = true;
}

void kz_controls_choose_tool(kz_controls *controls, kz_tool tool) {
    kz_brush *brush = &controls->brush;
    if (brush->strokes)
        brush->tool = brush->tool == tool ? KZ_TOOL_PAN : tool;
}

double kz_controls_metres_a_pixel(const kz_controls *controls) {
    return kz_grid_cell_width(&controls->scene->header->grid) / controls->view.zoom_x;
}

void kz_controls_paint(kz_controls *controls) {
    kz_picture_box map = controls->layout.map;
    int row, col;
    if (!kz_viewport_cell(&controls->view, &controls->scene->header->grid,
                          controls->pointer_x - map.x, controls->pointer_y - map.y, &row, &col))
        return;
    if (controls->drag == KZ_DRAG_BRUSH) {
        kz_brush_drag(&controls->brush, row, col);
        return;
    }
    const char *refusal = kz_brush_press(
        &controls->brush, kz_population_of_map(&controls->scene->maps[controls->map]), row, col,
        kz_controls_metres_a_pixel(controls));
    snprintf(controls->notice, sizeof controls->notice, "%s", refusal ? refusal : "");
    controls->drag = refusal ? KZ_DRAG_NOTHING : KZ_DRAG_BRUSH;
    controls->paused = true;
}

void kz_controls_play(kz_controls *controls, double seconds) {
    if (!controls->snapshot_steps || controls->paused)
        return;
    move_to(controls, controls->position + seconds * controls->speed);
    controls->paused = controls->position >= controls->snapshot_count - 1;
}
