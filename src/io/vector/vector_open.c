/* Opens a vector file, also in a zip archive, and chooses its layer and field. */
#include "geo/gdal_confine.h"
#include "geo/gdal_open.h"
#include "geo/longitudes.h"
#include "io/vector/vector.h"
#include "io/vector/vector_features.h"

#include <cpl_conv.h>
#include <cpl_string.h>
#include <cpl_vsi.h>
#include <string.h>
#include <strings.h>

static bool has_extension(const char *path, const char *extension) {
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot + 1, extension) == 0;
}

static bool is_vector_member(const char *name) {
    static const char *const extensions[] = {"shp", "gpkg", "geojson", "kml", "kmz",
                                             "gpx", "fgb",  "gdb/",    NULL};
    bool known = false;
    for (const char *const *each = extensions; *each; each++)
        known |= has_extension(name, *each);
    return known && !strstr(name, "__MACOSX/");
}

/* The paths by which GDAL opens the vector files in a zip archive; NULL for any other file. */
static char **list_archive(const char *path) {
    if (!has_extension(path, "zip") || kz_gdal_is_address(path))
        return NULL;
    char *root = CPLStrdup(CPLSPrintf("/vsizip/{%s}", path));
    char **names = VSIReadDirRecursive(root);
    char **members = NULL;
    for (char **name = names; name && *name; name++)
        if (is_vector_member(*name))
            members = CSLAddString(members, CPLSPrintf("%s/%s", root, *name));
    CSLDestroy(names);
    CPLFree(root);
    return members;
}

/* Shapefiles in one folder are the layers of that folder. */
static bool are_layers(char **members) {
    size_t folder = (size_t)(strrchr(*members, '/') - *members);
    bool layers = true;
    for (char **each = members; *each; each++)
        layers = layers && has_extension(*each, "shp") && strrchr(*each, '/') == *each + folder &&
                 strncmp(*each, *members, folder) == 0;
    return layers;
}

static GDALDatasetH open_dataset(const kz_vector_source *source, kz_error *error) {
    const char *path = source->path;
    /* GDAL's two drivers for KML divide a file into different layers. */
    static const char *const plain_kml[] = {"KML", NULL};
    if (source->as_in_0_1 && has_extension(path, "kml") && !kz_gdal_trusting()) {
        GDALDatasetH dataset = GDALOpenEx(path, GDAL_OF_VECTOR, plain_kml, NULL, NULL);
        if (dataset)
            return dataset;
    }
    char **members = list_archive(path);
    if (!members)
        return kz_gdal_open(path, GDAL_OF_VECTOR, error);
    bool several = members[1] && !are_layers(members);
    if (members[1])
        *strrchr(*members, '/') = '\0';
    GDALDatasetH dataset =
        several ? NULL : kz_gdal_open_checked(*members, GDAL_OF_VECTOR | GDAL_OF_VERBOSE_ERROR);
    if (several)
        kz_error_set(error, KZ_BAD_INPUT,
                     "%s holds %d vector files. Unpack it, and name one of them", path,
                     CSLCount(members));
    else if (!dataset)
        kz_error_set(error, KZ_BAD_INPUT, "%s cannot be read (%s)", path, CPLGetLastErrorMsg());
    CSLDestroy(members);
    return dataset;
}

bool kz_is_vector(const char *path) {
    kz_error ignored;
    if (kz_gdal_is_features_in_text(path))
        return true;
    kz_gdal_enter();
    char **members = list_archive(path);
    GDALDatasetH dataset = members ? NULL : kz_gdal_open(path, GDAL_OF_VECTOR, &ignored);
    bool vector = members || (dataset && GDALDatasetGetLayerCount(dataset) > 0);
    if (dataset)
        GDALClose(dataset);
    CSLDestroy(members);
    kz_gdal_leave();
    return vector;
}

/* Unlike a table of styles or an empty folder. */
static bool holds_shapes(OGRLayerH layer) {
    return OGR_L_GetGeomType(layer) != wkbNone && OGR_L_GetFeatureCount(layer, TRUE) != 0;
}

bool kz_vector_layers(const char *path, char ***names, kz_error *error) {
    GDALDatasetH dataset = open_dataset(&(kz_vector_source){.path = path}, error);
    if (!dataset)
        return false;
    for (int i = 0; i < GDALDatasetGetLayerCount(dataset); i++)
        if (holds_shapes(GDALDatasetGetLayer(dataset, i)))
            *names = CSLAddString(*names, OGR_L_GetName(GDALDatasetGetLayer(dataset, i)));
    GDALClose(dataset);
    return true;
}

static bool choose_layer(kz_features *file, const kz_vector_source *source, kz_error *error) {
    int count = GDALDatasetGetLayerCount(file->dataset);
    int choices = 0;
    char list[600] = "";
    if (source->layer && (file->layer = GDALDatasetGetLayerByName(file->dataset, source->layer)))
        return true;
    for (int i = 0; i < count; i++) {
        OGRLayerH layer = GDALDatasetGetLayer(file->dataset, i);
        if (count > 1 && !holds_shapes(layer))
            continue;
        CPLStrlcat(list, choices++ ? ", " : "", sizeof list);
        CPLStrlcat(list, OGR_L_GetName(layer), sizeof list);
        file->layer = layer;
    }
    if (choices == 0)
        return kz_refuse(error, "%s holds no points, lines or polygons", source->path);
    return (choices == 1 && !source->layer) ||
           kz_refuse(error, "%s: set variable to one of its layers: %s", source->path, list);
}

static bool choose_field(kz_features *file, const kz_vector_source *source, kz_error *error) {
    OGRFeatureDefnH fields = OGR_L_GetLayerDefn(file->layer);
    file->field = source->field ? OGR_FD_GetFieldIndex(fields, source->field) : -1;
    /* This driver would turn an empty or mistyped value of a numeric field into 0. */
    if (file->field >= 0 &&
        strcmp(GDALGetDriverShortName(GDALGetDatasetDriver(file->dataset)), "LIBKML") == 0)
        OGR_Fld_SetType(OGR_FD_GetFieldDefn(fields, file->field), OFTString);
    if (!source->field || file->field >= 0)
        return true;
    char list[600] = "";
    for (int i = 0; i < OGR_FD_GetFieldCount(fields); i++) {
        CPLStrlcat(list, i ? ", " : "", sizeof list);
        CPLStrlcat(list, OGR_Fld_GetNameRef(OGR_FD_GetFieldDefn(fields, i)), sizeof list);
    }
    return kz_refuse(error, "%s has no attribute \"%s\". It has: %s", source->path, source->field,
                     *list ? list : "none");
}

bool kz_features_open(kz_features *file, const kz_vector_source *source, kz_error *error) {
    file->dataset = open_dataset(source, error);
    if (!file->dataset || !choose_layer(file, source, error) || !choose_field(file, source, error))
        return false;
    OGREnvelope box;
    if (OGR_L_GetExtent(file->layer, &box, TRUE) != OGRERR_NONE)
        return kz_refuse(error, "%s holds no points, lines or polygons", source->path);
    file->extent = (kz_grid){.rows = 1,
                             .cols = 1,
                             .west = box.MinX,
                             .north = box.MaxY,
                             .cell_width = box.MaxX - box.MinX,
                             .cell_height = box.MaxY - box.MinY};
    return source->crs ? kz_grid_set_crs(&file->extent, source->crs, error)
                       : kz_gdal_adopt_crs(&file->extent, OGR_L_GetSpatialRef(file->layer), error);
}

static void add_longitudes(OGRGeometryH shape, kz_longitudes *span) {
    OGREnvelope box;
    if (OGR_GT_IsSubClassOf(wkbFlatten(OGR_G_GetGeometryType(shape)), wkbGeometryCollection)) {
        for (int i = 0; i < OGR_G_GetGeometryCount(shape); i++)
            add_longitudes(OGR_G_GetGeometryRef(shape, i), span);
    } else if (!OGR_G_IsEmpty(shape)) {
        OGR_G_GetEnvelope(shape, &box);
        kz_longitudes_add(span, box.MinX, box.MaxX);
    }
}

/* Features on both sides of the 180th meridian need no map of the world. */
static void shorten_extent(kz_features *file) {
    kz_grid *extent = &file->extent;
    if (extent->metres_per_unit != 0 || extent->cell_width <= 180 || extent->cell_width > 361)
        return;
    kz_longitudes span = KZ_NO_LONGITUDES;
    OGR_L_ResetReading(file->layer);
    for (OGRFeatureH feature; (feature = OGR_L_GetNextFeature(file->layer)); OGR_F_Destroy(feature))
        if (OGR_F_GetGeometryRef(feature))
            add_longitudes(OGR_F_GetGeometryRef(feature), &span);
    double east;
    kz_longitudes_range(&span, &extent->west, &east);
    extent->cell_width = east - extent->west;
}

bool kz_vector_extent(const kz_vector_source *source, kz_grid *extent, kz_error *error) {
    kz_features file = {0};
    kz_gdal_enter();
    bool ok = kz_features_open(&file, source, error);
    if (ok && !source->as_in_0_1)
        shorten_extent(&file);
    ok = ok && kz_grid_copy(extent, &file.extent, error);
    kz_features_free(&file);
    kz_gdal_leave();
    return ok;
}
