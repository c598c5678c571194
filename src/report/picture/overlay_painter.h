/* Paints an overlay on a canvas. It keeps the picture, so a view that stands still costs one blend.
 */
#pragma once

#include "report/overlay/drawing.h"
#include "report/picture/canvas.h"

typedef struct {
    bool bare;     /* nothing but introductions */
    bool recorded; /* with the recorded cells */
    bool dragged;  /* the last picture is moved along, as a continent's takes several frames to draw
                    */
    int step;      /* later marks are left out */
} kz_overlay_shown;

/* Starts as zeros, and serves one overlay. */
typedef struct {
    kz_drawing drawing;
    kz_viewport view;
    kz_overlay_shown shown; /* its step is that of the latest mark */
    cairo_surface_t *picture;
} kz_overlay_painter;

bool kz_paint_overlay(kz_overlay_painter *painter, kz_canvas *canvas, kz_picture_box area,
                      const kz_overlay *overlay, const kz_viewport *view, kz_overlay_shown shown,
                      kz_error *error);
void kz_overlay_painter_free(kz_overlay_painter *painter);

/* The keys of the marks and lines that need one, in rows. Gives the y below them. */
int kz_draw_overlay_keys(kz_canvas *canvas, kz_picture_box place, const kz_overlay *overlay,
                         kz_overlay_shown shown);
