/* An overlay as one view shows it: lines, marks and labels in pixels, for Cairo and SVG alike. */
#pragma once

#include "report/overlay/overlay.h"
#include "report/picture/palette.h"
#include "report/picture/viewport.h"

/* A line or mark lies on a darker and wider one, which keeps it visible on the palest colours. */
typedef struct {
    const char *name;
    const char *key; /* in a legend; NULL if it needs none */
    kz_colour colour;
    double size, opacity; /* a line's width, a mark's diameter or a font's size, in pixels */
    double rim_opacity;
} kz_overlay_style;

typedef enum {
    KZ_LABEL_COORDINATE,
    KZ_LABEL_TOWN,
    KZ_LABEL_REGION,
    KZ_LABEL_CREDIT,
    KZ_LABEL_KINDS,
} kz_label_kind;

extern const kz_overlay_style kz_line_styles[KZ_LINE_KINDS], kz_mark_styles[KZ_MARK_KINDS],
    kz_label_styles[KZ_LABEL_KINDS];

typedef struct {
    kz_label_kind kind;
    kz_position middle, place; /* of the text, and of what it names */
    double width;              /* estimated */
    char text[64];
} kz_drawn_label;

typedef struct {
    kz_position position;
    int step;
} kz_drawn_mark;

enum { KZ_MOST_LABELS = 96 };

/* Starts as zeros. Positions are from the corner of `frame`. */
typedef struct {
    kz_picture_box frame;      /* the part of the view that the grid fills */
    kz_picture_box kept_clear; /* of labels; in the view */
    kz_polylines lines[KZ_LINE_KINDS];
    kz_drawn_mark *marks[KZ_MARK_KINDS];
    size_t mark_counts[KZ_MARK_KINDS];
    kz_position recorded_size; /* of a recorded cell's mark */
    kz_drawn_label labels[KZ_MOST_LABELS];
    int label_count;
} kz_drawing;

void kz_drawing_free(kz_drawing *drawing);
