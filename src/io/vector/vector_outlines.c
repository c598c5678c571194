/* The lines and polygons' rings of a vector file, to be drawn. */
#include "io/vector/vector.h"
#include "io/vector/vector_features.h"

#include <cpl_string.h>

static bool trace(OGRGeometryH shape, const kz_grid *grid, kz_polylines *lines, kz_error *error) {
    bool ok = true;
    if (OGR_G_GetDimension(shape) == 2) {
        for (int i = 0; ok && i < OGR_G_GetGeometryCount(shape); i++)
            ok = trace(OGR_G_GetGeometryRef(shape, i), grid, lines, error);
        return ok;
    }
    kz_position last = {0};
    for (int i = 0, count = OGR_G_GetPointCount(shape); ok && i < count; i++) {
        kz_position next = kz_position_of(grid, OGR_G_GetX(shape, i), OGR_G_GetY(shape, i));
        ok = i == 0 || kz_polylines_add(lines, grid, last, next, error);
        last = next;
    }
    return ok;
}

/* Adds to the count of the file's lines and polygons, on the map or not. */
static bool trace_layer(const kz_vector_source *source, const kz_grid *grid, kz_polylines *lines,
                        size_t *shapes, const kz_notes *notes, kz_error *error) {
    kz_features file = {0};
    bool ok = kz_features_read(&file, source, grid, notes, error);
    for (size_t i = 0; ok && i < file.part_count; i++)
        if (file.parts[i].dimension > 0) {
            ++*shapes;
            ok = trace(file.parts[i].shape, grid, lines, error);
        }
    kz_features_free(&file);
    return ok;
}

bool kz_outlines_read(const char *path, const kz_grid *grid, kz_polylines *lines,
                      const kz_notes *notes, kz_error *error) {
    const double tolerance = 0.02; /* cells: a pixel, at the window's closest */
    kz_polylines own = {0};
    size_t shapes = 0;
    kz_gdal_enter();
    char **layers = NULL;
    bool ok = kz_vector_layers(path, &layers, error);
    for (char **layer = layers; ok && layer && *layer; layer++)
        ok = trace_layer(&(kz_vector_source){.path = path, .layer = *layer}, grid, &own, &shapes,
                         notes, error);
    CSLDestroy(layers);
    kz_gdal_leave();
    if (ok && !shapes)
        ok = kz_refuse(error,
                       "%s holds no lines or polygons to outline. Points are drawn by --sightings",
                       path);
    if (ok && !own.count)
        kz_note(notes, KZ_WARNING,
                "%s has no line on the map, so nothing of it is drawn. Check its CRS", path);
    kz_polylines_simplify(&own, tolerance);
    ok = ok && kz_polylines_append(lines, &own, grid, error);
    kz_polylines_free(&own);
    return ok;
}
