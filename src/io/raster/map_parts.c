#include "io/raster/map_parts.h"

#include "geo/gdal_open.h"

#include <cpl_conv.h>
#include <cpl_hash_set.h>
#include <cpl_minixml.h>
#include <cpl_string.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct {
    char **paths; /* in the order found */
    CPLHashSet *seen;
} part_list;

static void add_part(part_list *parts, const char *path) {
    char whole[PATH_MAX];
    const char *key = realpath(path, whole) ? whole : path;
    if (CPLHashSetLookup(parts->seen, key))
        return;
    CPLHashSetInsert(parts->seen, CPLStrdup(key));
    parts->paths = CSLAddString(parts->paths, path);
}

/* Adds the file at that path, or the archive that the path leads into. */
static bool add_file(part_list *parts, const char *folder, const char *name) {
    char path[PATH_MAX];
    CPLStrlcpy(path, CPLProjectRelativeFilename(folder, name), sizeof path);
    struct stat status;
    while (stat(path, &status) != 0) {
        char *slash = strrchr(path, '/');
        if (errno != ENOTDIR || !slash)
            return false;
        *slash = '\0';
    }
    add_part(parts, path);
    return true;
}

/* GDAL also takes names like /vsizip/a.zip/b.tif, NETCDF:"a.nc":t and vrt://a.tif?bands=2. */
static void add_source(part_list *parts, const char *folder, const char *name) {
    if (add_file(parts, folder, name))
        return;
    char **words = CSLTokenizeString2(name, ":\"?,{}", 0);
    bool local = false;
    for (char **word = words; !local && *word; word++) {
        const char *path = *word + (STARTS_WITH(*word, "//") ? 2 : 0);
        while (STARTS_WITH(path, "/vsi") && strchr(path + 1, '/'))
            path = strchr(path + 1, '/') + 1;
        local = *path && add_file(parts, folder, path);
    }
    CSLDestroy(words);
    if (local && STARTS_WITH(name, "/vsi"))
        add_part(parts, name);
}

static void add_sources(part_list *parts, const char *folder, const CPLXMLNode *node) {
    for (; node; node = node->psNext) {
        bool relative = CPLTestBoolean(CPLGetXMLValue(node, "relativeToVRT", "0"));
        if (node->eType == CXT_Element &&
            (EQUAL(node->pszValue, "SourceFilename") || EQUAL(node->pszValue, "SourceDataset")))
            add_source(parts, relative ? folder : "", CPLGetXMLValue(node, NULL, ""));
        else
            add_sources(parts, folder, node->psChild);
    }
}

/* GDAL's list, without the "./" that kz_gdal_open_checked may have put before the path. */
static char **list_files(GDALDatasetH dataset, const char *path) {
    char **files = GDALGetFileList(dataset);
    bool prefixed = strcmp(GDALGetDescription(dataset), path) != 0 && !STARTS_WITH(path, "./");
    for (char **file = files; prefixed && file && *file; file++)
        if (STARTS_WITH(*file, "./"))
            memmove(*file, *file + 2, strlen(*file + 2) + 1);
    return files;
}

/* GDAL's own list leaves out the sources of masks, and those whose names are no paths. */
static void add_parts_of(part_list *parts, const char *path, GDALDatasetH mosaic) {
    char **files = list_files(mosaic, path);
    for (char **file = files; file && *file; file++)
        add_source(parts, "", *file);
    CSLDestroy(files);
    char whole[PATH_MAX];
    char *folder = CPLStrdup(CPLGetPath(realpath(path, whole) ? whole : path));
    CPLXMLNode *tree = CPLParseXMLFile(path);
    add_sources(parts, folder, tree);
    CPLDestroyXMLNode(tree);
    CPLFree(folder);
}

bool kz_each_map_part(const char *path, kz_part_visitor *visit, void *visitor, kz_error *error) {
    kz_gdal_enter();
    part_list parts = {NULL, CPLHashSetNew(CPLHashSetHashStr, CPLHashSetEqualStr, VSIFree)};
    bool ok = add_file(&parts, "", path) || visit(visitor, path, NULL, error);
    for (int i = 0; ok && parts.paths && parts.paths[i]; i++) {
        const char *part = parts.paths[i];
        GDALDatasetH raster = kz_gdal_open_checked(part, GDAL_OF_RASTER);
        ok = visit(visitor, part, raster, error);
        if (raster && GDALGetDatasetDriver(raster) == GDALGetDriverByName("VRT"))
            add_parts_of(&parts, part, raster);
        if (raster)
            GDALClose(raster);
    }
    CSLDestroy(parts.paths);
    CPLHashSetDestroy(parts.seen);
    kz_gdal_leave();
    return ok;
}

typedef struct {
    kz_file_taker *take;
    void *taker;
} file_search;

static bool take_files(void *search, const char *path, GDALDatasetH raster, kz_error *error) {
    const file_search *files = search;
    GDALDatasetH vector = raster ? NULL : kz_gdal_open(path, GDAL_OF_VECTOR, &(kz_error){0});
    char **names = raster || vector ? list_files(raster ? raster : vector, path) : NULL;
    if (vector)
        GDALClose(vector);
    /* GDAL does not open every ASCII grid that kudzu reads, and knows nothing of terra's dates. */
    if (!names) {
        names = CSLAddString(CSLAddString(NULL, path), CPLResetExtension(path, "prj"));
        names = CSLAddString(names, CPLResetExtension(path, "PRJ"));
        names = CSLAddString(names, CPLSPrintf("%s.aux.xml", path));
    }
    names = CSLAddString(names, CPLSPrintf("%s.aux.json", path));
    bool ok = true;
    for (char **name = names; ok && *name; name++)
        ok = files->take(files->taker, *name, error);
    CSLDestroy(names);
    return ok;
}

bool kz_gdal_each_file(const char *path, kz_file_taker *take, void *taker, kz_error *error) {
    if (kz_gdal_is_features_in_text(path))
        return take(taker, path, error);
    return kz_each_map_part(path, take_files, &(file_search){take, taker}, error);
}
