#include "geo/projection.h"

#include "geo/gdal.h"

#include <math.h>

bool kz_projection_adopt(kz_grid *grid, const char *crs, const char *name, kz_error *error) {
    kz_gdal_enter();
    OGRSpatialReferenceH parsed = kz_gdal_crs(crs, error);
    if (parsed && name)
        OSRSetProjCS(parsed, name);
    bool ok = parsed && kz_gdal_adopt_crs(grid, parsed, error);
    if (parsed)
        OSRRelease(parsed);
    kz_gdal_leave();
    return ok;
}

kz_coordinate_transform *kz_coordinate_transform_find(const char *from, const char *to,
                                                      kz_error *error) {
    kz_gdal_enter();
    OGRSpatialReferenceH source = kz_gdal_crs(from, error);
    OGRSpatialReferenceH target = source ? kz_gdal_crs(to, error) : NULL;
    /* GDAL's cache of transforms goes by these options. Any negative accuracy means no limit, and
     * an unusual one keeps ours apart from the host's, which may use grids from the network. */
    OGRCoordinateTransformationOptionsH options = OCTNewCoordinateTransformationOptions();
    OCTCoordinateTransformationOptionsSetDesiredAccuracy(options, kz_gdal_trusting() ? -1 : -2);
    OGRCoordinateTransformationH transform =
        target ? OCTNewCoordinateTransformationEx(source, target, options) : NULL;
    OCTDestroyCoordinateTransformationOptions(options);
    if (target && !transform)
        kz_error_set(error, KZ_BAD_INPUT,
                     "no transformation is known from \"%s\" to \"%s\"; check each CRS",
                     OSRGetName(source), OSRGetName(target));
    if (target)
        OSRRelease(target);
    if (source)
        OSRRelease(source);
    kz_gdal_leave();
    return (kz_coordinate_transform *)transform;
}

kz_coordinate_transform *kz_coordinate_transform_copy(kz_coordinate_transform *transform) {
    OGRCoordinateTransformationH copy = NULL;
    kz_gdal_enter();
#pragma omp critical(kz_transform_copy)
    copy = OCTClone((OGRCoordinateTransformationH)transform);
    kz_gdal_leave();
    return (kz_coordinate_transform *)copy;
}

void kz_coordinate_transform_free(kz_coordinate_transform *transform) {
    if (transform)
        OCTDestroyCoordinateTransformation((OGRCoordinateTransformationH)transform);
}

void kz_coordinate_transform_apply(kz_coordinate_transform *transform, size_t count, double *x,
                                   double *y) {
    kz_gdal_enter();
    for (size_t i = 0; transform && i < count; i++)
        if (!isfinite(x[i]) || !isfinite(y[i]) ||
            !OCTTransform((OGRCoordinateTransformationH)transform, 1, x + i, y + i, NULL))
            x[i] = y[i] = NAN;
    kz_gdal_leave();
}
