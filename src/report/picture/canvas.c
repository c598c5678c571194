#include "report/picture/canvas.h"

#include "report/picture/fonts.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

kz_canvas *kz_canvas_create(int width, int height, kz_error *error) {
    kz_canvas *canvas = kz_allocate(1, sizeof *canvas, error);
    if (!canvas)
        return NULL;
    canvas->width = width;
    canvas->height = height;
    cairo_surface_t *surface = cairo_image_surface_create(CAIRO_FORMAT_RGB24, width, height);
    canvas->pixels = (kz_colour *)cairo_image_surface_get_data(surface);
    canvas->cairo = cairo_create(surface);
    cairo_surface_destroy(surface);
    canvas->regular = kz_font_open(false);
    canvas->bold = kz_font_open(true);
    if (cairo_status(canvas->cairo) || !canvas->regular || !canvas->bold) {
        kz_error_set(error, KZ_FAILED, "no memory for a picture of %d x %d pixels", width, height);
        kz_canvas_free(canvas);
        return NULL;
    }
    cairo_font_options_t *options = cairo_font_options_create();
    cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
    cairo_font_options_set_hint_style(options, CAIRO_HINT_STYLE_SLIGHT);
    cairo_set_font_options(canvas->cairo, options);
    cairo_font_options_destroy(options);
    return canvas;
}

void kz_canvas_free(kz_canvas *canvas) {
    if (!canvas)
        return;
    cairo_destroy(canvas->cairo);
    cairo_font_face_destroy(canvas->regular);
    cairo_font_face_destroy(canvas->bold);
    free(canvas);
}

kz_canvas kz_canvas_borrow(const kz_canvas *fonts, cairo_surface_t *surface) {
    kz_canvas canvas = {
        .cairo = cairo_create(surface), .regular = fonts->regular, .bold = fonts->bold};
    cairo_font_options_t *options = cairo_font_options_create();
    cairo_get_font_options(fonts->cairo, options);
    cairo_set_font_options(canvas.cairo, options);
    cairo_font_options_destroy(options);
    return canvas;
}

void kz_canvas_set_colour(kz_canvas *canvas, kz_colour colour, double opacity) {
    cairo_set_source_rgba(canvas->cairo, (colour >> 16 & 255) / 255.0, (colour >> 8 & 255) / 255.0,
                          (colour & 255) / 255.0, opacity);
}

void kz_canvas_fill(kz_canvas *canvas, kz_picture_box box, kz_colour colour, double opacity) {
    kz_canvas_set_colour(canvas, colour, opacity);
    cairo_rectangle(canvas->cairo, box.x, box.y, box.width, box.height);
    cairo_fill(canvas->cairo);
}

/* Text that is not UTF-8 would stop Cairo from drawing anything more. */
static void replace_invalid_utf8(cairo_t *cairo, char *text) {
    cairo_glyph_t *glyphs = NULL;
    int count = 0;
    if (cairo_scaled_font_text_to_glyphs(cairo_get_scaled_font(cairo), 0, 0, text, -1, &glyphs,
                                         &count, NULL, NULL, NULL))
        for (; *text; text++)
            if (*text & 0x80)
                *text = '?';
    cairo_glyph_free(glyphs);
}

static double width_of(cairo_t *cairo, const char *text) {
    cairo_text_extents_t extents;
    cairo_text_extents(cairo, text, &extents);
    return extents.x_advance;
}

double kz_canvas_text(kz_canvas *canvas, double x, double y, kz_text_style style,
                      const char *format, ...) {
    static const char ellipsis[] = "…";
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text - sizeof ellipsis, format, arguments);
    va_end(arguments);

    cairo_t *cairo = canvas->cairo;
    cairo_set_font_face(cairo, style.bold ? canvas->bold : canvas->regular);
    cairo_set_font_size(cairo, style.size);
    replace_invalid_utf8(cairo, text);
    double width = width_of(cairo, text);
    for (size_t end = strlen(text); style.max_width > 0 && width > style.max_width && end > 0;) {
        do
            end--;
        while (end > 0 && (text[end] & 0xc0) == 0x80);
        memcpy(text + end, ellipsis, sizeof ellipsis);
        width = width_of(cairo, text);
    }
    x = round(x - width * style.alignment / 2);
    if (style.rim_opacity > 0) {
        cairo_save(cairo);
        kz_canvas_set_colour(canvas, KZ_COLOUR_OUTSIDE, style.rim_opacity);
        cairo_set_line_join(cairo, CAIRO_LINE_JOIN_ROUND);
        cairo_set_line_width(cairo, 3);
        cairo_move_to(cairo, x, round(y));
        cairo_text_path(cairo, text);
        cairo_stroke(cairo);
        cairo_restore(cairo);
    }
    kz_canvas_set_colour(canvas, style.colour, 1);
    cairo_move_to(cairo, x, round(y));
    cairo_show_text(cairo, text);
    cairo_new_path(cairo);
    return width;
}

static cairo_status_t write_bytes(void *file, const unsigned char *bytes, unsigned count) {
    return fwrite(bytes, 1, count, file) == count ? CAIRO_STATUS_SUCCESS : CAIRO_STATUS_WRITE_ERROR;
}

bool kz_canvas_save_png(kz_canvas *canvas, const char *path, kz_error *error) {
    if (cairo_status(canvas->cairo))
        return kz_fail(error, "cannot draw %s: %s", path,
                       cairo_status_to_string(cairo_status(canvas->cairo)));
    FILE *file = fopen(path, "wb");
    if (!file)
        return kz_refuse(error, "cannot create %s: %s", path, strerror(errno));
    bool ok =
        !cairo_surface_write_to_png_stream(cairo_get_target(canvas->cairo), write_bytes, file);
    ok = fclose(file) == 0 && ok;
    return ok || kz_fail(error, "cannot write %s: %s", path, strerror(errno));
}
