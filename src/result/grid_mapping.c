#include "result/coordinates.h"

#include <hdf5_hl.h>
#include <ogr_srs_api.h>

/* CF's names for the projections that it shares with most habitat maps. The WKT, which every CRS
 * gets, is the authority. */
static const struct {
    const char *projection, *name;
    const char *parameters[3][2]; /* in WKT, in CF */
    bool two_parallels;
} mappings[] = {
    {SRS_PT_TRANSVERSE_MERCATOR,
     "transverse_mercator",
     {{SRS_PP_CENTRAL_MERIDIAN, "longitude_of_central_meridian"},
      {SRS_PP_LATITUDE_OF_ORIGIN, "latitude_of_projection_origin"},
      {SRS_PP_SCALE_FACTOR, "scale_factor_at_central_meridian"}},
     false},
    {SRS_PT_ALBERS_CONIC_EQUAL_AREA,
     "albers_conical_equal_area",
     {{SRS_PP_LONGITUDE_OF_CENTER, "longitude_of_central_meridian"},
      {SRS_PP_LATITUDE_OF_CENTER, "latitude_of_projection_origin"}},
     true},
    {SRS_PT_LAMBERT_CONFORMAL_CONIC_2SP,
     "lambert_conformal_conic",
     {{SRS_PP_CENTRAL_MERIDIAN, "longitude_of_central_meridian"},
      {SRS_PP_LATITUDE_OF_ORIGIN, "latitude_of_projection_origin"}},
     true},
    {SRS_PT_LAMBERT_AZIMUTHAL_EQUAL_AREA,
     "lambert_azimuthal_equal_area",
     {{SRS_PP_LONGITUDE_OF_CENTER, "longitude_of_projection_origin"},
      {SRS_PP_LATITUDE_OF_CENTER, "latitude_of_projection_origin"}},
     false},
    {SRS_PT_AZIMUTHAL_EQUIDISTANT,
     "azimuthal_equidistant",
     {{SRS_PP_LONGITUDE_OF_CENTER, "longitude_of_projection_origin"},
      {SRS_PP_LATITUDE_OF_CENTER, "latitude_of_projection_origin"}},
     false},
    {SRS_PT_CYLINDRICAL_EQUAL_AREA,
     "lambert_cylindrical_equal_area",
     {{SRS_PP_CENTRAL_MERIDIAN, "longitude_of_central_meridian"},
      {SRS_PP_STANDARD_PARALLEL_1, "standard_parallel"}},
     false},
    {SRS_PT_SINUSOIDAL,
     "sinusoidal",
     {{SRS_PP_LONGITUDE_OF_CENTER, "longitude_of_projection_origin"}},
     false},
    {SRS_PT_MERCATOR_1SP,
     "mercator",
     {{SRS_PP_CENTRAL_MERIDIAN, "longitude_of_projection_origin"},
      {SRS_PP_SCALE_FACTOR, "scale_factor_at_projection_origin"}},
     false},
    {SRS_PT_MERCATOR_2SP,
     "mercator",
     {{SRS_PP_CENTRAL_MERIDIAN, "longitude_of_projection_origin"},
      {SRS_PP_STANDARD_PARALLEL_1, "standard_parallel"}},
     false},
    {SRS_PT_STEREOGRAPHIC,
     "stereographic",
     {{SRS_PP_CENTRAL_MERIDIAN, "longitude_of_projection_origin"},
      {SRS_PP_LATITUDE_OF_ORIGIN, "latitude_of_projection_origin"},
      {SRS_PP_SCALE_FACTOR, "scale_factor_at_projection_origin"}},
     false},
    /* CF has no name for the double projection. Across the Netherlands the two differ by metres. */
    {SRS_PT_OBLIQUE_STEREOGRAPHIC,
     "stereographic",
     {{SRS_PP_CENTRAL_MERIDIAN, "longitude_of_projection_origin"},
      {SRS_PP_LATITUDE_OF_ORIGIN, "latitude_of_projection_origin"},
      {SRS_PP_SCALE_FACTOR, "scale_factor_at_projection_origin"}},
     false},
    {SRS_PT_POLAR_STEREOGRAPHIC,
     "polar_stereographic",
     {{SRS_PP_CENTRAL_MERIDIAN, "straight_vertical_longitude_from_pole"}},
     false},
};

/* WKT's latitude is the pole, with a scale factor, or else the parallel of true scale. */
static bool put_pole(hid_t crs, OGRSpatialReferenceH system) {
    double latitude = OSRGetNormProjParm(system, SRS_PP_LATITUDE_OF_ORIGIN, 90, NULL);
    return kz_h5_put_double(crs, "latitude_of_projection_origin", copysign(90, latitude)) &&
           (fabs(latitude) < 90
                ? kz_h5_put_double(crs, "standard_parallel", latitude)
                : kz_h5_put_double(crs, "scale_factor_at_projection_origin",
                                   OSRGetProjParm(system, SRS_PP_SCALE_FACTOR, 1, NULL)));
}

/* Web Mercator, which a checkpoint of 0.1 keeps, projects a sphere, whatever its datum's ellipsoid.
 */
static double semi_minor_axis(OGRSpatialReferenceH system) {
    const char *formula = OSRGetAttrValue(system, "EXTENSION", 1);
    return formula && strstr(formula, "+a=6378137 +b=6378137") ? OSRGetSemiMajor(system, NULL)
                                                               : OSRGetSemiMinor(system, NULL);
}

static bool put_mapping(hid_t crs, OGRSpatialReferenceH system, size_t index) {
    bool ok =
        kz_h5_put_chars(crs, "grid_mapping_name", mappings[index].name) &&
        kz_h5_put_double(crs, "false_easting",
                         OSRGetProjParm(system, SRS_PP_FALSE_EASTING, 0, NULL)) &&
        kz_h5_put_double(crs, "false_northing",
                         OSRGetProjParm(system, SRS_PP_FALSE_NORTHING, 0, NULL)) &&
        kz_h5_put_double(crs, "semi_major_axis", OSRGetSemiMajor(system, NULL)) &&
        kz_h5_put_double(crs, "semi_minor_axis", semi_minor_axis(system)) &&
        kz_h5_put_double(crs, "longitude_of_prime_meridian", OSRGetPrimeMeridian(system, NULL));
    for (int i = 0; ok && i < 3 && mappings[index].parameters[i][0]; i++) {
        const char *const *names = mappings[index].parameters[i];
        ok = kz_h5_put_double(crs, names[1], OSRGetNormProjParm(system, names[0], 0, NULL));
    }
    if (strcmp(mappings[index].projection, SRS_PT_POLAR_STEREOGRAPHIC) == 0)
        return ok && put_pole(crs, system);
    if (!ok || !mappings[index].two_parallels)
        return ok;
    double parallels[] = {OSRGetNormProjParm(system, SRS_PP_STANDARD_PARALLEL_1, 0, NULL),
                          OSRGetNormProjParm(system, SRS_PP_STANDARD_PARALLEL_2, 0, NULL)};
    return H5LTset_attribute_double(crs, ".", "standard_parallel", parallels, 2) >= 0;
}

bool kz_write_grid_mapping(hid_t crs, const char *wkt) {
    bool ok = true;
    OGRSpatialReferenceH system = OSRNewSpatialReference(wkt);
    const char *projection = system ? OSRGetAttrValue(system, "PROJECTION", 0) : NULL;
    for (size_t i = 0; projection && i < sizeof mappings / sizeof *mappings; i++)
        if (strcmp(projection, mappings[i].projection) == 0) {
            ok = put_mapping(crs, system, i);
            break;
        }
    OSRDestroySpatialReference(system);
    return ok;
}
