#include "api/commands/bench_weather.h"

#include "world/layers/noise.h"

#include <math.h>
#include <stdlib.h>

enum { WEEKS = 52, CELL_METRES = 8000, MARGIN = 2, PATCH_CELLS = 25, MOST_CELLS = 1 << 12 };

/* The best weeks are in winter, and within a week the values have a deviation of 25. */
static uint8_t weather_of(int week, float noise) {
    return (uint8_t)(166 + 38 * cos(2 * M_PI * week / WEEKS) + 86 * (noise - 0.5));
}

bool kz_bench_weather(const kz_grid_spec *grid, kz_memory_raster *weather, kz_error *error) {
    const double plain[] = {0, 0, grid->cols * grid->cell_size, grid->rows * grid->cell_size};
    const double *bounds = grid->bounds.count ? grid->bounds.values : plain;
    double cols = ceil((bounds[2] - bounds[0]) / CELL_METRES) + 2 * MARGIN;
    double rows = ceil((bounds[3] - bounds[1]) / CELL_METRES) + 2 * MARGIN;
    if (!(cols <= MOST_CELLS && rows <= MOST_CELLS))
        return kz_refuse(error, "the grid is too wide for generated weather");
    kz_grid own = {(int)rows,
                   (int)cols,
                   bounds[0] - MARGIN * CELL_METRES,
                   bounds[3] + MARGIN * CELL_METRES,
                   CELL_METRES,
                   CELL_METRES,
                   .metres_per_unit = 1};
    size_t cells = kz_grid_cells(&own);
    uint8_t *bands = kz_allocate(WEEKS * cells, sizeof *bands, error);
    float *noise = kz_allocate(cells, sizeof *noise, error);
    bool ok = bands && noise;
    for (int week = 0; ok && week < WEEKS; week++) {
        ok = kz_noise(&own, (uint64_t)week, PATCH_CELLS * CELL_METRES, noise, error);
        for (size_t i = 0; i < cells; i++)
            bands[(size_t)week * cells + i] = weather_of(week, noise[i]);
    }
    free(noise);
    *weather = (kz_memory_raster){bands,
                                  KZ_VALUES_UINT8,
                                  WEEKS,
                                  own.rows,
                                  own.cols,
                                  .placed = true,
                                  .bounds = {own.west, own.north - rows * CELL_METRES,
                                             own.west + cols * CELL_METRES, own.north},
                                  .crs = grid->crs};
    return ok;
}
