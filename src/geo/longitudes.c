#include "geo/longitudes.h"

#include <math.h>

void kz_longitudes_add(kz_longitudes *span, double west, double east) {
    for (int i = 0; i < 2; i++) {
        double turns = 360 * floor((west + (i ? 0 : 180)) / 360);
        span->west[i] = fmin(span->west[i], west - turns);
        span->east[i] = fmax(span->east[i], east - turns);
    }
}

void kz_longitudes_range(const kz_longitudes *span, double *west, double *east) {
    int shorter = span->east[1] - span->west[1] < span->east[0] - span->west[0] - 1e-6;
    *west = span->west[shorter];
    *east = span->east[shorter];
}
