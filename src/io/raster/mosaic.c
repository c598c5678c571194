#include "io/raster/mosaic.h"

#include "geo/gdal_open.h"
#include "io/raster/band_attributes.h"
#include "io/raster/band_dates.h"

#include <cpl_conv.h>
#include <cpl_minixml.h>
#include <cpl_string.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Also ends a VRT that is its own source. */
enum { DEEPEST = 8 };

/* Along one axis: the stretch of the mosaic's cells that a file may fill, and where its own lie. */
typedef struct {
    double first, end;
    double origin, scale;
} stretch;

typedef struct {
    stretch x, y;
    bool recoded; /* on the way, so that the file's attributes are about other numbers */
    int depth;
} placing;

typedef struct {
    int left, right, top, bottom;
    bool limited;
    kz_coding coding;
} tile;

typedef struct {
    tile *tiles; /* a later one lies over an earlier */
    size_t count;
    bool listed;
} tiling;

struct kz_mosaic {
    GDALDatasetH dataset;
    CPLXMLNode *tree;
    GDALDatasetH with_nan; /* the same, where NaN shows through its sources' gaps; or NULL */
    int band_count;
    tiling bands[];
};

static CPLXMLNode *tree_of(GDALDatasetH dataset) {
    const char *const *text = (const char *const *)GDALGetMetadata(dataset, "xml:VRT");
    return text && *text ? CPLParseXMLString(*text) : NULL;
}

static double number_of(const CPLXMLNode *node, const char *name, double otherwise) {
    const char *text = CPLGetXMLValue(node, name, NULL);
    return text ? CPLAtof(text) : otherwise;
}

static const CPLXMLNode *band_node(const CPLXMLNode *tree, int band) {
    const CPLXMLNode *node = tree ? tree->psChild : NULL;
    while (node && !(EQUAL(node->pszValue, "VRTRasterBand") && --band == 0))
        node = node->psNext;
    return node;
}

static stretch within_source(stretch outer, const CPLXMLNode *source, char axis, int size) {
    double from = number_of(source, CPLSPrintf("SrcRect.%cOff", axis), 0);
    double taken = number_of(source, CPLSPrintf("SrcRect.%cSize", axis), size);
    double to = number_of(source, CPLSPrintf("DstRect.%cOff", axis), 0);
    double filled = number_of(source, CPLSPrintf("DstRect.%cSize", axis), taken);
    double first = outer.origin + to * outer.scale;
    double scale = outer.scale * filled / taken;
    double origin = first - from * scale;
    return (stretch){fmax(outer.first, fmax(first, origin)),
                     fmin(outer.end, fmin(first + filled * outer.scale, origin + size * scale)),
                     origin, scale};
}

static bool has_limits(const kz_coding *coding) {
    return isfinite(coding->lowest) || isfinite(coding->highest) || !isnan(coding->nodata[1]);
}

static kz_coding coding_of(GDALRasterBandH band) {
    kz_coding coding = KZ_PLAIN_CODING;
    coding.scale = GDALGetRasterScale(band, NULL);
    coding.offset = GDALGetRasterOffset(band, NULL);
    kz_band_read_attributes(band, &coding);
    return coding;
}

/* It has the cells whose centres it covers. */
static bool add_tile(tiling *list, placing place, kz_coding coding, kz_error *error) {
    if (!(place.x.first < place.x.end && place.y.first < place.y.end))
        return true;
    tile *longer = realloc(list->tiles, (list->count + 1) * sizeof *longer);
    if (!longer)
        return kz_fail(error, "out of memory");
    list->tiles = longer;
    longer[list->count++] = (tile){(int)ceil(place.x.first - 0.5),
                                   (int)ceil(place.x.end - 0.5),
                                   (int)ceil(place.y.first - 0.5),
                                   (int)ceil(place.y.end - 0.5),
                                   has_limits(&coding),
                                   coding};
    return true;
}

static bool add_band(tiling *list, GDALDatasetH dataset, const CPLXMLNode *tree, int number,
                     placing place, kz_coding coding, kz_error *error);

/* The caller frees it with CPLFree. */
static char *path_of(GDALDatasetH mosaic, const CPLXMLNode *source) {
    char whole[PATH_MAX];
    const char *own = GDALGetDescription(mosaic);
    bool relative = number_of(source, "SourceFilename.relativeToVRT", 0) != 0;
    return CPLStrdup(
        CPLProjectRelativeFilename(relative ? CPLGetPath(realpath(own, whole) ? whole : own) : "",
                                   CPLGetXMLValue(source, "SourceFilename", "")));
}

static bool is_source(const CPLXMLNode *node) {
    return node->eType == CXT_Element && !EQUAL(node->pszValue, "Overview") &&
           CPLGetXMLValue(node, "SourceFilename", NULL);
}

static bool add_source(tiling *list, GDALDatasetH mosaic, const CPLXMLNode *source, placing place,
                       kz_coding coding, kz_error *error) {
    char *path = path_of(mosaic, source);
    GDALDatasetH dataset = kz_gdal_open_source(path, NULL);
    CPLFree(path);
    /* GDAL refuses a source that it cannot open, when its cells are read. */
    place.x = within_source(place.x, source, 'x', dataset ? GDALGetRasterXSize(dataset) : INT_MAX);
    place.y = within_source(place.y, source, 'y', dataset ? GDALGetRasterYSize(dataset) : INT_MAX);
    place.depth++;
    place.recoded |=
        number_of(source, "ScaleRatio", 1) != 1 || number_of(source, "ScaleOffset", 0) != 0 ||
        CPLGetXMLValue(source, "LUT", NULL) || CPLGetXMLValue(source, "Exponent", NULL) ||
        CPLGetXMLValue(source, "ColorTableComponent", NULL);
    /* "mask,1" gives 0. */
    int number = (int)number_of(source, "SourceBand", 1);
    bool found = dataset && number >= 1 && number <= GDALGetRasterCount(dataset);
    CPLXMLNode *tree = found && place.depth < DEEPEST ? tree_of(dataset) : NULL;
    bool ok = found ? add_band(list, dataset, tree, number, place, coding, error)
                    : add_tile(list, place, coding, error);
    CPLDestroyXMLNode(tree);
    if (dataset)
        GDALClose(dataset);
    return ok;
}

/* The limits that are stated nearest to the mosaic hold. */
static bool add_band(tiling *list, GDALDatasetH dataset, const CPLXMLNode *tree, int number,
                     placing place, kz_coding coding, kz_error *error) {
    if (!place.recoded && !has_limits(&coding))
        coding = coding_of(GDALGetRasterBand(dataset, number));
    const CPLXMLNode *band = band_node(tree, number);
    place.recoded |= band && CPLGetXMLValue(band, "PixelFunctionType", NULL);
    bool ok = true;
    bool has_sources = false;
    for (const CPLXMLNode *node = band ? band->psChild : NULL; ok && node; node = node->psNext)
        if (is_source(node)) {
            has_sources = true;
            ok = add_source(list, dataset, node, place, coding, error);
        }
    return has_sources ? ok : add_tile(list, place, coding, error);
}

kz_mosaic *kz_mosaic_open(GDALDatasetH dataset, kz_error *error) {
    int count = GDALGetRasterCount(dataset);
    kz_mosaic *mosaic = kz_allocate(1, sizeof *mosaic + (size_t)count * sizeof(tiling), error);
    if (mosaic) {
        mosaic->dataset = dataset;
        mosaic->band_count = count;
    }
    return mosaic;
}

void kz_mosaic_close(kz_mosaic *mosaic) {
    if (!mosaic)
        return;
    for (int i = 0; i < mosaic->band_count; i++)
        free(mosaic->bands[i].tiles);
    CPLDestroyXMLNode(mosaic->tree);
    if (mosaic->with_nan)
        GDALClose(mosaic->with_nan);
    free(mosaic);
}

/* gdalbuildvrt gives a band no nodata unless its first tile has one. The others' gaps are then 0.
 */
static bool hides_gaps(const CPLXMLNode *band) {
    if (band->eType != CXT_Element || CPLGetXMLValue(band, "NoDataValue", NULL) ||
        CPLGetXMLValue(band, "PixelFunctionType", NULL))
        return false;
    bool found = false;
    for (const CPLXMLNode *node = band->psChild; node; node = node->psNext)
        found |= is_source(node) && (CPLGetXMLValue(node, "NODATA", NULL) ||
                                     CPLGetXMLValue(node, "UseMaskBand", NULL));
    return found;
}

/* From its text, since GDAL would save a change to the file itself. */
static GDALDatasetH open_with_nan(const kz_mosaic *mosaic) {
    CPLXMLNode *tree = CPLCloneXMLTree(mosaic->tree);
    for (CPLXMLNode *band = tree->psChild; band; band = band->psNext)
        if (hides_gaps(band)) {
            CPLSetXMLValue(band, "#dataType", "Float64");
            CPLSetXMLValue(band, "NoDataValue", "nan");
        }
    char *text = CPLSerializeXMLTree(tree);
    char whole[PATH_MAX];
    const char *own = GDALGetDescription(mosaic->dataset);
    char **options =
        CSLSetNameValue(NULL, "ROOT_PATH", CPLGetPath(realpath(own, whole) ? whole : own));
    GDALDatasetH copy = kz_gdal_open_source(text, (const char *const *)options);
    CSLDestroy(options);
    CPLFree(text);
    CPLDestroyXMLNode(tree);
    return copy;
}

static bool mark_hidden_gaps(kz_mosaic *mosaic, int band, kz_raster_window window, double *values,
                             kz_error *error) {
    const CPLXMLNode *node = band_node(mosaic->tree, band);
    if (!node || !hides_gaps(node))
        return true;
    mosaic->with_nan = mosaic->with_nan ? mosaic->with_nan : open_with_nan(mosaic);
    size_t count = (size_t)window.rows * (size_t)window.cols;
    double *again = kz_allocate(count, sizeof *again, error);
    if (!again)
        return false;
    bool ok =
        mosaic->with_nan && GDALRasterIO(GDALGetRasterBand(mosaic->with_nan, band), GF_Read,
                                         window.col, window.row, window.cols, window.rows, again,
                                         window.cols, window.rows, GDT_Float64, 0, 0) == CE_None;
    for (size_t i = 0; ok && i < count; i++)
        values[i] = isnan(again[i]) ? NAN : values[i];
    free(again);
    return ok || kz_refuse(error, "its sources cannot be read (%s)", CPLGetLastErrorMsg());
}

static bool list_tiles(kz_mosaic *mosaic, int band, kz_error *error) {
    GDALDatasetH dataset = mosaic->dataset;
    mosaic->tree = mosaic->tree ? mosaic->tree : tree_of(dataset);
    placing all = {.x = {0, GDALGetRasterXSize(dataset), 0, 1},
                   .y = {0, GDALGetRasterYSize(dataset), 0, 1}};
    tiling *list = &mosaic->bands[band - 1];
    list->listed = add_band(list, dataset, mosaic->tree, band, all, KZ_PLAIN_CODING, error);
    return list->listed;
}

static bool is_valid(const kz_coding *coding, double number) {
    for (int i = 1; i < KZ_NODATA_MARKS && !isnan(coding->nodata[i]); i++)
        if (number == coding->nodata[i] || number == (float)coding->nodata[i])
            return false;
    return number >= coding->lowest && number <= coding->highest;
}

static size_t clamped(int place, int first, int count) {
    return (size_t)(place < first ? 0 : place - first < count ? place - first : count);
}

bool kz_mosaic_mark_gaps(kz_mosaic *mosaic, int band, kz_raster_window window, double *values,
                         kz_error *error) {
    const tiling *list = &mosaic->bands[band - 1];
    if (!list->listed && !list_tiles(mosaic, band, error))
        return false;
    size_t cols = (size_t)window.cols;
    bool *known = kz_allocate((size_t)window.rows, cols * sizeof *known, error);
    if (!known)
        return false;
    for (size_t i = 0; i < list->count; i++) {
        const tile *one = &list->tiles[i];
        size_t left = clamped(one->left, window.col, window.cols);
        size_t right = clamped(one->right, window.col, window.cols);
        size_t end = clamped(one->bottom, window.row, window.rows);
        for (size_t row = clamped(one->top, window.row, window.rows); row < end; row++) {
            memset(known + row * cols + left, true, right - left);
            for (size_t at = row * cols + left; one->limited && at < row * cols + right; at++)
                known[at] = is_valid(&one->coding, values[at]);
        }
    }
    for (size_t at = 0; at < (size_t)window.rows * cols; at++)
        values[at] = known[at] ? values[at] : NAN;
    free(known);
    return mark_hidden_gaps(mosaic, band, window, values, error);
}

/* Copies the name and metadata of the band's first source. `last` is the file open so far. */
static bool copy_label(GDALDatasetH mosaic, const CPLXMLNode *band, GDALDatasetH *last,
                       GDALRasterBandH label) {
    const CPLXMLNode *source = band ? band->psChild : NULL;
    while (source && !is_source(source))
        source = source->psNext;
    if (!source)
        return false;
    char *path = path_of(mosaic, source);
    if (!*last || strcmp(GDALGetDescription(*last), path) != 0) {
        if (*last)
            GDALClose(*last);
        *last = kz_gdal_open_source(path, NULL);
    }
    CPLFree(path);
    int number = (int)number_of(source, "SourceBand", 1);
    if (!*last || number < 1 || number > GDALGetRasterCount(*last))
        return false;
    GDALSetDescription(label, GDALGetDescription(GDALGetRasterBand(*last, number)));
    GDALSetMetadata(label, GDALGetMetadata(GDALGetRasterBand(*last, number), NULL), NULL);
    /* Times of different files may count from different days. */
    char **units = (char **)GDALGetMetadata(*last, NULL);
    GDALDatasetH labels = GDALGetBandDataset(label);
    for (char **item = units; item && *item; item++) {
        char *key = NULL;
        const char *value = CPLParseNameValue(*item, &key);
        if (key && strchr(key, '#')) {
            const char *before = GDALGetMetadataItem(labels, key, NULL);
            bool agree = !before || strcmp(before, value) == 0;
            GDALSetMetadataItem(labels, key, agree ? value : "various", NULL);
        }
        CPLFree(key);
    }
    return true;
}

void kz_mosaic_read_dates(kz_mosaic *mosaic, kz_time_axis *axis) {
    mosaic->tree = mosaic->tree ? mosaic->tree : tree_of(mosaic->dataset);
    GDALDatasetH labels =
        GDALCreate(GDALGetDriverByName("MEM"), "", 1, 1, mosaic->band_count, GDT_Byte, NULL);
    GDALDatasetH last = NULL;
    bool ok = labels;
    for (int band = 1; ok && band <= mosaic->band_count; band++)
        ok = copy_label(mosaic->dataset, band_node(mosaic->tree, band), &last,
                        GDALGetRasterBand(labels, band));
    if (ok)
        kz_read_band_dates(labels, GDALGetDescription(mosaic->dataset), axis);
    if (last)
        GDALClose(last);
    if (labels)
        GDALClose(labels);
}
