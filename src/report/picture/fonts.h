/* DejaVu Sans is built into the program, so pictures are the same on a machine with no fonts. */
#pragma once

#include <cairo.h>
#include <stdbool.h>

/* NULL if memory runs out. The caller destroys it. */
cairo_font_face_t *kz_font_open(bool bold);
