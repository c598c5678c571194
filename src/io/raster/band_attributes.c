#include "io/raster/band_attributes.h"

#include "io/raster/valid_range.h"

#include <cpl_conv.h>
#include <ctype.h>
#include <math.h>
#include <string.h>

double kz_number_in_text(const char *text, size_t index, double otherwise) {
    while (*text) {
        char *end = NULL;
        double number = CPLStrtod(text, &end);
        bool found =
            end > text && (isdigit((unsigned char)text[strspn(text, "+-.")]) || isinf(number));
        if (found && index-- == 0)
            return number;
        /* The dash of 0-100 is no sign. */
        text = found ? end + (*end == '-') : text + 1;
    }
    return otherwise;
}

static double attribute_of(GDALRasterBandH band, const char *name, int index, double otherwise) {
    const char *text = GDALGetMetadataItem(band, name, NULL);
    text = text ? text : GDALGetMetadataItem(GDALGetBandDataset(band), name, NULL);
    return text ? kz_number_in_text(text, (size_t)index, otherwise) : otherwise;
}

bool kz_band_has_signed_bytes(GDALRasterBandH band) {
    const char *type = GDALGetMetadataItem(band, "PIXELTYPE", "IMAGE_STRUCTURE");
    return type && strcmp(type, "SIGNEDBYTE") == 0;
}

void kz_band_read_attributes(GDALRasterBandH band, kz_coding *coding) {
    kz_valid_range range = {
        attribute_of(band, "valid_range", 0, attribute_of(band, "valid_min", 0, -INFINITY)),
        attribute_of(band, "valid_range", 1, attribute_of(band, "valid_max", 0, INFINITY)),
        kz_band_has_signed_bytes(band) ? GDT_Int16 : GDALGetRasterDataType(band), GDT_Unknown,
        GDALGetMetadataItem(band, "NETCDF_VARNAME", NULL) != NULL};
    /* The attributes outlive the cells that they were about, where those were unpacked since. */
    if (GDALDataTypeIsFloating(range.cells) && coding->scale == 1 && coding->offset == 0 &&
        (attribute_of(band, "scale_factor", 0, 1) != 1 ||
         attribute_of(band, "add_offset", 0, 0) != 0))
        return;
    /* Those of _Unsigned cells stay signed. */
    if (!GDALDataTypeIsSigned(range.cells) && range.highest < 0)
        range.highest += ldexp(1, GDALGetDataTypeSizeBits(range.cells));
    kz_apply_valid_range(range, coding);
    for (int i = 1; i < KZ_NODATA_MARKS; i++)
        coding->nodata[i] = attribute_of(band, "missing_value", i - 1, NAN);
}
