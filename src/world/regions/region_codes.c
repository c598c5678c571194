#include "world/regions/region_codes.h"

#include "stats/summary.h"

#include <math.h>
#include <stdlib.h>

enum { MAX_REGIONS = 100000, MAX_CODE = 1 << 24 };

static bool is_region(const kz_layer_spec *spec, bool is_vector, bool with_all, float code) {
    if (isnan(code) || (is_vector && code == (isnan(spec->fill) ? 0 : (float)spec->fill)))
        return false;
    return code > 0 || with_all;
}

bool kz_region_codes_list(kz_region_codes *regions, const kz_scenario *scenario,
                          const kz_world *world, int layer, bool with_all, uint8_t *inside,
                          kz_error *error) {
    const kz_layer_spec *spec = &scenario->layers[layer];
    const float *codes = world->layers[layer].values;
    size_t cells = kz_grid_cells(&world->grid);
    bool is_vector = spec->file ? kz_layer_is_vector(spec) : spec->basemap;
    double *list = kz_allocate(cells, sizeof *list, error);
    *regions = (kz_region_codes){spec, world->layers[layer].names, list, 0};
    if (!list)
        return false;
    size_t count = 0;
    for (size_t cell = 0; cell < cells; cell++) {
        inside[cell] &= is_region(spec, is_vector, with_all, codes[cell]);
        if (inside[cell] && (!count || list[count - 1] != codes[cell]))
            list[count++] = codes[cell];
    }
    kz_sort(list, count);
    size_t different = 0;
    double odd = 0;
    for (size_t i = 0; i < count; i++) {
        odd = list[i] != floor(list[i]) || fabs(list[i]) > MAX_CODE ? list[i] : odd;
        if (!different || list[i] != list[different - 1])
            list[different++] = list[i];
    }
    if (odd != 0)
        return kz_refuse(error,
                         "%s holds %.9g, and a region's code must be a whole number up to %d; "
                         "longer codes can be names, in an attribute of text",
                         spec->source, odd, MAX_CODE);
    if (!different || different > MAX_REGIONS)
        return kz_refuse(error, "%s has %zu regions on the grid, and must have from 1 to %d",
                         spec->source, different, MAX_REGIONS);
    regions->count = (int)different;
    return true;
}

static int by_value(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int32_t kz_region_with_code(const kz_region_codes *regions, double code) {
    const double *found =
        bsearch(&code, regions->codes, (size_t)regions->count, sizeof code, by_value);
    return found ? (int32_t)(found - regions->codes) : KZ_NO_REGION;
}
