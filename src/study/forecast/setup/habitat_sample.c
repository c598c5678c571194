#include "study/forecast/setup/habitat_sample.h"

#include "study/starter/habitat_values.h"
#include "world/layers/layer_reader.h"
#include "world/world_grid.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_CELLS_SAMPLED = 1 << 20 };

static bool check_for_codes(const char *path, const kz_grid *grid, float *values,
                            const kz_undeclared_nodata *nodata, kz_error *error) {
    for (size_t i = 0; i < kz_grid_cells(grid); i++) {
        for (size_t mark = 0; mark < nodata->count; mark++)
            values[i] = values[i] == (float)nodata->values[mark] ? NAN : values[i];
        if (values[i] > floorf(values[i]))
            return true;
    }
    kz_value_tally tally = {0};
    for (int row = 0; row < grid->rows; row++)
        kz_tally_row(&tally, values + (size_t)row * (size_t)grid->cols, grid->cols);
    return kz_refuse_possible_codes(&tally, path, error);
}

bool kz_sample_habitat(const kz_scenario *scenario, bool is_explained, kz_undeclared_nodata *nodata,
                       kz_error *error) {
    *nodata = (kz_undeclared_nodata){0};
    int index = scenario->forecast->habitat;
    const kz_layer_spec *layer = index == KZ_NO_LAYER ? NULL : &scenario->layers[index];
    if (!layer || !layer->file || kz_layer_is_vector(layer) || kz_layer_recodes(layer))
        return true;
    kz_fill_search search = KZ_NEW_FILL_SEARCH;
    kz_raster_source source = kz_layer_raster(layer, layer->file);
    source.warp = KZ_WARP_NEAREST;
    source.fill_search = &search;
    kz_grid grid = {0};
    if (!kz_world_grid(scenario, &grid, error))
        return false;
    grid = kz_grid_rescaled(&grid, 1, MOST_CELLS_SAMPLED);
    float *values = kz_layer_allocate(&grid, error);
    kz_raster *raster = values ? kz_raster_open(&source, NULL, error) : NULL;
    bool ok =
        raster && kz_raster_read(raster, layer->band ? layer->band : 1, &grid, values, NULL, error);
    if (ok && !layer->real_values.count)
        nodata->count = (size_t)kz_fill_search_list(&search, KZ_MAP_OF_ANYTHING, nodata->values);
    ok = ok && (is_explained || check_for_codes(layer->file, &grid, values, nodata, error));
    kz_raster_close(raster);
    free(values);
    kz_grid_free(&grid);
    return ok;
}
