#include "io/hdf5/hdf5.h"

#include <stdlib.h>

bool kz_h5_close(hid_t handle) {
    if (handle <= 0)
        return true;
    /* Where a full disk fails the last write, H5Idec_ref would keep a freed dataset's handle. */
    return (H5Iget_type(handle) == H5I_DATASET ? H5Dclose(handle) : H5Idec_ref(handle)) >= 0;
}

hid_t kz_h5_file_access(void) {
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    /* The 1.8 format is netCDF-4's, and lets an attribute pass 64 kB. */
    H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_LATEST);
    /* A result never changes once it has its name, and network file systems may refuse locks. */
    H5Pset_file_locking(access, false, true);
    /* Room for the longest strip, so that reading row by row inflates it once. */
    H5Pset_cache(access, 0, 521, 5 << 20, 0.75);
    return access;
}

hid_t kz_h5_type(kz_type type) {
    const hid_t types[] = {
        [KZ_UINT8] = H5T_NATIVE_UINT8,   [KZ_UINT16] = H5T_NATIVE_UINT16,
        [KZ_UINT32] = H5T_NATIVE_UINT32, [KZ_INT16] = H5T_NATIVE_INT16,
        [KZ_INT32] = H5T_NATIVE_INT32,   [KZ_FLOAT32] = H5T_NATIVE_FLOAT,
    };
    return types[type];
}

const void *kz_h5_outside(kz_type type) {
    static const union {
        uint32_t unsigned_count; /* all ones, so it serves the narrower types too */
        int16_t short_count;
        int32_t count;
        float number;
    } marks[] = {
        [KZ_UINT8] = {UINT32_MAX},         [KZ_UINT16] = {UINT32_MAX},
        [KZ_UINT32] = {UINT32_MAX},        [KZ_INT16] = {.short_count = INT16_MIN},
        [KZ_INT32] = {.count = INT32_MIN}, [KZ_FLOAT32] = {.number = NAN},
    };
    return &marks[type];
}

bool kz_h5_put_number(hid_t object, const char *name, hid_t type, const void *value) {
    hid_t space = H5Screate(H5S_SCALAR);
    hid_t attribute = H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    bool ok = H5Awrite(attribute, type, value) >= 0;
    kz_h5_close(space);
    return kz_h5_close(attribute) && ok;
}

bool kz_h5_put_double(hid_t object, const char *name, double value) {
    return kz_h5_put_number(object, name, H5T_NATIVE_DOUBLE, &value);
}

static bool put_text(hid_t object, const char *name, size_t size, const void *value) {
    hid_t type = H5Tcopy(H5T_C_S1);
    bool ok = H5Tset_size(type, size) >= 0 &&
              H5Tset_cset(type, size == H5T_VARIABLE ? H5T_CSET_UTF8 : H5T_CSET_ASCII) >= 0 &&
              kz_h5_put_number(object, name, type, value);
    kz_h5_close(type);
    return ok;
}

bool kz_h5_put_chars(hid_t object, const char *name, const char *text) {
    return put_text(object, name, strlen(text) + 1, text);
}

bool kz_h5_put_string(hid_t object, const char *name, const char *text) {
    return put_text(object, name, H5T_VARIABLE, (const void *)&text);
}

/* The attribute, if it holds a single value. */
static hid_t open_single(hid_t object, const char *name) {
    hid_t attribute = H5Aopen(object, name, H5P_DEFAULT);
    hid_t space = H5Aget_space(attribute);
    bool single = H5Sget_simple_extent_npoints(space) == 1;
    kz_h5_close(space);
    if (!single)
        kz_h5_close(attribute);
    return single ? attribute : H5I_INVALID_HID;
}

bool kz_h5_get_number(hid_t object, const char *name, hid_t type, void *value) {
    hid_t attribute = open_single(object, name);
    bool ok = H5Aread(attribute, type, value) >= 0;
    kz_h5_close(attribute);
    return ok;
}

char *kz_h5_get_text(hid_t object, const char *name) {
    hid_t attribute = open_single(object, name);
    hid_t type = H5Aget_type(attribute);
    char *text = NULL;
    if (H5Tget_class(type) == H5T_STRING && H5Tis_variable_str(type) > 0) {
        char *held = NULL;
        if (H5Aread(attribute, type, (void *)&held) >= 0)
            text = strdup(held ? held : "");
        H5free_memory(held);
    } else if (H5Tget_class(type) == H5T_STRING) {
        text = calloc(H5Tget_size(type) + 1, 1);
        if (text && H5Aread(attribute, type, text) < 0) {
            free(text);
            text = NULL;
        }
    }
    kz_h5_close(type);
    kz_h5_close(attribute);
    return text;
}

int kz_h5_extent(hid_t dataset, hsize_t extent[3]) {
    hid_t space = H5Dget_space(dataset);
    int rank = H5Sget_simple_extent_ndims(space);
    rank = rank <= 3 ? H5Sget_simple_extent_dims(space, extent, NULL) : -1;
    kz_h5_close(space);
    return rank;
}

/* HDF5 clears a megabyte for each conversion of types, however few the numbers. */
static hid_t transfer_for(hid_t space) {
    enum { SMALL_BUFFER = 16 << 10 };
    hid_t transfer = H5Pcreate(H5P_DATASET_XFER);
    if (H5Sget_simple_extent_npoints(space) <= SMALL_BUFFER)
        H5Pset_buffer(transfer, SMALL_BUFFER, NULL, NULL);
    return transfer;
}

static bool move_block(hid_t dataset, hid_t type, const hsize_t *start, const hsize_t *count,
                       const void *from, void *to) {
    hid_t stored = H5Dget_space(dataset);
    hid_t memory = H5Screate_simple(H5Sget_simple_extent_ndims(stored), count, NULL);
    hid_t transfer = transfer_for(memory);
    bool ok = H5Sselect_hyperslab(stored, H5S_SELECT_SET, start, NULL, count, NULL) >= 0 &&
              (to ? H5Dread(dataset, type, memory, stored, transfer, to)
                  : H5Dwrite(dataset, type, memory, stored, transfer, from)) >= 0;
    kz_h5_close(transfer);
    kz_h5_close(memory);
    kz_h5_close(stored);
    return ok;
}

bool kz_h5_read_block(hid_t dataset, hid_t type, const hsize_t *start, const hsize_t *count,
                      void *values) {
    return move_block(dataset, type, start, count, NULL, values);
}

bool kz_h5_write_block(hid_t dataset, hid_t type, const hsize_t *start, const hsize_t *count,
                       const void *values) {
    return move_block(dataset, type, start, count, values, NULL);
}
