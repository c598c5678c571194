#include "io/table/table_parts.h"

#include "base/path.h"
#include "base/text.h"
#include "geo/gdal_confine.h"
#include "io/table/table_formats.h"
#include "io/table/table_layers.h"

#include <cpl_conv.h>
#include <cpl_minixml.h>
#include <cpl_string.h>
#include <cpl_vsi.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { HEAD_BYTES = 1 << 18 };

static bool add_text(kz_table_parts *parts, const char *name, const char *member, kz_error *error) {
    kz_table_part *part = kz_table_parts_add(parts, name, error);
    return part && (part->member = kz_copy_text(member, error));
}

/* The file of the first table of that name ("core" or "extension") whose rows are occurrences. */
static const char *find_occurrences(const CPLXMLNode *archive, const char *role) {
    for (const CPLXMLNode *each = archive ? archive->psChild : NULL; each; each = each->psNext)
        if (each->eType == CXT_Element && strcmp(each->pszValue, role) == 0 &&
            strcmp(kz_file_name(CPLGetXMLValue(each, "rowType", "")), "Occurrence") == 0)
            return CPLGetXMLValue(each, "files.location", NULL);
    return NULL;
}

/* A Darwin Core archive's meta.xml says which table holds the occurrences. Others have coordinates
 * too: GBIF's verbatim.txt is the same records as published, and an event may have found nothing.
 */
static void prefer_occurrences(kz_table_parts *parts, const char *meta_path) {
    CPLXMLNode *meta = meta_path ? CPLParseXMLFile(meta_path) : NULL;
    CPLStripXMLNamespace(meta, NULL, TRUE);
    const CPLXMLNode *archive = meta ? CPLGetXMLNode(meta, "=archive") : NULL;
    const char *stated = find_occurrences(archive, "core");
    stated = stated ? stated : find_occurrences(archive, "extension");
    const char *wanted = stated ? kz_file_name(stated) : "occurrence.txt";
    bool found = false;
    for (int i = 0; i < parts->count; i++)
        found |= strcmp(kz_file_name(parts->parts[i].name), wanted) == 0;
    for (int i = 0; found && i < parts->count; i++) {
        const char *name = kz_file_name(parts->parts[i].name);
        parts->parts[i].only_if_named |=
            stated ? strcmp(name, wanted) != 0
                   : kz_is_among(name, "verbatim.txt|multimedia.txt|event.txt");
    }
    CPLDestroyXMLNode(meta);
}

static bool add_member(kz_table_parts *parts, const char *name, const char *path, kz_error *error) {
    if (strstr(name, "__MACOSX/") || *kz_file_name(name) == '.')
        return true;
    kz_table_format format = kz_table_format_of(name);
    if (format == KZ_TABLE_TEXT)
        return add_text(parts, name, path, error);
    if (format != KZ_TABLE_WORKBOOK && format != KZ_TABLE_FEATURES)
        return true;
    /* A workbook is an archive too, and GDAL does not look into one within another by itself. */
    bool nested = format == KZ_TABLE_WORKBOOK;
    char *opened = CPLStrdup(nested ? CPLSPrintf("XLSX:/vsizip/{%s}", path) : path);
    bool ok = kz_table_layers_list(parts, name, opened, error);
    CPLFree(opened);
    return ok;
}

static bool list_archive(kz_table_parts *parts, kz_error *error) {
    char *root = CPLStrdup(CPLSPrintf("/vsizip/{%s}", parts->path));
    char **names = VSIReadDirRecursive(root);
    char *meta = NULL;
    bool ok =
        names || kz_refuse(error, "%s is not a whole zip archive; download it again", parts->path);
    for (char **name = names; ok && *name; name++) {
        char *path = CPLStrdup(CPLSPrintf("%s/%s", root, *name));
        if (!meta && strcmp(kz_file_name(*name), "meta.xml") == 0)
            meta = CPLStrdup(path);
        ok = add_member(parts, *name, path, error);
        CPLFree(path);
    }
    if (ok)
        prefer_occurrences(parts, meta);
    CPLFree(meta);
    CSLDestroy(names);
    CPLFree(root);
    return ok;
}

static bool list_parts(kz_table_parts *parts, kz_error *error) {
    const char *path = parts->path;
    kz_table_format format = kz_table_format_of(path);
    struct stat status = {0};
    if (kz_gdal_is_address(path) && !kz_gdal_trusting())
        return kz_refuse(error, "%s: only local files are read. " KZ_TRUST_REMEDY, path);
    if (!kz_gdal_is_address(path) && stat(path, &status) != 0)
        return kz_refuse(error, "cannot read %s: %s", path, strerror(errno));
    if (!kz_gdal_is_address(path) && !S_ISREG(status.st_mode))
        return kz_refuse(error, "cannot read %s: it is not an ordinary file", path);
    if (format == KZ_TABLE_ZIP)
        return list_archive(parts, error);
    if (format == KZ_TABLE_GZIP)
        return add_text(parts, kz_file_name(path), CPLSPrintf("/vsigzip/%s", path), error);
    return kz_table_layers_list(parts, NULL, NULL, error) ||
           (format == KZ_TABLE_WORKBOOK &&
            kz_refuse(error,
                      "%s is not a whole workbook, or has a password; download it again, or save "
                      "the sheet as CSV",
                      path));
}

bool kz_table_parts_open(kz_table_parts *parts, const char *path, kz_error *error) {
    *parts = (kz_table_parts){.path = path};
    kz_gdal_enter();
    bool ok = list_parts(parts, error);
    kz_gdal_leave();
    return ok;
}

void kz_table_parts_close(kz_table_parts *parts) {
    kz_gdal_enter();
    for (int i = 0; i < parts->count; i++) {
        kz_table_part *part = &parts->parts[i];
        if (part->dataset)
            GDALReleaseDataset(part->dataset);
        free(part->name);
        free(part->crs);
        free(part->member);
    }
    kz_gdal_leave();
    free(parts->parts);
}

static bool unpack(const kz_table_part *part, const char *path, bool whole, FILE *text,
                   kz_error *error) {
    VSILFILE *member = VSIFOpenL(part->member, "rb");
    vsi_l_offset size = 0;
    char piece[1 << 16];
    for (size_t count; member && (whole || size < HEAD_BYTES) && !ferror(text) &&
                       (count = VSIFReadL(piece, 1, sizeof piece, member)) > 0;
         size += count)
        fwrite(piece, 1, count, text);
    bool intact = member && CPLGetLastErrorType() != CE_Failure &&
                  (!whole || (VSIFSeekL(member, 0, SEEK_END) == 0 && VSIFTellL(member) == size));
    if (member)
        VSIFCloseL(member);
    /* A full disk is reported when the text is mapped. */
    return intact || ferror(text) ||
           kz_refuse(error,
                     "%s: %s is damaged or incomplete, or has a password; download it again, or "
                     "unpack it",
                     path, part->name);
}

bool kz_table_part_write(const kz_table_parts *parts, const kz_table_part *part, bool whole,
                         FILE *text, kz_error *error) {
    kz_gdal_enter();
    bool ok = part->kind == KZ_PART_TEXT
                  ? unpack(part, parts->path, whole, text, error)
                  : kz_table_layer_write(part, parts->path, whole, text, error);
    kz_gdal_leave();
    return ok;
}
