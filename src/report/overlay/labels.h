/* Places a drawing's labels so that none hides another. */
#pragma once

#include "report/overlay/drawing.h"

kz_drawn_label kz_label_for(kz_label_kind kind, const char *text);

/* False if it would leave the frame, or touch a label that is there. */
bool kz_drawing_add_label(kz_drawing *drawing, const kz_drawn_label *label);

/* Where a position in cells lies in the frame, and the reverse. */
static inline kz_position kz_in_frame(const kz_drawing *drawing, const kz_viewport *view,
                                      kz_position cells) {
    return (kz_position){(cells.x - view->col) * view->zoom_x - drawing->frame.x,
                         (cells.y - view->row) * view->zoom_y - drawing->frame.y};
}

static inline kz_position kz_in_cells(const kz_drawing *drawing, const kz_viewport *view,
                                      kz_position pixels) {
    return (kz_position){(pixels.x + drawing->frame.x) / view->zoom_x + view->col,
                         (pixels.y + drawing->frame.y) / view->zoom_y + view->row};
}

/* The basemap's credit, the regions whose names fit in them, and a few of the largest towns. */
void kz_drawing_add_names(kz_drawing *drawing, const kz_overlay *overlay, const kz_viewport *view);
