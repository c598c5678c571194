#include "io/table/table_layers.h"

#include "base/path.h"
#include "base/text.h"
#include "geo/gdal_open.h"
#include "io/table/table_headings.h"

#include <cpl_conv.h>
#include <cpl_minixml.h>
#include <cpl_string.h>
#include <fnmatch.h>
#include <ogr_api.h>
#include <string.h>

enum { HEAD_ROWS = 128 };

/* GDAL would guess at a header and at types, and titles mislead it. It reads a sheet when that is
 * first used, so these hold both for opening and for writing. */
static void keep_cells_as_text(bool on) {
    CPLSetThreadLocalConfigOption("OGR_XLSX_HEADERS", on ? "DISABLE" : NULL);
    CPLSetThreadLocalConfigOption("OGR_XLSX_FIELD_TYPES", on ? "STRING" : NULL);
}

static bool has_driver(GDALDatasetH dataset, const char *names) {
    return kz_is_among(GDALGetDriverShortName(GDALGetDatasetDriver(dataset)), names);
}

static bool is_intact(const char *path, kz_error *error) {
    return CPLGetLastErrorType() != CE_Failure ||
           kz_refuse(error, "%s is damaged or incomplete (%s); download or save it again", path,
                     CPLGetLastErrorMsg());
}

static bool is_points(OGRwkbGeometryType type) {
    return wkbFlatten(type) == wkbPoint || wkbFlatten(type) == wkbMultiPoint;
}

static void add_geometry(kz_table_part *part, OGRwkbGeometryType type) {
    if (is_points(type))
        part->kind = KZ_PART_POINTS;
    else
        part->has_shapes |= type != wkbNone;
}

static void find_kind(kz_table_part *part) {
    part->kind = KZ_PART_ATTRIBUTES;
    if (wkbFlatten(OGR_L_GetGeomType(part->layer)) != wkbUnknown) {
        add_geometry(part, OGR_L_GetGeomType(part->layer));
        return;
    }
    OGR_L_ResetReading(part->layer);
    for (OGRFeatureH each; (each = OGR_L_GetNextFeature(part->layer)); OGR_F_Destroy(each))
        if (OGR_F_GetGeometryRef(each))
            add_geometry(part, OGR_G_GetGeometryType(OGR_F_GetGeometryRef(each)));
}

/* A GeoPackage calls a missing CRS "Undefined". */
static bool find_crs(kz_table_part *part, kz_error *error) {
    OGRSpatialReferenceH crs = OGR_L_GetSpatialRef(part->layer);
    part->axes[0] = "geometry x";
    part->axes[1] = "geometry y";
    if (!crs || (OSRGetName(crs) && STARTS_WITH_CI(OSRGetName(crs), "Undefined")))
        return true;
    const char *code = OSRGetAuthorityCode(crs, NULL);
    if (code && OSRIsGeographic(crs) && kz_is_among(code, "4326|4979|CRS84")) {
        part->axes[0] = "geometry longitude";
        part->axes[1] = "geometry latitude";
        return true;
    }
    kz_grid system = {0};
    bool ok = kz_gdal_adopt_crs(&system, crs, error);
    part->crs = system.crs;
    return ok;
}

static bool add_layer(kz_table_parts *parts, GDALDatasetH dataset, OGRLayerH layer,
                      const char *member, kz_error *error) {
    const char *own = OGR_L_GetName(layer);
    char name[512] = "";
    kz_append(name, sizeof name, "%s", member ? member : own);
    if (member && GDALDatasetGetLayerCount(dataset) > 1)
        kz_append(name, sizeof name, "/%s", own);
    kz_table_part *part = kz_table_parts_add(parts, name, error);
    if (!part)
        return false;
    GDALReferenceDataset(dataset);
    part->dataset = dataset;
    part->layer = layer;
    if (has_driver(dataset, "XLSX")) {
        part->kind = KZ_PART_SHEET;
        return true;
    }
    find_kind(part);
    /* The points of a track are where the surveyor walked. */
    part->only_if_named =
        (has_driver(dataset, "GPX") && strcmp(own, "waypoints") != 0) ||
        (GDALDatasetGetLayerCount(dataset) > 1 && OGR_L_GetFeatureCount(layer, TRUE) == 0);
    return is_intact(parts->path, error) && (part->kind != KZ_PART_POINTS || find_crs(part, error));
}

/* GDAL opens the shapes alone, and every absence would then be a sighting. */
static bool has_attributes(GDALDatasetH dataset, const char *path, kz_error *error) {
    if (!has_driver(dataset, "ESRI Shapefile"))
        return true;
    char **files = GDALGetFileList(dataset);
    bool found = false;
    for (char **each = files; each && *each; each++)
        found |= kz_has_extension(*each, ".dbf");
    CSLDestroy(files);
    return found || kz_refuse(error,
                              "%s: the shapefile's .dbf, which holds its columns, is missing or "
                              "damaged; put it beside the .shp",
                              path);
}

bool kz_table_layers_list(kz_table_parts *parts, const char *member, const char *member_path,
                          kz_error *error) {
    keep_cells_as_text(true);
    CPLErrorReset();
    GDALDatasetH dataset =
        member ? kz_gdal_open_checked(member_path, GDAL_OF_VECTOR | GDAL_OF_VERBOSE_ERROR)
               : kz_gdal_open(parts->path, GDAL_OF_VECTOR, error);
    keep_cells_as_text(false);
    if (!dataset && member)
        return kz_has_extension(member, ".json") || /* a download's description */
               kz_refuse(error,
                         "%s: %s in it cannot be read (%s); unpack the archive, and name that file",
                         parts->path, member, CPLGetLastErrorMsg());
    if (!dataset)
        return false;
    bool ok = (!has_driver(dataset, "XLSX") || is_intact(parts->path, error)) &&
              has_attributes(dataset, parts->path, error);
    CPLErrorReset();
    for (int i = 0; ok && i < GDALDatasetGetLayerCount(dataset); i++)
        ok = add_layer(parts, dataset, GDALDatasetGetLayer(dataset, i), member, error);
    GDALReleaseDataset(dataset);
    return ok;
}

/* GDAL counts every workbook's days from 1900, and early Excel for the Mac counted from 1904. */
static bool counts_days_from_1904(GDALDatasetH dataset) {
    if (!has_driver(dataset, "XLSX"))
        return false;
    const char *name = GDALGetDescription(dataset);
    CPLXMLNode *book = CPLParseXMLFile(STARTS_WITH(name, "XLSX:/vsizip/")
                                           ? CPLSPrintf("%s/xl/workbook.xml", strchr(name, '/'))
                                           : CPLSPrintf("/vsizip/{%s}/xl/workbook.xml", name));
    CPLStripXMLNamespace(book, NULL, TRUE);
    bool late = book && CPLTestBoolean(CPLGetXMLValue(book, "=workbook.workbookPr.date1904", "0"));
    CPLDestroyXMLNode(book);
    return late;
}

static bool has_date_cell(OGRFeatureH row) {
    for (int i = 0; i < OGR_F_GetFieldCount(row); i++)
        if (fnmatch("[12][0-9][0-9][0-9]/[01][0-9]/[0-3][0-9]*", OGR_F_GetFieldAsString(row, i),
                    0) == 0)
            return true;
    return false;
}

static void put_field(FILE *text, const char *field, bool first) {
    if (!first)
        putc_unlocked('\t', text);
    for (; *field; field++)
        putc_unlocked((unsigned char)*field < ' ' ? ' ' : *field, text);
}

/* A field that is no attribute keeps its place, without a heading or values. */
static void put_header(const kz_table_part *part, FILE *text) {
    OGRFeatureDefnH fields = OGR_L_GetLayerDefn(part->layer);
    bool points = part->kind == KZ_PART_POINTS;
    if (points)
        fprintf(text, "%s\t%s", part->axes[0], part->axes[1]);
    for (int i = 0; i < OGR_FD_GetFieldCount(fields); i++) {
        const char *heading = kz_attribute_heading(part->dataset, fields, i);
        OGRFieldDefnH field = OGR_FD_GetFieldDefn(fields, i);
        OGR_Fld_SetIgnored(field, !heading);
        /* This driver would turn an empty value of a numeric field into 0. */
        if (has_driver(part->dataset, "LIBKML") && OGR_Fld_GetType(field) != OFTDateTime)
            OGR_Fld_SetType(field, OFTString);
        put_field(text, heading ? heading : "", i == 0 && !points);
    }
    fputc('\n', text);
}

static void put_attributes(OGRFeatureH feature, bool first, FILE *text) {
    for (int i = 0; i < OGR_F_GetFieldCount(feature); i++) {
        OGRFieldDefnH field = OGR_F_GetFieldDefnRef(feature, i);
        /* A shapefile would give the year 2020 as 2020.000000. */
        bool padded = OGR_Fld_GetType(field) == OFTReal && OGR_Fld_GetWidth(field) > 0 &&
                      OGR_F_IsFieldSetAndNotNull(feature, i);
        put_field(text,
                  OGR_Fld_IsIgnored(field) ? ""
                  : padded                 ? CPLSPrintf("%.15g", OGR_F_GetFieldAsDouble(feature, i))
                                           : OGR_F_GetFieldAsString(feature, i),
                  first && i == 0);
    }
    fputc('\n', text);
}

/* A row for each point, or one without coordinates. False if the shape is not made of points. */
static bool put_points(OGRFeatureH feature, OGRGeometryH shape, FILE *text) {
    if (!shape || OGR_G_IsEmpty(shape)) {
        fputc('\t', text);
    } else if (wkbFlatten(OGR_G_GetGeometryType(shape)) == wkbPoint) {
        fputs(CPLSPrintf("%.17g\t%.17g", OGR_G_GetX(shape, 0), OGR_G_GetY(shape, 0)), text);
    } else {
        bool ok = OGR_G_GetDimension(shape) == 0;
        for (int i = 0; ok && i < OGR_G_GetGeometryCount(shape); i++)
            ok = put_points(feature, OGR_G_GetGeometryRef(shape, i), text);
        return ok;
    }
    put_attributes(feature, false, text);
    return true;
}

static bool put_feature(const kz_table_part *part, OGRFeatureH feature, const char *path,
                        FILE *text, kz_error *error) {
    if (part->kind != KZ_PART_POINTS) {
        put_attributes(feature, true, text);
        return true;
    }
    OGRGeometryH shape = OGR_F_GetGeometryRef(feature);
    return put_points(feature, shape, text) ||
           kz_refuse(error,
                     "%s: feature %lld is a %s, and records are points; save the points alone, or "
                     "use the file as one of `layers`",
                     path, (long long)OGR_F_GetFID(feature),
                     OGRGeometryTypeToName(wkbFlatten(OGR_G_GetGeometryType(shape))));
}

bool kz_table_layer_write(const kz_table_part *part, const char *path, bool whole, FILE *text,
                          kz_error *error) {
    if (has_driver(part->dataset, "KML"))
        return kz_refuse(error,
                         "%s: this GDAL lacks LIBKML, and would pass over the points' attributes; "
                         "save them as a GeoPackage or as CSV",
                         path);
    bool shifted_dates = whole && counts_days_from_1904(part->dataset);
    keep_cells_as_text(true);
    CPLErrorReset();
    if (part->kind != KZ_PART_SHEET)
        put_header(part, text);
    OGR_L_ResetReading(part->layer);
    bool ok = true;
    OGRFeatureH feature;
    for (long row = 0; ok && (whole || (part->kind == KZ_PART_SHEET && row < HEAD_ROWS)) &&
                       (feature = OGR_L_GetNextFeature(part->layer));
         row++) {
        ok = is_intact(path, error) && put_feature(part, feature, path, text, error) &&
             (!shifted_dates || !has_date_cell(feature) ||
              kz_refuse(error,
                        "%s counts its dates from 1904, which GDAL would read four years early; "
                        "save the sheet as CSV",
                        path));
        OGR_F_Destroy(feature);
    }
    keep_cells_as_text(false);
    return ok && is_intact(path, error);
}
