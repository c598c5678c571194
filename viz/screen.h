/* Draws the whole window into a canvas. It needs no display. */
#pragma once

#include "report/picture/map_renderer.h"
#include "report/picture/overlay_painter.h"
#include "viz/controls.h"

typedef struct {
    kz_canvas *canvas;
    kz_map_renderer *renderer;
    kz_overlay_painter painter;
    kz_range *ranges; /* of each map so far: a scale only grows, so that colours do not flicker */
} kz_screen;

/* `screen` starts zeroed, and follows the layout's size. */
bool kz_screen_draw(kz_screen *screen, const kz_controls *controls, const kz_frame *frame,
                    kz_error *error);
void kz_screen_free(kz_screen *screen);

/* Its parts: panel.c and overlays.c. */
void kz_draw_panel(kz_canvas *canvas, const kz_controls *controls, const kz_frame *frame,
                   const kz_scale *scale, kz_overlay_shown shown);
void kz_draw_overlays(kz_canvas *canvas, const kz_controls *controls, const kz_frame *frame);
