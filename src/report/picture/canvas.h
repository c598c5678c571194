/* An image in memory, and the few things that pictures draw on it through Cairo. */
#pragma once

#include "base/error.h"
#include "report/picture/palette.h"
#include "report/picture/viewport.h"

#include <cairo.h>

enum {
    KZ_COLOUR_PANEL = 0x151b26,
    KZ_COLOUR_RULE = 0x2f3949,
    KZ_COLOUR_FAINT = 0x9aa6b8,
    KZ_COLOUR_TEXT = 0xf2f5fa,
    KZ_COLOUR_ACCENT = 0xffb454,
};

typedef struct {
    int width, height;
    kz_colour *pixels; /* the top byte of each means nothing */
    cairo_t *cairo;
    cairo_font_face_t *regular, *bold;
} kz_canvas;

typedef enum { KZ_LEFT, KZ_CENTRE, KZ_RIGHT } kz_alignment;

typedef struct {
    double size; /* pixels */
    kz_colour colour;
    bool bold;
    kz_alignment alignment;
    double rim_opacity; /* of a dark rim, for text over a map */
    double max_width;   /* longer text is cut short with an ellipsis; 0 is no limit */
} kz_text_style;

kz_canvas *kz_canvas_create(int width, int height, kz_error *error);
void kz_canvas_free(kz_canvas *canvas);

/* One for drawing on another surface, with the same fonts. Destroy its `cairo` alone. */
kz_canvas kz_canvas_borrow(const kz_canvas *fonts, cairo_surface_t *surface);

void kz_canvas_set_colour(kz_canvas *canvas, kz_colour colour, double opacity);
void kz_canvas_fill(kz_canvas *canvas, kz_picture_box box, kz_colour colour, double opacity);

/* `y` is the baseline. Gives the width of what was written. */
double kz_canvas_text(kz_canvas *canvas, double x, double y, kz_text_style style,
                      const char *format, ...) KZ_PRINTF(5, 6);

bool kz_canvas_save_png(kz_canvas *canvas, const char *path, kz_error *error);
