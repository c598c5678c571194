/* What the user paints on a live run: treatments along a stroke, and introductions at a cell. */
#pragma once

#include "scenario/management.h"
#include "world/world.h"

typedef enum { KZ_TOOL_PAN, KZ_TOOL_TREAT, KZ_TOOL_INTRODUCE, KZ_TOOL_COUNT } kz_tool;

typedef struct {
    kz_tool tool;
    const char *population; /* the kind of host or the species whose map was shown; or NULL */
    int step;               /* at whose end it acts; the run sets it when it applies the stroke */
    double radius;          /* metres */
    int rows[KZ_MAX_PATH_POINTS], cols[KZ_MAX_PATH_POINTS];
    int count;
    int spacing; /* the least number of cells from one point to the next */
} kz_stroke;

/* The window's. It alone adds to `strokes`, and the run reads those that a request has counted. */
typedef struct {
    kz_stroke *strokes;      /* NULL if nothing can be painted */
    int count;               /* finished; one under way is the next */
    int room[KZ_TOOL_COUNT]; /* entries that the scenario can still take */
    const kz_world *world;
    kz_tool tool;
    int pixels; /* the radius */
} kz_brush;

/* The caller frees `strokes`. */
bool kz_brush_open(kz_brush *brush, const kz_scenario *scenario, const kz_world *world,
                   kz_error *error);

/* NULL, or else why there can be no stroke from there. */
const char *kz_brush_press(kz_brush *brush, const char *population, int row, int col,
                           double metres_a_pixel);
void kz_brush_drag(kz_brush *brush, int row, int col);
void kz_brush_lift(kz_brush *brush);

/* `base`, which must outlive it, with an entry for each stroke. */
kz_scenario *kz_painted_scenario(const kz_scenario *base, const kz_grid *grid,
                                 const kz_stroke *strokes, int count, kz_error *error);
