/* How the numbers of a netCDF variable or HDF5 dataset become values. */
#include "io/raster/array_file.h"
#include "io/raster/valid_range.h"

#include <cpl_string.h>
#include <math.h>

static GDALDataType numeric_type(GDALExtendedDataTypeH type) {
    GDALDataType numeric = GDALExtendedDataTypeGetNumericDataType(type);
    GDALExtendedDataTypeRelease(type);
    return numeric;
}

/* Of the first of these attributes that the array has. */
static GDALDataType type_of_range(GDALMDArrayH array) {
    static const char *const names[] = {"valid_range", "valid_max", "valid_min"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        GDALAttributeH attribute = GDALMDArrayGetAttribute(array, names[i]);
        if (!attribute)
            continue;
        GDALDataType type = numeric_type(GDALAttributeGetDataType(attribute));
        GDALAttributeRelease(attribute);
        return type;
    }
    return GDT_Unknown;
}

/* What netCDF leaves in cells that were never written. It has none for bytes, and that of floats
 * is beyond any value. In plain HDF5 the largest unsigned number is a number. */
static double default_fill(GDALDataType cells, bool is_netcdf) {
    int bits = GDALGetDataTypeSizeBits(cells);
    if (!GDALDataTypeIsInteger(cells) || bits == 8)
        return NAN;
    if (GDALDataTypeIsSigned(cells))
        return 1 - ldexp(1, bits - 1);
    return is_netcdf ? ldexp(1, bits) - 1 : NAN;
}

static double as_unsigned(const kz_array_file *file, double number) {
    return number < 0 && isfinite(number) ? number + file->unsigned_count : number;
}

static void read_marks(kz_array_file *file, GDALDataType cells, bool is_netcdf) {
    int has_fill = 0;
    double fill = GDALMDArrayGetNoDataValueAsDouble(file->array, &has_fill);
    fill = has_fill ? fill : kz_array_number(file->array, "_FillValue", 0, NAN);
    double *marks = file->coding.nodata;
    marks[0] = as_unsigned(file, isnan(fill) ? default_fill(cells, is_netcdf) : fill);
    for (size_t i = 1; i < KZ_NODATA_MARKS; i++)
        marks[i] = as_unsigned(file, kz_array_number(file->array, "missing_value", i - 1, NAN));
    /* That of 64-bit integers, which an older GDAL hands over as doubles. */
    if (isnan(fill) && GDALGetDataTypeSizeBits(cells) == 64 && isnan(marks[1]) && is_netcdf) {
        marks[0] = -ldexp(1, 63);
        marks[1] = ldexp(1, 64);
    }
}

static double limit_of(const kz_array_file *file, size_t index, const char *name, double none) {
    double alone = kz_array_number(file->array, name, 0, none);
    return as_unsigned(file, kz_array_number(file->array, "valid_range", index, alone));
}

bool kz_array_read_coding(kz_array_file *file, const kz_notes *notes, kz_error *error) {
    GDALMDArrayH array = file->array;
    if (!isnan(kz_array_number(array, "missing_value", KZ_NODATA_MARKS - 1, NAN)))
        return kz_refuse(error, "its missing_value lists more than %d numbers. Save it with one",
                         KZ_NODATA_MARKS - 1);
    GDALDataType cells = numeric_type(GDALMDArrayGetDataType(array));
    bool is_netcdf = EQUAL(GDALGetDriverShortName(GDALGetDatasetDriver(file->dataset)), "netCDF");
    int bits = GDALGetDataTypeSizeBits(cells);
    char text[8];
    /* GDAL heeds this for some types and drivers only. */
    if (EQUAL(kz_array_text(array, "_Unsigned", text, sizeof text), "true") &&
        GDALDataTypeIsInteger(cells))
        file->unsigned_count = ldexp(1, bits);
    kz_coding *coding = &file->coding;
    *coding = KZ_PLAIN_CODING;
    coding->scale = kz_array_number(array, "scale_factor", 0, 1);
    coding->offset = kz_array_number(array, "add_offset", 0, 0);
    read_marks(file, cells, is_netcdf);
    if (file->as_in_0_1 && (coding->scale != 1 || coding->offset != 0))
        return true;
    kz_valid_range range = {.lowest = limit_of(file, 0, "valid_min", -INFINITY),
                            .highest = limit_of(file, 1, "valid_max", INFINITY),
                            .cells =
                                file->unsigned_count > 0 ? GDALFindDataType(bits, 0, 0, 0) : cells,
                            .type = type_of_range(array)};
    if (file->unsigned_count > 0 && cells == GDT_Int16 && !is_netcdf &&
        GDAL_VERSION_NUM < GDAL_COMPUTE_VERSION(3, 7, 0) &&
        !kz_refuse_doubtful(notes, error,
                            "its cells are _Unsigned, and this GDAL tells their size only in a "
                            "file named as netCDF. End its name in .nc"))
        return false;
    return kz_apply_valid_range(range, coding) ||
           kz_refuse_doubtful(notes, error,
                              "the valid range of \"%s\", %g to %g, may apply before or after its "
                              "scale_factor of %g. State it before, in the variable's own type, as "
                              "with ncatted",
                              GDALMDArrayGetName(array), range.lowest, range.highest,
                              coding->scale);
}
