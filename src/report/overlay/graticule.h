/* Labelled meridians and parallels, or ticks of x and y on a grid that is not on Earth. */
#pragma once

#include "report/overlay/drawing.h"

bool kz_drawing_add_graticule(kz_drawing *drawing, const kz_overlay *overlay,
                              const kz_viewport *view, kz_error *error);
