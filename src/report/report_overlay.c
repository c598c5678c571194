#include "report/report_overlay.h"

#include "report/overlay/layout.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* Positions are whole numbers, of which the map has this many on each side. */
enum { UNITS = 3000 };

/* Text keeps its size when a map shrinks, so labels are placed for each of these widths in pixels,
 * which overlay.css knows too. Lines are those of the last, and marks those of the middle. */
static const int widths[] = {180, 300, 440, 640};
enum { SIZES = sizeof widths / sizeof *widths, TALLEST = 1200 };

static kz_viewport viewport_of(const kz_grid *grid, kz_span down, kz_span across, int width) {
    double tallness = down.cells * grid->cell_height / (across.cells * grid->cell_width);
    int height = (int)fmin(fmax(round(width * tallness), 1), TALLEST);
    return (kz_viewport){width,
                         height,
                         across.first,
                         down.first,
                         (double)width / across.cells,
                         (double)height / down.cells};
}

typedef struct {
    int x, y;
} unit_position;

static unit_position in_units(const kz_drawing *drawing, kz_position pixels) {
    return (unit_position){(int)lround(pixels.x * UNITS / drawing->frame.width),
                           (int)lround(pixels.y * UNITS / drawing->frame.height)};
}

/* As an SVG path. */
static json_t *describe_lines(const kz_drawing *drawing, kz_line_kind kind) {
    const kz_polylines *lines = &drawing->lines[kind];
    char *text = NULL;
    size_t size = 0;
    FILE *path = open_memstream(&text, &size);
    for (size_t line = 0; path && line < lines->count; line++) {
        unit_position last = in_units(drawing, lines->points[lines->starts[line]]);
        fprintf(path, "M%d %dl", last.x, last.y);
        for (size_t i = lines->starts[line] + 1; i < lines->starts[line + 1]; i++) {
            unit_position next = in_units(drawing, lines->points[i]);
            fprintf(path, "% d% d", next.x - last.x, next.y - last.y);
            last = next;
        }
    }
    json_t *described = path && fclose(path) == 0 ? json_string(text) : NULL;
    free(text);
    return described;
}

/* x, y and step of each in turn. */
static json_t *describe_marks(const kz_drawing *drawing, kz_mark_kind kind) {
    json_t *list = json_array();
    for (size_t i = 0; i < drawing->mark_counts[kind]; i++) {
        unit_position at = in_units(drawing, drawing->marks[kind][i].position);
        json_array_append_new(list, json_integer(at.x));
        json_array_append_new(list, json_integer(at.y));
        json_array_append_new(list, json_integer(drawing->marks[kind][i].step));
    }
    return list;
}

/* A label's middle is `dx` and `dy` pixels from its place. */
static json_t *describe_labels(const kz_drawing *drawing) {
    json_t *list = json_array();
    for (int i = 0; i < drawing->label_count; i++) {
        const kz_drawn_label *label = &drawing->labels[i];
        unit_position at = in_units(drawing, label->place);
        json_array_append_new(list, json_pack("[s o ii ii]", kz_label_styles[label->kind].name,
                                              kz_json_text(label->text), at.x, at.y,
                                              (int)lround(label->middle.x - label->place.x),
                                              (int)lround(label->middle.y - label->place.y)));
    }
    return list;
}

static bool add_size(json_t *described, const kz_drawing *drawing, int size, kz_error *error) {
    bool ok =
        kz_json_append(json_object_get(described, "sizes"),
                       json_pack("{so so}", "graticule", describe_lines(drawing, KZ_LINE_GRATICULE),
                                 "labels", describe_labels(drawing)),
                       error);
    for (int kind = KZ_MARK_SIGHTING; ok && size == SIZES / 2 && kind < KZ_MARK_KINDS; kind++)
        ok = kz_json_extend(
            json_object_get(described, "marks"),
            json_pack("{so}", kz_mark_styles[kind].name, describe_marks(drawing, kind)), error);
    for (int kind = KZ_LINE_GRATICULE + 1; ok && size == SIZES - 1 && kind < KZ_LINE_KINDS; kind++)
        ok = kz_json_extend(
            json_object_get(described, "lines"),
            json_pack("{so}", kz_line_styles[kind].name, describe_lines(drawing, kind)), error);
    return ok;
}

json_t *kz_report_overlay(const kz_overlay *overlay, kz_span down, kz_span across,
                          kz_error *error) {
    json_t *described = json_pack("{si s[] s{} s{}}", "units", UNITS, "sizes", "marks", "lines");
    kz_drawing drawing = {0};
    bool ok = true;
    for (int size = 0; ok && size < SIZES; size++) {
        kz_viewport viewport = viewport_of(overlay->grid, down, across, widths[size]);
        ok = kz_drawing_make(&drawing, overlay, &viewport, false, (kz_picture_box){0}, error) &&
             add_size(described, &drawing, size, error);
    }
    kz_drawing_free(&drawing);
    if (!ok)
        json_decref(described);
    return ok ? described : NULL;
}

static void add_styles(json_t *object, const kz_overlay_style *styles, int count) {
    for (const kz_overlay_style *style = styles; style < styles + count; style++)
        json_object_set_new(object, style->name,
                            json_pack("{ss* si sf sf sf}", "key", style->key, "colour",
                                      (int)style->colour, "size", style->size, "opacity",
                                      style->opacity, "rim", style->rim_opacity));
}

json_t *kz_report_overlay_styles(void) {
    json_t *object = json_object();
    add_styles(object, kz_line_styles, KZ_LINE_KINDS);
    add_styles(object, kz_mark_styles, KZ_MARK_KINDS);
    add_styles(object, kz_label_styles, KZ_LABEL_KINDS);
    return object;
}
