/* GeoTIFF and the other formats that GDAL sees as bands. */
#include "geo/gdal.h"
#include "geo/gdal_confine.h"
#include "io/raster/band_attributes.h"
#include "io/raster/band_dates.h"
#include "io/raster/mosaic.h"
#include "io/raster/raster_file.h"

#include <cpl_conv.h>
#include <cpl_string.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Each thread holds a block of its own. */
enum { LARGEST_SHARED_BLOCK = 1 << 22 };

typedef struct {
    GDALDatasetH dataset;
    kz_mosaic *mosaic; /* if it is a VRT */
} image;

static bool read_cells(GDALRasterBandH band, kz_raster_window window, void *cells,
                       GDALDataType type, kz_error *error) {
    CPLErr status = GDALRasterIO(band, GF_Read, window.col, window.row, window.cols, window.rows,
                                 cells, window.cols, window.rows, type, 0, 0);
    GDALDatasetH dataset = GDALGetBandDataset(band);
    GDALDriverH format = dataset ? GDALGetDatasetDriver(dataset) : NULL;
    bool confined = format && format == GDALGetDriverByName("VRT") && !kz_gdal_trusting();
    if (status != CE_None && confined)
        return kz_refuse(error,
                         "its sources cannot be read (%s). They must be local files, with no "
                         "Python. " KZ_TRUST_REMEDY,
                         CPLGetLastErrorMsg());
    if (status != CE_None)
        return kz_refuse(error, "it is damaged or cut short (%s)", CPLGetLastErrorMsg());
    /* GDAL would otherwise keep a second copy of the map. A block that is half read stays. */
    int block_cols = 0;
    int block_rows = 0;
    int end = window.row + window.rows;
    GDALGetBlockSize(band, &block_cols, &block_rows);
    if (window.rows >= block_rows || end % block_rows == 0 || end == GDALGetRasterBandYSize(band))
        GDALFlushRasterCache(band);
    return true;
}

static bool apply_mask(GDALRasterBandH band, kz_raster_window window, double *values, size_t count,
                       kz_error *error) {
    if (GDALGetMaskFlags(band) & (GMF_ALL_VALID | GMF_NODATA))
        return true;
    unsigned char *mask = kz_allocate(count, 1, error);
    bool ok = mask && read_cells(GDALGetMaskBand(band), window, mask, GDT_Byte, error);
    for (size_t i = 0; ok && i < count; i++)
        if (!mask[i])
            values[i] = NAN;
    free(mask);
    return ok;
}

static bool read_band(void *state, int number, kz_raster_window window, double *values,
                      kz_coding *coding, kz_error *error) {
    GDALRasterBandH band = GDALGetRasterBand(((image *)state)->dataset, number);
    size_t count = (size_t)window.rows * (size_t)window.cols;
    int has_nodata = 0;
    double nodata = GDALGetRasterNoDataValue(band, &has_nodata);
    if (has_nodata)
        coding->nodata[0] = nodata;
    coding->scale = GDALGetRasterScale(band, NULL);
    coding->offset = GDALGetRasterOffset(band, NULL);
    if (!read_cells(band, window, values, GDT_Float64, error))
        return false;
    if (kz_band_has_signed_bytes(band))
        for (size_t i = 0; i < count; i++)
            values[i] -= values[i] > 127 ? 256 : 0;
    return apply_mask(band, window, values, count, error);
}

static bool read_band_and_attributes(void *state, int number, kz_raster_window window,
                                     double *values, kz_coding *coding, kz_error *error) {
    const image *file = state;
    if (!read_band(state, number, window, values, coding, error))
        return false;
    kz_band_read_attributes(GDALGetRasterBand(file->dataset, number), coding);
    return !file->mosaic || kz_mosaic_mark_gaps(file->mosaic, number, window, values, error);
}

static void close_image(void *state) {
    image *file = state;
    kz_mosaic_close(file->mosaic);
    if (file->dataset)
        GDALClose(file->dataset);
    free(file);
}

static kz_temperature_unit temperature_unit_of(GDALRasterBandH band) {
    const char *const texts[] = {GDALGetRasterUnitType(band),
                                 GDALGetMetadataItem(band, "units", NULL),
                                 GDALGetMetadataItem(band, "GRIB_UNIT", NULL)};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
        if (texts[i] && *texts[i])
            return kz_temperature_unit_named(texts[i]);
    return KZ_UNIT_UNSTATED;
}

bool kz_open_image(const kz_raster_source *source, kz_raster_file *file, kz_error *error) {
    image *opened = kz_allocate(1, sizeof *opened, error);
    if (!opened)
        return false;
    file->state = opened;
    file->read = source->as_in_0_1 ? read_band : read_band_and_attributes;
    file->close = close_image;
    GDALDatasetH dataset = opened->dataset = kz_gdal_open(source->path, GDAL_OF_RASTER, error);
    if (!dataset)
        return false;
    if (GDALGetDatasetDriver(dataset) == GDALGetDriverByName("VRT")) {
        opened->mosaic = kz_mosaic_open(dataset, error);
        if (!opened->mosaic)
            return false;
    }
    file->bands = GDALGetRasterCount(dataset);
    if (file->bands == 0)
        return kz_refuse(error, "it holds no map, or several. Save the one you want as a GeoTIFF");
    GDALGetBlockSize(GDALGetRasterBand(dataset, 1), &file->block_cols, &file->block_rows);
    file->concurrent = GDALGetDatasetDriver(dataset) == GDALGetDriverByName("GTiff") &&
                       (double)file->block_cols * file->block_rows <= LARGEST_SHARED_BLOCK;
    if (!source->as_in_0_1)
        kz_read_band_dates(dataset, source->path, &file->time);
    if (!source->as_in_0_1 && opened->mosaic && !file->time.times && file->bands > 1)
        kz_mosaic_read_dates(opened->mosaic, &file->time);
    file->time_is_a_label = true;
    file->temperature_unit = temperature_unit_of(GDALGetRasterBand(dataset, 1));

    double at[6];
    file->placed = GDALGetGeoTransform(dataset, at) == CE_None;
    file->grid.rows = GDALGetRasterYSize(dataset);
    file->grid.cols = GDALGetRasterXSize(dataset);
    file->curvilinear = !file->placed && GDALGetGCPCount(dataset) > 0;
    if (!file->placed)
        return true;
    if (at[1] <= 0 || fabs(at[2]) + fabs(at[4]) > 1e-9 * at[1])
        return kz_refuse(error, "its cells are rotated or mirrored. Straighten it with gdalwarp");
    file->south_first = at[5] > 0;
    file->grid.west = at[0];
    file->grid.north = at[3] + (file->south_first ? at[5] * file->grid.rows : 0);
    file->grid.cell_width = at[1];
    file->grid.cell_height = fabs(at[5]);
    OGRSpatialReferenceH crs = GDALGetSpatialRef(dataset);
    file->unit_known = crs != NULL;
    return kz_gdal_adopt_crs(&file->grid, crs, error);
}
