/* Paints a map over its habitat. */
#pragma once

#include "report/picture/canvas.h"
#include "report/picture/samples.h"
#include "report/picture/scale.h"

typedef struct kz_painter kz_painter;

/* For the box `area` of a canvas. The scene must outlive the painter. */
kz_painter *kz_painter_create(const kz_scene *scene, kz_picture_box area, kz_error *error);
void kz_painter_free(kz_painter *painter);

/* `view` has the size of the area. The samples may have been taken for another view: they are drawn
 * where they belong, so that a window can pan before new ones come. */
bool kz_painter_paint(kz_painter *painter, kz_canvas *canvas, const kz_viewport *view,
                      const kz_samples *samples, const kz_scale *scale, kz_error *error);
