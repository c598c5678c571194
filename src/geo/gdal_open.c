#include "geo/gdal_open.h"

#include "base/text.h"
#include "geo/gdal_confine.h"
#include "geo/gdal_identify.h"
#include "geo/hdf5_links.h"

#include <cpl_conv.h>
#include <cpl_hash_set.h>
#include <cpl_minixml.h>
#include <cpl_string.h>
#include <cpl_vsi.h>
#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DEEPEST = 32 };

// clang-format off
/* netCDF is not among them, as its library fetches addresses by itself. */
static const char *const raster_formats[] = {
    "GTiff", "VRT", "AAIGrid", "GRASSASCIIGrid", "HFA", "RRASTER", "AIG", "EHdr", "ENVI", "RST",
    "SAGA", "GSAG", "GSBG", "GS7BG", "PNG", "JPEG", "GRIB", "PCRaster", "JP2OpenJPEG", "XYZ", "GPKG",
    NULL};
static const char *const array_formats[] = {"netCDF", "HDF5", NULL};
static const char *const vector_formats[] = {
    "ESRI Shapefile", "GPKG", "GeoJSON", "GeoJSONSeq", "FlatGeobuf", "OpenFileGDB", "KML", "GPX",
    "LIBKML", "MapInfo File", "TopoJSON", "XLSX", NULL};
// clang-format on

#define LOCAL_FILE_SYSTEMS "/vsimem/|/vsizip/|/vsigzip/|/vsitar/|/vsisubfile/"
#define SOURCE_OPTIONS "OVERVIEW_LEVEL|NUM_THREADS|GEOREF_SOURCES|DATATYPE"

typedef struct {
    char **closed;    /* file systems, such as "/vsicurl" */
    CPLHashSet *seen; /* names that are checked, or being checked */
    int depth;
    char folder[PATH_MAX]; /* that was listed last, as a mosaic's tiles mostly share one */
    char **siblings;
} search;

static bool refuse(const char *name, const char *reason) {
    CPLError(CE_Failure, KZ_GDAL_UNTRUSTED, "%.300s %s. " KZ_TRUST_REMEDY, name, reason);
    return false;
}

static char **list_closed_file_systems(void) {
    char **all = VSIGetFileSystemsPrefixes();
    char **closed = NULL;
    for (char **each = all; each && *each; each++)
        if (!kz_is_among(*each, LOCAL_FILE_SYSTEMS))
            closed =
                CSLAddString(closed, CPLSPrintf("%.*s", (int)strcspn(*each + 1, "/?") + 1, *each));
    CSLDestroy(all);
    return closed;
}

/* Anywhere in the text, since an archive's name may hold another file system's. */
static bool check_file_systems(const search *job, const char *text) {
    for (char **prefix = job->closed; prefix && *prefix; prefix++)
        if (strstr(text, *prefix))
            return refuse(text, "is not a local file");
    return true;
}

/* As in NETCDF:"a.nc":t, but not in a time of day. */
static bool has_driver_prefix(const char *name) {
    const char *colon = name + strcspn(name, ":/");
    return *colon == ':' &&
           !(colon - name >= 2 && isdigit((unsigned char)colon[-2]) &&
             isdigit((unsigned char)colon[-1]) && isdigit((unsigned char)colon[1]));
}

/* GDAL also takes addresses, a driver's own syntax and a VRT's text for names. */
static bool check_name(const search *job, const char *name) {
    if (strstr(name, "://") || has_driver_prefix(name) || strchr(name, '<') ||
        strlen(name) >= PATH_MAX / 4)
        return refuse(name, "is not the plain name of a local file");
    return check_file_systems(job, name);
}

static bool read_link(const char *path, char target[PATH_MAX]) {
    ssize_t length = readlink(path, target, PATH_MAX - 1);
    target[length > 0 ? length : 0] = '\0';
    return length > 0;
}

static bool exists(const char *path) {
    VSIStatBufL status;
    return VSIStatExL(path, &status, VSI_STAT_EXISTS_FLAG) == 0;
}

static bool is_new(search *job, unsigned kind, const char *path) {
    const char *key = CPLSPrintf("%u %s", kind, path);
    return !CPLHashSetLookup(job->seen, key) && CPLHashSetInsert(job->seen, CPLStrdup(key));
}

static void close_keeping_error(GDALDatasetH dataset) {
    CPLErr level = CPLGetLastErrorType();
    CPLErrorNum number = CPLGetLastErrorNo();
    char *message = CPLStrdup(CPLGetLastErrorMsg());
    GDALClose(dataset);
    CPLErrorSetState(level, number, message);
    CPLFree(message);
}

static bool check_named_file(search *job, const char *path, unsigned kind);

/* ---- What a VRT names ---- */

/* Those from which GDAL may take relative names: the VRT's own, and that of each link's target. */
static char **list_folders(const char *path) {
    char **folders = CSLAddString(NULL, CPLGetPath(path));
    char name[PATH_MAX];
    char target[PATH_MAX];
    CPLStrlcpy(name, path, sizeof name);
    for (int i = 0; i < 2 * DEEPEST && read_link(name, target); i++) {
        CPLStrlcpy(name, CPLProjectRelativeFilename(CPLGetDirname(name), target), sizeof name);
        folders = CSLAddString(folders, CPLGetPath(name));
    }
    return folders[1] && realpath(path, name) ? CSLAddString(folders, CPLGetPath(name)) : folders;
}

static bool is_named(const CPLXMLNode *node, const char *names) {
    return node && kz_is_among(node->pszValue, names);
}

/* 0 for a file of bare numbers, which GDAL reads without a driver. */
static unsigned kind_of_source(const CPLXMLNode *parent) {
    if (is_named(parent, "VRTRasterBand") &&
        EQUAL(CPLGetXMLValue(parent, "subClass", ""), "VRTRawRasterBand"))
        return 0;
    bool array = is_named(parent, "SingleSourceArray") ||
                 (is_named(parent, "Source") && !*CPLGetXMLValue(parent, "SourceBand", ""));
    return array ? GDAL_OF_MULTIDIM_RASTER : GDAL_OF_RASTER;
}

/* Where GDAL's parts may differ on whether the name is relative, it is checked both ways. */
static bool check_source(search *job, const CPLXMLNode *node, unsigned kind, char **folders) {
    const char *name = CPLGetXMLValue(node, NULL, "");
    const char *relative =
        is_named(node, "DEMPath") ? "0" : CPLGetXMLValue(node, "relativeToVRT", "");
    bool ok = check_name(job, name) &&
              (!kind || EQUAL(relative, "1") || check_named_file(job, name, kind));
    for (char **folder = folders; ok && *folder; folder++) {
        char *path = CPLStrdup(CPLProjectRelativeFilename(*folder, name));
        ok = kind && !EQUAL(relative, "0") ? check_named_file(job, path, kind)
                                           : check_file_systems(job, path);
        CPLFree(path);
    }
    return ok;
}

/* Parts that name files in other ways, as datum grids and geolocation arrays do, and options that
 * change what a source's own names mean. */
static bool is_unchecked_part(const CPLXMLNode *node, const CPLXMLNode *parent) {
    const char *text = CPLGetXMLValue(node, NULL, "");
    if (node->eType == CXT_Attribute && is_named(parent, "OOI"))
        return !kz_is_among(text, SOURCE_OPTIONS);
    if (node->eType == CXT_Attribute && is_named(parent, "Argument"))
        return strcasestr(text, "filename") || strcasestr(text, "dataset");
    return is_named(node, "GeoLocTransformer|VerticalShiftGrids|DestinationDataset") ||
           strcasestr(node->pszValue, "filename");
}

/* GDAL takes an attribute wherever it takes an element, and either in any case. */
static bool check_node(search *job, const CPLXMLNode *node, const CPLXMLNode *parent,
                       char **folders) {
    /* A CRS may be given as a file. */
    if (node->eType == CXT_Text)
        return check_file_systems(job, node->pszValue);
    if (node->eType == CXT_Comment || node->eType == CXT_Literal ||
        (is_named(node, "Metadata|Description") && is_named(parent, "VRTDataset|VRTRasterBand")))
        return true;
    if (is_named(node, "SourceFilename|SourceDataset|DEMPath"))
        return check_source(job, node, kind_of_source(parent), folders);
    const char *part =
        parent && is_named(parent, "OOI|Argument") ? parent->pszValue : node->pszValue;
    if (is_unchecked_part(node, parent))
        return refuse(CPLSPrintf("<%.60s>", part), "in a VRT can name any file or server");
    /* An older GDAL passes over it, and gives zeros. */
    if (GDAL_VERSION_NUM < GDAL_COMPUTE_VERSION(3, 8, 0) && is_named(node, "ArraySource")) {
        CPLError(CE_Failure, CPLE_NotSupported, "a VRT's ArraySource needs GDAL 3.8 or later");
        return false;
    }
    for (const CPLXMLNode *child = node->psChild; child; child = child->psNext)
        if (!check_node(job, child, node, folders))
            return false;
    return true;
}

static bool check_vrt(search *job, const char *path) {
    static const char *const vrt[] = {"VRT", NULL};
    if (!GDALIdentifyDriverEx(path, GDAL_OF_RASTER, vrt, NULL))
        return true;
    CPLXMLNode *tree = CPLParseXMLFile(path);
    char **folders = list_folders(path);
    bool ok = tree;
    for (const CPLXMLNode *node = tree; ok && node; node = node->psNext)
        ok = check_node(job, node, NULL, folders);
    CSLDestroy(folders);
    CPLDestroyXMLNode(tree);
    return ok;
}

/* ---- Side files ---- */

static bool is_erdas(const char *path) {
    static const char magic[] = "EHFA_HEADER_TAG";
    char start[sizeof magic] = "";
    VSILFILE *file = VSIFOpenL(path, "rb");
    if (file) {
        VSIFReadL(start, 1, sizeof magic - 1, file);
        VSIFCloseL(file);
    }
    return EQUAL(start, magic);
}

/* In a folder that is small enough to list, GDAL finds side files in upper or lower case. */
static char **list_siblings(search *job, const char *path) {
    if (strcmp(job->folder, CPLGetDirname(path)) != 0) {
        CPLStrlcpy(job->folder, CPLGetDirname(path), sizeof job->folder);
        long most = strtol(CPLGetConfigOption("GDAL_READDIR_LIMIT_ON_OPEN", "1000"), NULL, 10);
        CSLDestroy(job->siblings);
        job->siblings = VSIReadDirEx(job->folder, (int)most);
    }
    return job->siblings;
}

/* Those that GDAL opens as maps: overviews, masks, and ERDAS's statistics. */
static char **list_side_files(search *job, const char *path) {
    static const char *const extensions[] = {"ovr", "OVR", "msk", "MSK", "aux", "AUX"};
    char **names = NULL;
    for (size_t i = 0; i < sizeof extensions / sizeof *extensions; i++)
        names = CSLAddString(names, CPLSPrintf("%s.%s", path, extensions[i]));
    names = CSLAddString(names, CPLResetExtension(path, "aux"));
    names = CSLAddString(names, CPLResetExtension(path, "AUX"));
    const char *own = CPLGetFilename(path);
    char **siblings = list_siblings(job, path);
    for (char **each = siblings; each && *each; each++)
        if (EQUALN(*each, own, strlen(own)) && kz_is_among(*each + strlen(own), ".ovr|.msk"))
            names = CSLAddString(names, CPLSPrintf("%.*s%s", (int)(own - path), path, *each));
    return names;
}

static bool check_side_files(search *job, const char *path) {
    char **names = list_side_files(job, path);
    bool ok = true;
    char target[PATH_MAX];
    for (char **name = names; ok && *name; name++)
        if (EQUAL(CPLGetExtension(*name), "aux") ? is_erdas(*name)
                                                 : exists(*name) || read_link(*name, target))
            ok = check_named_file(job, *name, GDAL_OF_RASTER);
    CSLDestroy(names);
    return ok;
}

/* A map's own metadata or its .aux.xml may put its overviews anywhere. */
static bool check_overview_file(search *job, GDALDatasetH dataset) {
    static const char beside[] = ":::BASE:::";
    const char *name = GDALGetMetadataItem(dataset, "OVERVIEW_FILE", "OVERVIEWS");
    if (!name)
        return true;
    char *path = CPLStrdup(
        STARTS_WITH_CI(name, beside)
            ? CPLFormFilename(CPLGetPath(GDALGetDescription(dataset)), name + strlen(beside), NULL)
            : name);
    bool ok = check_named_file(job, path, GDAL_OF_RASTER);
    CPLFree(path);
    return ok;
}

/* ---- Each kind of file. False if it is refused; `dataset` stays NULL if it does not open. ---- */

static bool open_raster(search *job, const char *path, unsigned flags, GDALDatasetH *dataset) {
    /* An Arc/Info grid goes by its folder's name. */
    char *folder = EQUAL(CPLGetExtension(path), "adf") ? CPLStrdup(CPLGetDirname(path)) : NULL;
    bool ok = (!folder || check_side_files(job, folder)) && check_side_files(job, path) &&
              check_vrt(job, path);
    CPLFree(folder);
    *dataset = ok ? GDALOpenEx(path, flags, raster_formats, NULL, NULL) : NULL;
    return ok && (!*dataset || check_overview_file(job, *dataset));
}

/* GDAL's HDF5 driver follows these names through its own file systems. HDF5 looks for each as it is
 * written and then without its folders, both here and beside the file. */
static bool check_hdf5_links(search *job, const char *path) {
    char **names = NULL;
    bool ok = kz_hdf5_linked_files(path, &names) ||
              refuse(path, "is damaged, or cannot be searched for links to other files");
    char **folders = CSLAddString(list_folders(path), "");
    for (char **name = names; ok && name && *name; name++) {
        ok = !strchr(*name, '%') || refuse(*name, "is a pattern of names");
        for (int i = 0; ok && folders[i / 2]; i++) {
            char *linked = CPLStrdup(
                CPLProjectRelativeFilename(folders[i / 2], i % 2 ? CPLGetFilename(*name) : *name));
            ok = check_name(job, linked) &&
                 (!exists(linked) || !is_new(job, 0, linked) || check_hdf5_links(job, linked));
            CPLFree(linked);
        }
    }
    CSLDestroy(folders);
    CSLDestroy(names);
    return ok;
}

static bool open_array(search *job, const char *path, unsigned flags, GDALDatasetH *dataset) {
    static const char *const netcdf[] = {"netCDF", NULL};
    static const char *const hdf5[] = {"HDF5", NULL};
    char *cache = CPLStrdup(CPLSPrintf("%s.gmac", path));
    bool ok = !exists(cache) || check_named_file(job, cache, GDAL_OF_MULTIDIM_RASTER);
    CPLFree(cache);
    if (!ok)
        return false;
    /* The choice between the two is GDAL's, which may be swayed by a list of one. */
    GDALDriverH format = GDALIdentifyDriverEx(path, GDAL_OF_MULTIDIM_RASTER, array_formats, NULL);
    if (format && format == GDALGetDriverByName("netCDF")) {
        *dataset = GDALOpenEx(path, GDAL_OF_MULTIDIM_RASTER, netcdf, NULL, NULL);
        if (*dataset || CPLGetLastErrorType() == CE_Failure)
            return true;
    }
    if (format && !check_hdf5_links(job, path))
        return false;
    *dataset = GDALOpenEx(path, flags, hdf5, NULL, NULL);
    return true;
}

/* That GDAL, with all its drivers, would make of the file what the common ones have. */
static bool check_format(const char *path, unsigned kind, GDALDatasetH dataset) {
    bool damaged = !dataset && CPLGetLastErrorType() == CE_Failure;
    const char *other =
        kz_gdal_other_format(path, kind, kind == GDAL_OF_RASTER ? raster_formats : array_formats,
                             dataset ? GDALGetDatasetDriver(dataset) : NULL);
    if (other)
        return refuse(path, CPLSPrintf("is read by GDAL's %s driver, which is closed to a VRT's "
                                       "sources and to side files",
                                       other));
    /* What is missing or damaged is reported if it is read. */
    return dataset || damaged || !exists(path) ||
           refuse(path, "is damaged, or in one of GDAL's rarer formats");
}

static bool check_named_file(search *job, const char *path, unsigned kind) {
    if (!check_name(job, path))
        return false;
    /* The netCDF library overlooks backslashes and control characters in an address. */
    if (kind == GDAL_OF_MULTIDIM_RASTER && path[0] != '/' && strchr(path, ':'))
        return refuse(path, "is not the plain name of a local file");
    if (!is_new(job, kind, path))
        return true;
    if (job->depth == DEEPEST)
        return refuse(path, "is its own source, or is nested too deeply");
    /* An ERDAS file names others, which are kept to the local files by the folder before them. */
    if (!*CPLGetPath(path) && is_erdas(path))
        return refuse(path, "is named without a folder, as by a VRT without relativeToVRT=\"1\"");
    job->depth++;
    GDALDatasetH dataset = NULL;
    char target[PATH_MAX];
    /* GDAL takes a broken link's target for a name. */
    bool ok =
        !exists(path) && read_link(path, target)
            ? check_named_file(job, target, kind)
            : (kind == GDAL_OF_RASTER ? open_raster : open_array)(job, path, kind, &dataset) &&
                  check_format(path, kind, dataset);
    job->depth--;
    if (dataset)
        close_keeping_error(dataset);
    return ok;
}

GDALDatasetH kz_gdal_open_checked(const char *path, unsigned flags) {
    if (kz_gdal_trusting())
        return GDALOpenEx(path, flags, NULL, NULL, NULL);
    /* So that it is no driver's own syntax, and the names within it cannot become /vsicurl/. */
    bool bare = (!strchr(path, '/') || has_driver_prefix(path)) && !STARTS_WITH(path, "XLSX:/vsi");
    char *name = CPLStrdup(bare ? CPLSPrintf("./%s", path) : path);
    search job = {.closed = list_closed_file_systems(),
                  .seen = CPLHashSetNew(CPLHashSetHashStr, CPLHashSetEqualStr, VSIFree)};
    GDALDatasetH dataset = NULL;
    bool ok = check_file_systems(&job, name);
    if (ok && flags & GDAL_OF_VECTOR)
        dataset = GDALOpenEx(name, flags, vector_formats, NULL, NULL);
    else if (ok)
        ok = (flags & GDAL_OF_RASTER ? open_raster : open_array)(&job, name, flags, &dataset);
    if (!ok && dataset)
        close_keeping_error(dataset);
    CPLHashSetDestroy(job.seen);
    CSLDestroy(job.closed);
    CSLDestroy(job.siblings);
    CPLFree(name);
    return ok ? dataset : NULL;
}

GDALDatasetH kz_gdal_open_source(const char *name, const char *const *options) {
    return GDALOpenEx(name, GDAL_OF_RASTER, kz_gdal_trusting() ? NULL : raster_formats, options,
                      NULL);
}
