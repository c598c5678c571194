#include "report/overlay/layout.h"

#include "report/overlay/graticule.h"
#include "report/overlay/labels.h"

#include <math.h>
#include <stdlib.h>

/* Where the borders of states have less room than this, they would crowd out the map. */
enum { PIXELS_A_STATE_BORDER = 800 };

/* In pixels: the most that simplifying moves a line, and the least side of a recorded cell's mark.
 */
#define TOLERANCE 0.25
#define LEAST_SIDE 2.0

static kz_picture_box frame_of(const kz_grid *grid, const kz_viewport *view) {
    int left = (int)fmax(round(-view->col * view->zoom_x), 0);
    int top = (int)fmax(round(-view->row * view->zoom_y), 0);
    int right = (int)fmin(round((grid->cols - view->col) * view->zoom_x), view->width);
    int bottom = (int)fmin(round((grid->rows - view->row) * view->zoom_y), view->height);
    return (kz_picture_box){left, top, right > left ? right - left : 1,
                            bottom > top ? bottom - top : 1};
}

static bool add_lines(kz_drawing *drawing, const kz_polylines *lines, const kz_viewport *view,
                      kz_polylines *drawn, kz_error *error) {
    kz_grid frame = {.rows = drawing->frame.height, .cols = drawing->frame.width};
    for (size_t line = 0; line < lines->count; line++) {
        size_t end = lines->starts[line + 1];
        kz_position last = kz_in_frame(drawing, view, lines->points[lines->starts[line]]);
        for (size_t i = lines->starts[line] + 1; i < end; i++) {
            kz_position next = kz_in_frame(drawing, view, lines->points[i]);
            if (fabs(next.x - last.x) + fabs(next.y - last.y) < 2 * TOLERANCE && i + 1 < end)
                continue;
            if (!kz_polylines_add(drawn, &frame, last, next, error))
                return false;
            last = next;
        }
    }
    kz_polylines_simplify(drawn, TOLERANCE);
    return true;
}

/* Marks that crowd together are drawn once: the first in a square of a lattice takes it, and an
 * introduction the squares around it too, so that its disc does not hide the map. */
static bool add_marks(kz_drawing *drawing, const kz_marks *marks, kz_mark_kind kind,
                      const kz_viewport *view, kz_error *error) {
    double side = kind == KZ_MARK_RECORDED ? 1 : kz_mark_styles[kind].size;
    size_t cols = (size_t)(drawing->frame.width / side) + 3;
    size_t squares = cols * ((size_t)(drawing->frame.height / side) + 3);
    bool *taken = kz_allocate(squares, sizeof *taken, error);
    drawing->marks[kind] =
        kz_allocate(marks->count < squares ? marks->count : squares, sizeof(kz_drawn_mark), error);
    bool ok = taken && drawing->marks[kind];
    for (const kz_result_introduction *cell = marks->cells;
         ok && cell < marks->cells + marks->count; cell++) {
        kz_position at =
            kz_in_frame(drawing, view, (kz_position){cell->col + 0.5, cell->row + 0.5});
        if (at.x < 0 || at.y < 0 || at.x > drawing->frame.width || at.y > drawing->frame.height)
            continue;
        size_t corner = (size_t)(at.y / side) * cols + (size_t)(at.x / side);
        if (taken[corner + cols + 1])
            continue;
        taken[corner + cols + 1] = true;
        for (size_t near = 0; kind == KZ_MARK_INTRODUCTION && near < 9; near++)
            taken[corner + near / 3 * cols + near % 3] = true;
        drawing->marks[kind][drawing->mark_counts[kind]++] = (kz_drawn_mark){at, cell->step};
    }
    free(taken);
    return ok;
}

bool kz_drawing_make(kz_drawing *drawing, const kz_overlay *overlay, const kz_viewport *view,
                     bool bare, kz_picture_box kept_clear, kz_error *error) {
    kz_drawing_free(drawing);
    drawing->frame = frame_of(overlay->grid, view);
    drawing->kept_clear = kept_clear;
    drawing->recorded_size =
        (kz_position){fmax(view->zoom_x, LEAST_SIDE), fmax(view->zoom_y, LEAST_SIDE)};
    bool ok = true;
    for (int kind = bare ? KZ_MARK_INTRODUCTION : 0; ok && kind < KZ_MARK_KINDS; kind++)
        ok = !overlay->marks[kind].count ||
             add_marks(drawing, &overlay->marks[kind], kind, view, error);
    for (int kind = 0; ok && !bare && kind < KZ_LINE_KINDS; kind++)
        ok = add_lines(drawing, &overlay->lines[kind], view, &drawing->lines[kind], error);
    if ((double)drawing->lines[KZ_LINE_STATE].count * PIXELS_A_STATE_BORDER >
        (double)drawing->frame.width * drawing->frame.height)
        kz_polylines_free(&drawing->lines[KZ_LINE_STATE]);
    if (!ok || bare || overlay->plain)
        return ok;
    ok = kz_drawing_add_graticule(drawing, overlay, view, error);
    kz_polylines_simplify(&drawing->lines[KZ_LINE_GRATICULE], TOLERANCE);
    kz_drawing_add_names(drawing, overlay, view);
    return ok;
}
