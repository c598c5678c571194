#include "io/raster/raster_labels.h"

#include "base/path.h"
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
