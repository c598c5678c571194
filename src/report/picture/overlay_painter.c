#include "report/picture/overlay_painter.h"

#include "report/overlay/layout.h"

#include <math.h>

#define RIM 1.0 /* pixels, on each side */

/* Strokes and ends the path. */
static void stroke(kz_canvas *canvas, const kz_overlay_style *style, double width) {
    cairo_t *cairo = canvas->cairo;
    if (style->rim_opacity > 0) {
        kz_canvas_set_colour(canvas, KZ_COLOUR_OUTSIDE, style->rim_opacity);
        cairo_set_line_width(cairo, width + 2 * RIM);
        cairo_stroke_preserve(cairo);
    }
    kz_canvas_set_colour(canvas, style->colour, style->opacity);
    cairo_set_line_width(cairo, width);
    cairo_stroke(cairo);
}

static void draw_lines(kz_canvas *canvas, const kz_polylines *lines,
                       const kz_overlay_style *style) {
    for (size_t line = 0; line < lines->count; line++) {
        cairo_new_sub_path(canvas->cairo);
        for (size_t i = lines->starts[line]; i < lines->starts[line + 1]; i++)
            cairo_line_to(canvas->cairo, lines->points[i].x, lines->points[i].y);
    }
    stroke(canvas, style, style->size);
}

static void draw_disc(kz_canvas *canvas, kz_position at, double diameter, kz_colour colour,
                      double opacity) {
    kz_canvas_set_colour(canvas, colour, opacity);
    cairo_arc(canvas->cairo, at.x, at.y, diameter / 2, 0, 2 * M_PI);
    cairo_fill(canvas->cairo);
}

static void draw_mark(kz_canvas *canvas, kz_mark_kind kind, kz_position at, kz_position cell) {
    const kz_overlay_style *style = &kz_mark_styles[kind];
    if (kind == KZ_MARK_RECORDED) {
        int left = (int)ceil(at.x - cell.x / 2 - 0.5);
        int top = (int)ceil(at.y - cell.y / 2 - 0.5);
        kz_picture_box box = {left, top, (int)ceil(at.x + cell.x / 2 - 0.499) - left,
                              (int)ceil(at.y + cell.y / 2 - 0.499) - top};
        kz_canvas_fill(canvas, box, style->colour, style->opacity);
    } else if (kind == KZ_MARK_SIGHTING) {
        draw_disc(canvas, at, style->size + 2 * RIM, KZ_COLOUR_OUTSIDE, style->rim_opacity);
        draw_disc(canvas, at, style->size, style->colour, style->opacity);
    } else {
        draw_disc(canvas, at, style->size, style->colour, 0.18);
        cairo_arc(canvas->cairo, at.x, at.y, style->size / 2, 0, 2 * M_PI);
        stroke(canvas, style, 1.5);
    }
}

static void draw_label(kz_canvas *canvas, const kz_drawn_label *label) {
    const kz_overlay_style *style = &kz_label_styles[label->kind];
    kz_text_style text = {style->size, style->colour, .bold = label->kind == KZ_LABEL_REGION,
                          .alignment = KZ_CENTRE, .rim_opacity = style->rim_opacity};
    double x = label->middle.x;
    if (label->kind == KZ_LABEL_TOWN) {
        text.alignment = x > label->place.x ? KZ_LEFT : KZ_RIGHT;
        x += x > label->place.x ? -label->width / 2 : label->width / 2;
        draw_disc(canvas, label->place, 6, style->colour, 1);
        draw_disc(canvas, label->place, 4, KZ_COLOUR_OUTSIDE, 1);
    }
    kz_canvas_text(canvas, x, label->middle.y + 0.35 * style->size, text, "%s", label->text);
}

static void draw_marks(kz_canvas *canvas, const kz_drawing *drawing, kz_mark_kind kind, int step) {
    for (size_t i = 0; i < drawing->mark_counts[kind]; i++)
        if (drawing->marks[kind][i].step <= step)
            draw_mark(canvas, kind, drawing->marks[kind][i].position, drawing->recorded_size);
}

static void draw_picture(kz_overlay_painter *painter, const kz_canvas *fonts) {
    const kz_drawing *drawing = &painter->drawing;
    cairo_surface_destroy(painter->picture);
    painter->picture =
        cairo_image_surface_create(CAIRO_FORMAT_ARGB32, painter->view.width, painter->view.height);
    kz_canvas canvas = kz_canvas_borrow(fonts, painter->picture);
    cairo_translate(canvas.cairo, drawing->frame.x, drawing->frame.y);
    cairo_set_line_join(canvas.cairo, CAIRO_LINE_JOIN_BEVEL);
    if (painter->shown.recorded)
        draw_marks(&canvas, drawing, KZ_MARK_RECORDED, painter->shown.step);
    for (int kind = 0; kind < KZ_LINE_KINDS; kind++)
        draw_lines(&canvas, &drawing->lines[kind], &kz_line_styles[kind]);
    draw_marks(&canvas, drawing, KZ_MARK_SIGHTING, painter->shown.step);
    draw_marks(&canvas, drawing, KZ_MARK_INTRODUCTION, painter->shown.step);
    for (int i = 0; i < drawing->label_count; i++)
        draw_label(&canvas, &drawing->labels[i]);
    cairo_destroy(canvas.cairo);
}

static int latest_mark(const kz_drawing *drawing, int step) {
    int latest = -1;
    for (int kind = KZ_MARK_SIGHTING; kind < KZ_MARK_KINDS; kind++)
        for (size_t i = 0; i < drawing->mark_counts[kind]; i++) {
            int own = drawing->marks[kind][i].step;
            latest = own <= step && own > latest ? own : latest;
        }
    return latest > 0 ? latest : 0;
}

static bool bring_up_to_date(kz_overlay_painter *painter, const kz_canvas *canvas,
                             const kz_overlay *overlay, const kz_viewport *view,
                             kz_overlay_shown shown, kz_error *error) {
    bool moved = !kz_viewport_equal(view, &painter->view) || shown.bare != painter->shown.bare;
    kz_picture_box scale_bar = {0, view->height - 48, 196, 48};
    if (moved && !kz_drawing_make(&painter->drawing, overlay, view, shown.bare, scale_bar, error))
        return false;
    shown.step = latest_mark(&painter->drawing, shown.step);
    if (moved || shown.step != painter->shown.step || shown.recorded != painter->shown.recorded) {
        painter->view = *view;
        painter->shown = shown;
        draw_picture(painter, canvas);
    }
    return true;
}

bool kz_paint_overlay(kz_overlay_painter *painter, kz_canvas *canvas, kz_picture_box area,
                      const kz_overlay *overlay, const kz_viewport *view, kz_overlay_shown shown,
                      kz_error *error) {
    if (!overlay)
        return true;
    const kz_viewport *drawn = &painter->view;
    if (!(shown.dragged && view->zoom_x == drawn->zoom_x) &&
        !bring_up_to_date(painter, canvas, overlay, view, shown, error))
        return false;
    cairo_set_source_surface(canvas->cairo, painter->picture,
                             area.x + round((drawn->col - view->col) * view->zoom_x),
                             area.y + round((drawn->row - view->row) * view->zoom_y));
    cairo_rectangle(canvas->cairo, area.x, area.y, area.width, area.height);
    cairo_fill(canvas->cairo);
    return true;
}

void kz_overlay_painter_free(kz_overlay_painter *painter) {
    cairo_surface_destroy(painter->picture);
    kz_drawing_free(&painter->drawing);
    *painter = (kz_overlay_painter){0};
}

/* Writes the key beside where its sign is to go, and moves `next` on. */
static kz_position add_key(kz_canvas *canvas, kz_picture_box place, kz_position *next,
                           const char *key) {
    enum { SIGN = 24, WIDEST = 104, GAP = 16, ROW = 22 };
    if (next->x + WIDEST > place.x + place.width)
        *next = (kz_position){place.x, next->y + ROW};
    kz_position sign = {next->x + 8, next->y + 9};
    kz_text_style caption = {.size = 12, .colour = KZ_COLOUR_FAINT};
    next->x +=
        SIGN + GAP + kz_canvas_text(canvas, next->x + SIGN, next->y + 13, caption, "%s", key);
    return sign;
}

int kz_draw_overlay_keys(kz_canvas *canvas, kz_picture_box place, const kz_overlay *overlay,
                         kz_overlay_shown shown) {
    if (!overlay)
        return place.y;
    kz_position next = {place.x, place.y};
    for (int kind = KZ_MARK_KINDS - 1; kind >= (shown.bare ? KZ_MARK_INTRODUCTION : 0); kind--)
        if (overlay->marks[kind].count && (kind != KZ_MARK_RECORDED || shown.recorded))
            draw_mark(canvas, kind, add_key(canvas, place, &next, kz_mark_styles[kind].key),
                      (kz_position){kz_mark_styles[kind].size, kz_mark_styles[kind].size});
    for (int kind = 0; kind < KZ_LINE_KINDS && !shown.bare; kind++) {
        const kz_overlay_style *style = &kz_line_styles[kind];
        if (!style->key || !overlay->lines[kind].count)
            continue;
        kz_position sign = add_key(canvas, place, &next, style->key);
        cairo_move_to(canvas->cairo, sign.x - 8, sign.y + 0.5);
        cairo_rel_line_to(canvas->cairo, 16, 0);
        stroke(canvas, style, style->size);
    }
    return (int)next.y + (next.x > place.x ? 24 : 0);
}
