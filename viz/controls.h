/* Where things lie in the window, and what the user has chosen. */
#pragma once

#include "report/picture/viewport.h"
#include "viz/brush.h"
#include "viz/channel.h"

enum {
    KZ_WINDOW_WIDTH = 1280,
    KZ_WINDOW_HEIGHT = 800,
    KZ_LEAST_WIDTH = 960,
    KZ_LEAST_HEIGHT = 600,
};

typedef struct {
    kz_picture_box whole, tabs, map, panel, footer;
    kz_picture_box play_button, timeline; /* in the footer */
} kz_layout;

typedef enum { KZ_DRAG_NOTHING, KZ_DRAG_MAP, KZ_DRAG_TIMELINE, KZ_DRAG_BRUSH } kz_drag;

typedef struct {
    const kz_scene *scene;
    const int *snapshot_steps; /* NULL in a live run */
    int snapshot_count;

    kz_layout layout;
    kz_viewport view;
    int map, first_tab;
    int pointer_x, pointer_y; /* negative when it is elsewhere */
    kz_drag drag;
    bool help;
    bool bare; /* the overlay is hidden */
    kz_brush brush;

    bool paused;
    double speed;
    unsigned single_steps;
    double position;         /* in a replay, counted in snapshots */
    double steps_per_second; /* as measured */
    char notice[sizeof(kz_error)];
} kz_controls;

/* Shows abundance, or else the first map, at full speed in a window of the usual size. */
kz_controls kz_controls_for(const kz_scene *scene);
kz_view_request kz_controls_request(const kz_controls *controls);

void kz_controls_resize(kz_controls *controls, int width, int height);
void kz_controls_fit(kz_controls *controls);

/* Tabs that do not fit are scrolled out of sight, and have no width. */
kz_picture_box kz_controls_tab(const kz_controls *controls, int map);
void kz_controls_choose_map(kz_controls *controls, int map);

void kz_controls_toggle_pause(kz_controls *controls);
void kz_controls_change_speed(kz_controls *controls, bool faster);

/* Each pauses. A live run can only go one step forward. */
void kz_controls_step(kz_controls *controls, int snapshots);
void kz_controls_scrub(kz_controls *controls, int x);

/* Choosing the current tool again goes back to panning. */
void kz_controls_choose_tool(kz_controls *controls, kz_tool tool);

/* Begins or continues a stroke at the pointer. Beginning one pauses. */
void kz_controls_paint(kz_controls *controls);

double kz_controls_metres_a_pixel(const kz_controls *controls);

/* Moves a playing replay on, and pauses it at its end. */
void kz_controls_play(kz_controls *controls, double seconds);
