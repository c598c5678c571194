/* Gathers stretches of longitude, to find the shortest range that holds them: from -180 to 180, or
 * from 0 to 360 where that spares a map most of the world. */
#pragma once

typedef struct {
    double west[2], east[2];
} kz_longitudes;

#define KZ_NO_LONGITUDES ((kz_longitudes){{720, 720}, {-720, -720}})

void kz_longitudes_add(kz_longitudes *span, double west, double east);
void kz_longitudes_range(const kz_longitudes *span, double *west, double *east);
