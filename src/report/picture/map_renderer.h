/* Draws a map over its habitat. */
#pragma once

#include "report/picture/canvas.h"
#include "report/picture/samples.h"
#include "report/picture/scale.h"

typedef struct kz_map_renderer kz_map_renderer;

/* For the box `area` of a canvas. The scene must outlive the renderer. */
kz_map_renderer *kz_map_renderer_create(const kz_scene *scene, kz_picture_box area,
                                        kz_error *error);
void kz_map_renderer_free(kz_map_renderer *renderer);

/* `view` has the size of the area. The samples may have been taken for another view: they are drawn
 * where they belong, so that a window can pan before new ones come. */
bool kz_map_renderer_draw(kz_map_renderer *renderer, kz_canvas *canvas, const kz_viewport *view,
                          const kz_samples *samples, const kz_scale *scale, kz_error *error);
