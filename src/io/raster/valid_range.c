#include "io/raster/valid_range.h"

#include <math.h>

/* Whether cells of that type can hold a limit, if there is one. */
static bool holds(GDALDataType cells, double limit) {
    double count = ldexp(1, GDALGetDataTypeSizeBits(cells));
    double least = GDALDataTypeIsSigned(cells) ? -count / 2 : 0;
    return isinf(limit) || (limit == floor(limit) && limit >= least && limit < least + count);
}

static double packed(const kz_coding *coding, double value) {
    return round((value - coding->offset) / coding->scale);
}

/* A scale such as 0.02 was chosen with the range in mind. One such as 0.0018311 was fitted to the
 * values later, by a tool that leaves the range as it was. */
static bool is_fitted(double scale) {
    double digits = fabs(scale) / pow(10, floor(log10(fabs(scale))) - 3);
    double halvings = log2(fabs(scale));
    return fabs(digits - round(digits)) > 0.002 && halvings != floor(halvings);
}

/* Whether the limit, if it were unpacked, would be a hundred times what the cells can hold. */
static bool lies_far_beyond(kz_valid_range range, const kz_coding *coding) {
    double count = ldexp(1, GDALGetDataTypeSizeBits(range.cells));
    return isfinite(range.highest) && fabs(packed(coding, range.highest)) > 100 * count;
}

typedef enum { PACKED, UNPACKED, EITHER } packing;

static packing packing_of(kz_valid_range range, const kz_coding *coding) {
    if ((coding->scale == 1 && coding->offset == 0) || GDALDataTypeIsFloating(range.cells))
        return PACKED;
    if (!holds(range.cells, range.lowest) || !holds(range.cells, range.highest))
        return UNPACKED;
    bool fits_unpacked = holds(range.cells, packed(coding, range.lowest)) &&
                         holds(range.cells, packed(coding, range.highest));
    bool fitted = coding->offset != 0 && is_fitted(coding->scale);
    if (!fitted && lies_far_beyond(range, coding))
        return PACKED;
    if (GDALDataTypeIsFloating(range.type))
        return fits_unpacked || fitted ? UNPACKED : EITHER;
    if (range.type == GDT_Unknown)
        return range.from_netcdf && coding->scale < 1 && (fits_unpacked || fitted) ? UNPACKED
                                                                                   : PACKED;
    return PACKED;
}

bool kz_apply_valid_range(kz_valid_range range, kz_coding *coding) {
    if (!(range.lowest < range.highest) || coding->scale == 0)
        return true;
    packing found = packing_of(range, coding);
    double one = found == PACKED ? range.lowest : packed(coding, range.lowest);
    double other = found == PACKED ? range.highest : packed(coding, range.highest);
    coding->lowest = fmin(one, other);
    coding->highest = fmax(one, other);
    /* A limit of 0.1 lets in the 0.1 of single precision. */
    if (range.cells == GDT_Float32) {
        coding->lowest = fmin(coding->lowest, (float)coding->lowest);
        coding->highest = fmax(coding->highest, (float)coding->highest);
    }
    return found != EITHER;
}
