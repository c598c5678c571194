/* Writes canvases as the frames of a GIF that loops. */
#pragma once

#include "report/picture/canvas.h"

typedef struct kz_gif kz_gif;

/* The 256 colours go to that ramp, the habitat and the text. The canvas must outlive it. */
kz_gif *kz_gif_create(const char *path, const kz_canvas *canvas, kz_ramp ramp, kz_error *error);
void kz_gif_free(kz_gif *gif);

/* Adds what the canvas shows now. */
bool kz_gif_frame(kz_gif *gif, double seconds, kz_error *error);
bool kz_gif_finish(kz_gif *gif, kz_error *error);
