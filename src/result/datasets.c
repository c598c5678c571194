#include "result/datasets.h"

#include "io/hdf5/hdf5.h"

#include <hdf5_hl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static hid_t native_type(kz_value_type type) {
    const hid_t types[] = {H5T_NATIVE_DOUBLE, H5T_NATIVE_FLOAT, H5T_NATIVE_INT32,
                           H5T_NATIVE_UINT32, H5T_NATIVE_INT16, H5T_NATIVE_UINT16,
                           H5T_NATIVE_UINT8,  H5T_NATIVE_UINT64};
    return types[type];
}

bool kz_dataset_name(const kz_result *result, int index, char name[KZ_RESULT_NAME_SIZE]) {
    return H5Lget_name_by_idx(kz_result_file_id(result), ".", H5_INDEX_CRT_ORDER, H5_ITER_INC,
                              (hsize_t)index, name, KZ_RESULT_NAME_SIZE, H5P_DEFAULT) > 0;
}

static bool refuse_unreadable(const kz_result *result, const char *name, kz_error *error) {
    return kz_refuse(error, "%s is damaged: \"%s\" is unreadable; run its scenario again",
                     result->path, name);
}

/* Other numbers, which kudzu does not write, can still be read as doubles. */
static kz_value_type type_of(hid_t dataset) {
    hid_t stored = H5Dget_type(dataset);
    kz_value_type found = H5Tget_class(stored) == H5T_STRING ? KZ_VALUES_TEXT : KZ_VALUES_DOUBLE;
    for (kz_value_type type = 0; type < KZ_VALUES_TEXT; type++)
        if (H5Tequal(stored, native_type(type)) > 0)
            found = type;
    kz_h5_close(stored);
    return found;
}

static herr_t take_axis_name(hid_t dataset, unsigned axis, hid_t scale, void *name) {
    (void)dataset, (void)axis;
    return H5DSget_scale_name(scale, name, KZ_RESULT_NAME_SIZE) > 0 ? 1 : -1;
}

bool kz_dataset_describe(const kz_result *result, const char *name, kz_dataset_layout *layout,
                         kz_error *error) {
    hid_t dataset = H5Dopen2(kz_result_file_id(result), name, H5P_DEFAULT);
    hsize_t extent[3];
    *layout = (kz_dataset_layout){type_of(dataset), .rank = kz_h5_extent(dataset, extent)};
    bool ok = layout->rank >= 0;
    for (int axis = 0; ok && axis < layout->rank; axis++) {
        layout->shape[axis] = extent[axis];
        if (H5DSis_scale(dataset) > 0)
            snprintf(layout->axes[axis], sizeof layout->axes[axis], "%s", name);
        else
            ok = H5DSiterate_scales(dataset, (unsigned)axis, NULL, take_axis_name,
                                    layout->axes[axis]) >= 0;
    }
    kz_h5_close(dataset);
    return ok || refuse_unreadable(result, name, error);
}

static void mark_missing(hid_t dataset, double *values, size_t count) {
    double fill;
    if (H5Aexists(dataset, "_FillValue") > 0 &&
        kz_h5_get_number(dataset, "_FillValue", H5T_NATIVE_DOUBLE, &fill))
        for (size_t i = 0; i < count; i++)
            values[i] = values[i] == fill ? NAN : values[i];
}

bool kz_dataset_read(const kz_result *result, const char *name, size_t first, size_t count,
                     kz_value_type type, void *values, kz_error *error) {
    hid_t dataset = H5Dopen2(kz_result_file_id(result), name, H5P_DEFAULT);
    hsize_t block[3] = {1, 1, 1};
    int rank = kz_h5_extent(dataset, block);
    block[0] = count;
    bool ok = rank > 0
                  ? kz_h5_read_block(dataset, native_type(type), (hsize_t[3]){first}, block, values)
                  : H5Dread(dataset, native_type(type), H5S_ALL, H5S_ALL, H5P_DEFAULT, values) >= 0;
    if (ok && type == KZ_VALUES_DOUBLE)
        mark_missing(dataset, values, block[0] * block[1] * block[2]);
    kz_h5_close(dataset);
    return ok || refuse_unreadable(result, name, error);
}

static char *number_as_text(hid_t object, const char *name) {
    double number;
    uint64_t whole;
    char text[32];
    if (!kz_h5_get_number(object, name, H5T_NATIVE_DOUBLE, &number))
        return NULL;
    /* A seed has more digits than a double. */
    if (number >= 0x1p53 && number <= 0x1p64 &&
        kz_h5_get_number(object, name, H5T_NATIVE_UINT64, &whole))
        snprintf(text, sizeof text, "%" PRIu64, whole);
    else
        snprintf(text, sizeof text, "%.17g", number);
    return strdup(text);
}

char *kz_attribute_text(const kz_result *result, const char *dataset, const char *name) {
    hid_t object = H5Oopen(kz_result_file_id(result), dataset ? dataset : "/", H5P_DEFAULT);
    char *text = kz_h5_get_text(object, name);
    text = text ? text : number_as_text(object, name);
    kz_h5_close(object);
    return text;
}

void *kz_result_image(const kz_result *result, size_t *size, kz_error *error) {
    hid_t file = kz_result_file_id(result);
    ssize_t length = H5Fget_file_image(file, NULL, 0);
    void *image = kz_allocate(length > 0 ? (size_t)length : 0, 1, error);
    if (image && (length <= 0 || H5Fget_file_image(file, image, (size_t)length) != length)) {
        kz_error_set(error, KZ_FAILED, "cannot copy %s: HDF5 reports a failure", result->path);
        free(image);
        return NULL;
    }
    *size = (size_t)length;
    return image;
}
