#include "io/raster/raster_labels.h"

#include "base/path.h"
#include "base/text.h"
#include "geo/gdal.h"

#include <cpl_string.h>
#include <stdio.h>
#include <unistd.h>

kz_raster_labels kz_read_raster_labels(const char *path) {
    kz_raster_labels labels = {.date = KZ_NO_DATE};
    if (!kz_has_extension(path, ".tif") && !kz_has_extension(path, ".tiff") &&
        access(CPLSPrintf("%s.aux.xml", path), R_OK) != 0)
        return labels;
    kz_error unread;
    kz_gdal_enter();
    GDALDatasetH dataset = kz_gdal_open(path, GDAL_OF_RASTER, &unread);
    if (dataset && GDALGetRasterCount(dataset) > 0) {
        GDALRasterBandH band = GDALGetRasterBand(dataset, 1);
        snprintf(labels.name, sizeof labels.name, "%s", GDALGetDescription(band));
        snprintf(labels.unit, sizeof labels.unit, "%s", GDALGetRasterUnitType(band));
        const char *date = GDALGetMetadataItem(dataset, "date", NULL);
        kz_period day;
        if (date && GDALGetMetadataItem(dataset, "step", NULL) && kz_parse_date(date, NULL, &day))
            labels.date = day.first;
    }
    if (dataset)
        GDALClose(dataset);
    kz_gdal_leave();
    return labels;
}

/* The column with that usage, or else the first with one of those headings; -1 if there is none. */
static int find_column(GDALRasterAttributeTableH table, GDALRATFieldUsage usage,
                       const char *headings) {
    int column = GDALRATGetColOfUsage(table, usage);
    for (int i = 0; column < 0 && i < GDALRATGetColumnCount(table); i++)
        if (kz_is_among(GDALRATGetNameOfCol(table, i), headings))
            column = i;
    return column;
}

static bool add_attribute_table(GDALRasterAttributeTableH table, kz_code_names *names,
                                kz_error *error) {
    int codes = find_column(table, GFU_MinMax, "value|id|code");
    int labels = find_column(table, GFU_Name, "name|label|category|class_name");
    for (int i = 0; labels < 0 && i < GDALRATGetColumnCount(table); i++)
        if (i != codes && GDALRATGetTypeOfCol(table, i) == GFT_String)
            labels = i;
    double first = 0;
    double step = 1;
    /* Otherwise nothing says which code a row stands for. */
    if (labels < 0 || (codes < 0 && !GDALRATGetLinearBinning(table, &first, &step)))
        return true;
    bool ok = true;
    for (int row = 0; ok && row < GDALRATGetRowCount(table); row++) {
        double code = codes < 0 ? first + row * step : GDALRATGetValueAsDouble(table, row, codes);
        ok = kz_code_names_add(names, code, GDALRATGetValueAsString(table, row, labels), error);
    }
    return ok;
}

static bool add_categories(GDALRasterBandH band, kz_code_names *names, kz_error *error) {
    char **categories = GDALGetRasterCategoryNames(band);
    bool ok = true;
    for (int code = 0; ok && categories && categories[code]; code++)
        ok = kz_code_names_add(names, code, categories[code], error);
    GDALRasterAttributeTableH table = ok && !names->count ? GDALGetDefaultRAT(band) : NULL;
    return table ? add_attribute_table(table, names, error) : ok;
}

bool kz_read_raster_categories(const char *path, int band, kz_code_names *names, kz_error *error) {
    kz_error unread;
    band = band ? band : 1;
    kz_gdal_enter();
    GDALDatasetH dataset = kz_gdal_open(path, GDAL_OF_RASTER, &unread);
    bool ok = !dataset || band > GDALGetRasterCount(dataset) ||
              add_categories(GDALGetRasterBand(dataset, band), names, error);
    if (dataset)
        GDALClose(dataset);
    kz_gdal_leave();
    return ok;
}
