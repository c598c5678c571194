/* Finds files that are cut short, whatever part of them the grid needs. */
#include "base/text.h"
#include "io/mapped_text.h"
#include "io/raster/map_parts.h"
#include "io/raster/raster_file.h"
#include "io/raster/stated_length.h"

#include <cpl_conv.h>
#include <cpl_minixml.h>
#include <cpl_string.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { PCRASTER_HEADER_BYTES = 256, SURFER_HEADER_WORDS = 9 };

#define REMEDY ". Download or copy it again"

static bool has_length(const char *path, double stated, kz_error *error) {
    double length = kz_real_length(path);
    return !(length < stated) ||
           kz_refuse(error,
                     "%s is cut short: it has %.0f bytes, and its header calls for %.0f" REMEDY,
                     path, length, stated);
}

static double envi_number(GDALDatasetH raster, const char *key) {
    const char *text = GDALGetMetadataItem(raster, key, "ENVI");
    return text ? CPLAtof(text) : 0;
}

static double bytes_of_cells(GDALDatasetH raster) {
    GDALDataType type = GDALGetRasterDataType(GDALGetRasterBand(raster, 1));
    return (double)GDALGetRasterXSize(raster) * GDALGetRasterYSize(raster) *
           GDALGetRasterCount(raster) * GDALGetDataTypeSizeBytes(type);
}

/* GDAL takes the missing part of this format for zeros. */
static bool envi_is_whole(const char *path, GDALDatasetH raster, kz_error *error) {
    char *cells = CPLStrdup(
        CPLSPrintf("%s%s", envi_number(raster, "file_compression") != 0 ? "/vsigzip/" : "", path));
    bool whole =
        has_length(cells, envi_number(raster, "header_offset") + bytes_of_cells(raster), error);
    CPLFree(cells);
    return whole;
}

static double xml_number(const CPLXMLNode *node, const char *name) {
    return CPLAtof(CPLGetXMLValue(node, name, "0"));
}

/* And likewise that of a bare file for which a VRT is the header. */
static bool raw_bands_are_whole(const char *path, GDALDatasetH raster, kz_error *error) {
    const char *const *text = (const char *const *)GDALGetMetadata(raster, "xml:VRT");
    CPLXMLNode *tree = text ? CPLParseXMLString(*text) : NULL;
    char *folder = CPLStrdup(CPLGetPath(path));
    bool whole = true;
    for (CPLXMLNode *band = tree ? tree->psChild : NULL; whole && band; band = band->psNext) {
        if (!EQUAL(CPLGetXMLValue(band, "subClass", ""), "VRTRawRasterBand"))
            continue;
        GDALDataType type = GDALGetDataTypeByName(CPLGetXMLValue(band, "dataType", "Byte"));
        double end = xml_number(band, "ImageOffset") + GDALGetDataTypeSizeBytes(type) +
                     fmax(xml_number(band, "LineOffset"), 0) * (GDALGetRasterYSize(raster) - 1) +
                     fmax(xml_number(band, "PixelOffset"), 0) * (GDALGetRasterXSize(raster) - 1);
        bool relative = xml_number(band, "SourceFilename.relativeToVRT") != 0;
        char *cells = CPLStrdup(CPLProjectRelativeFilename(
            relative ? folder : "", CPLGetXMLValue(band, "SourceFilename", "")));
        whole = has_length(cells, end, error);
        CPLFree(cells);
    }
    CPLFree(folder);
    CPLDestroyXMLNode(tree);
    return whole;
}

/* GDAL's reader, which a VRT uses, lets a last value be missing. Ours counts them at any read. */
static bool ascii_grid_is_whole(const char *path, kz_error *error) {
    kz_raster_file file = {0};
    bool whole = kz_open_ascii(&(kz_raster_source){.path = path, .crs = "unread"}, &file, error) &&
                 file.read(file.state, 1, (kz_raster_window){0, 0, 1, 1}, &(double){0},
                           &KZ_PLAIN_CODING, error);
    if (file.state)
        file.close(file.state);
    if (!whole)
        kz_error_prefix(error, "%s", path);
    return whole;
}

static bool surfer_text_is_whole(const char *path, GDALDatasetH raster, kz_error *error) {
    kz_mapped_text text = {0};
    if (!kz_text_map(&text, path, error))
        return false;
    double values = -SURFER_HEADER_WORDS;
    for (const char *at = text.start; at < text.end; at++)
        values += *at > ' ' && (at + 1 == text.end || at[1] <= ' ');
    kz_text_unmap(&text);
    double cells = (double)GDALGetRasterXSize(raster) * GDALGetRasterYSize(raster);
    return values >= cells ||
           kz_refuse(error, "%s is cut short: it has %.0f of its %.0f values" REMEDY, path, values,
                     cells);
}

/* A file ends with one of them, whether its rows run from the north or from the south. */
static bool outer_blocks_are_whole(const char *path, GDALDatasetH raster, kz_error *error) {
    GDALRasterBandH band = GDALGetRasterBand(raster, GDALGetRasterCount(raster));
    int cols = 0;
    int rows = 0;
    GDALGetBlockSize(band, &cols, &rows);
    size_t width = (size_t)GDALGetDataTypeSizeBytes(GDALGetRasterDataType(band));
    void *block = kz_allocate((size_t)cols * (size_t)rows, width, error);
    if (!block)
        return false;
    int across = (GDALGetRasterXSize(raster) - 1) / cols;
    int down = (GDALGetRasterYSize(raster) - 1) / rows;
    /* libjpeg only warns of it, and paints the rest grey. */
    CPLErrorReset();
    bool whole = GDALReadBlock(band, across, 0, block) == CE_None &&
                 GDALReadBlock(band, across, down, block) == CE_None &&
                 !strstr(CPLGetLastErrorMsg(), "Premature end");
    free(block);
    return whole ||
           kz_refuse(error, "%s is damaged or cut short (%s)" REMEDY, path, CPLGetLastErrorMsg());
}

static bool part_is_whole(void *unused, const char *path, GDALDatasetH raster, kz_error *error) {
    (void)unused;
    double stated = kz_stated_length(path);
    if (stated > 0 || !raster || GDALGetRasterCount(raster) == 0)
        return has_length(path, stated, error);
    const char *format = GDALGetDriverShortName(GDALGetDatasetDriver(raster));
    if (EQUAL(format, "ENVI"))
        return envi_is_whole(path, raster, error);
    if (EQUAL(format, "PCRaster"))
        return has_length(path, PCRASTER_HEADER_BYTES + bytes_of_cells(raster), error);
    if (EQUAL(format, "GSAG") && !kz_gdal_is_address(path))
        return surfer_text_is_whole(path, raster, error);
    if (EQUAL(format, "VRT"))
        return raw_bands_are_whole(path, raster, error);
    if (kz_is_among(format, "AAIGrid|GRASSASCIIGrid") && !kz_gdal_is_address(path))
        return ascii_grid_is_whole(path, error);
    return (!EQUAL(format, "HFA") || has_length(path, kz_stated_erdas_length(path), error)) &&
           outer_blocks_are_whole(path, raster, error);
}

bool kz_raster_is_whole(const char *path, kz_error *error) {
    if (kz_gdal_is_address(path))
        return true;
    /* Most files are judged without being opened a second time. */
    double stated = kz_stated_length(path);
    return stated > 0 ? has_length(path, stated, error)
                      : kz_each_map_part(path, part_is_whole, NULL, error);
}
