/* Finds the basemap's files. */
#include "io/basemap/basemap.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static bool is_regions(kz_basemap_part part) {
    return part == KZ_BASEMAP_COUNTRIES || part == KZ_BASEMAP_STATES;
}

static const char *variable_of(kz_basemap_part part) {
    return is_regions(part) ? "KUDZU_REGIONS" : "KUDZU_BASEMAP";
}

const char *kz_basemap_path(kz_basemap_part part, char path[PATH_MAX]) {
    static const char *const names[] = {
        [KZ_BASEMAP_LAND] = "land",
        [KZ_BASEMAP_COUNTRY_BORDERS] = "admin_0_boundary_lines_land",
        [KZ_BASEMAP_STATE_BORDERS] = "admin_1_states_provinces_lines",
        [KZ_BASEMAP_TOWNS] = "populated_places_simple",
    };
    const char *given = getenv(variable_of(part));
    const char *place = given && *given ? given : is_regions(part) ? KUDZU_REGIONS : KUDZU_BASEMAP;
    if (is_regions(part))
        snprintf(path, PATH_MAX, "%s", place);
    else
        snprintf(path, PATH_MAX, "%s/ne_10m_%s.shp", place, names[part]);
    return path;
}

bool kz_basemap_require(kz_basemap_part part, kz_error *error) {
#ifdef KUDZU_WITHOUT_GDAL
    (void)part;
    return kz_refuse(error, "the basemap needs GDAL, and this kudzu was built without it");
#else
    char path[PATH_MAX];
    if (access(kz_basemap_path(part, path), R_OK) != 0)
        return kz_refuse(
            error, "the basemap's %s is missing. Install the package %s, or set %s to %s", path,
            is_regions(part) ? "qgis-common" : "libmagics++-data", variable_of(part),
            is_regions(part) ? "QGIS's world_map.gpkg"
                             : "a folder of Natural Earth's 1:10m shapefiles");
    return !is_regions(part) || kz_basemap_require(KZ_BASEMAP_LAND, error);
#endif
}
