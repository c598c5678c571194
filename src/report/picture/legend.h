/* What makes a map readable: its legend and its scale bar. */
#pragma once

#include "report/picture/canvas.h"
#include "report/picture/scale.h"

/* A column from the top of `place`, whose height is ignored. Gives the y below it. */
int kz_draw_legend(kz_canvas *canvas, kz_picture_box place, const kz_scene *scene,
                   const kz_result_map *map, const kz_scale *scale);

/* It lies over the map in `area`. */
void kz_draw_scale_bar(kz_canvas *canvas, kz_picture_box area, const kz_viewport *view,
                       const kz_grid *grid);
