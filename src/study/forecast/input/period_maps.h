/* A layer's map for a period. Nothing that is dated after `until` is read. */
#pragma once

#include "study/forecast/input/dated_layer.h"
#include "study/forecast/input/loading.h"

typedef struct {
    kz_loading *loading;
    int index; /* of the layer */
    kz_dated_layer layer;
    int known;     /* slices that begin by `until` */
    int only;      /* the slice that `map` holds, or -1 if it has several */
    int uncovered; /* periods that got the nearest map */
    float *map;    /* the last one given */
} kz_period_maps;

/* It must not move once open. Close it also after a failure. */
bool kz_period_maps_open(kz_period_maps *maps, kz_loading *loading, int layer);

/* Makes `map` the mean over the period's days, with NaN for gaps. It is a new map that the history
 * owns, or else the last one again. */
bool kz_period_maps_read(kz_period_maps *maps, int period);

void kz_period_maps_close(kz_period_maps *maps);
