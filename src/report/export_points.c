/* Sites as GeoPackage, in the grid's CRS, or as GeoJSON or GPX waypoints, in degrees. */
#include "base/path.h"
#include "geo/gdal.h"
#include "report/export_sites.h"

#include <cpl_conv.h>
#include <cpl_string.h>
#include <cpl_vsi.h>
#include <math.h>
#include <ogr_api.h>

typedef enum { GEOPACKAGE, GEOJSON, GPX } point_format;

bool kz_can_write_points(kz_error *error) {
    (void)error;
    return true;
}

static bool add_fields(OGRLayerH layer) {
    static const char *const names[] = {"x", "y", "lon", "lat", "rank", "gain"};
    bool ok = true;
    for (size_t i = 0; ok && i < sizeof names / sizeof *names; i++) {
        OGRFieldDefnH field =
            OGR_Fld_Create(names[i], strcmp(names[i], "rank") ? OFTReal : OFTInteger);
        ok = OGR_L_CreateField(layer, field, FALSE) == OGRERR_NONE;
        OGR_Fld_Destroy(field);
    }
    return ok;
}

/* A GPS shows a waypoint's name and description, and has no other fields. */
static bool add_point(OGRLayerH layer, const kz_site_table *sites, size_t i, point_format format) {
    const double row[] = {sites->x[i],   sites->y[i],   sites->lon[i],
                          sites->lat[i], (double)i + 1, sites->gain[i]};
    OGRFeatureH feature = OGR_F_Create(OGR_L_GetLayerDefn(layer));
    OGRGeometryH point = OGR_G_CreateGeometry(wkbPoint);
    const double *place = format == GEOPACKAGE ? row : row + 2;
    OGR_G_SetPoint_2D(point, 0, place[0], place[1]);
    OGR_F_SetGeometryDirectly(feature, point);
    for (int field = 0; format != GPX && field < (int)(sizeof row / sizeof *row); field++)
        if (!isnan(row[field]))
            OGR_F_SetFieldDouble(feature, field, row[field]);
    if (format == GPX) {
        OGR_F_SetFieldString(feature, OGR_F_GetFieldIndex(feature, "name"),
                             CPLSPrintf("Trap %03d", (int)i + 1));
        OGR_F_SetFieldString(feature, OGR_F_GetFieldIndex(feature, "desc"),
                             CPLSPrintf("rank %d, gain %.4g", (int)i + 1, sites->gain[i]));
    }
    bool ok = OGR_L_CreateFeature(layer, feature) == OGRERR_NONE;
    OGR_F_Destroy(feature);
    return ok;
}

static bool fill(GDALDatasetH dataset, const kz_site_table *sites, OGRSpatialReferenceH crs,
                 point_format format) {
    const char *options[] = {format == GEOJSON ? "RFC7946=YES" : NULL, NULL};
    OGRLayerH layer = GDALDatasetCreateLayer(dataset, format == GPX ? "waypoints" : "sites", crs,
                                             wkbPoint, (char **)options);
    bool ok = layer && (format == GPX || add_fields(layer)) &&
              OGR_L_StartTransaction(layer) == OGRERR_NONE;
    for (size_t i = 0; ok && i < sites->count; i++)
        ok = add_point(layer, sites, i, format);
    return ok && OGR_L_CommitTransaction(layer) == OGRERR_NONE;
}

/* GDAL's drivers make a file only where there is none, so it is made in memory. */
bool kz_write_points(const kz_site_table *sites, const kz_grid *grid, const char *path, FILE *file,
                     kz_error *error) {
    static const char *const drivers[] = {
        [GEOPACKAGE] = "GPKG", [GEOJSON] = "GeoJSON", [GPX] = "GPX"};
    point_format format = kz_has_extension(path, ".gpkg")  ? GEOPACKAGE
                          : kz_has_extension(path, ".gpx") ? GPX
                                                           : GEOJSON;
    char name[64];
    snprintf(name, sizeof name, "/vsimem/sites-%p.%s", (void *)file, drivers[format]);
    kz_gdal_enter();
    const char *system = format == GEOPACKAGE ? grid->crs : KZ_LON_LAT;
    OGRSpatialReferenceH crs = system ? kz_gdal_crs(system, error) : NULL;
    GDALDriverH driver = kz_gdal_driver(drivers[format]);
    GDALDatasetH dataset =
        driver && (crs || !system) ? GDALCreate(driver, name, 0, 0, 0, GDT_Unknown, NULL) : NULL;
    bool ok = dataset && fill(dataset, sites, crs, format);
    if (dataset)
        GDALClose(dataset);
    vsi_l_offset length = 0;
    GByte *bytes = VSIGetMemFileBuffer(name, &length, TRUE);
    ok = (ok && bytes && CPLGetLastErrorType() < CE_Failure) ||
         kz_fail(error, "cannot write %s: %s", path, CPLGetLastErrorMsg());
    if (ok)
        fwrite(bytes, 1, length, file);
    CPLFree(bytes);
    if (crs)
        OSRRelease(crs);
    kz_gdal_leave();
    return ok;
}
