/* Lays an overlay out for a view. */
#pragma once

#include "report/overlay/drawing.h"

/* Replaces the drawing. `bare` leaves out all but the introductions. */
bool kz_drawing_make(kz_drawing *drawing, const kz_overlay *overlay, const kz_viewport *view,
                     bool bare, kz_picture_box kept_clear, kz_error *error);
