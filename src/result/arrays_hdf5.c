#include "result/arrays_hdf5.h"

#include <hdf5_hl.h>
#include <stdio.h>
#include <stdlib.h>

static hid_t text_type(void) {
    hid_t type = H5Tcopy(H5T_C_S1);
    H5Tset_size(type, H5T_VARIABLE);
    H5Tset_cset(type, H5T_CSET_UTF8);
    return type;
}

static bool tie_to_axes(hid_t file, hid_t dataset, const kz_array *array, int rank) {
    bool ok = true;
    for (int i = 0; ok && i < rank; i++) {
        hid_t axis = H5Dopen2(file, array->axes[i], H5P_DEFAULT);
        ok = H5DSattach_scale(dataset, axis, (unsigned)i) >= 0;
        kz_h5_close(axis);
    }
    return ok;
}

static bool write_array(hid_t file, const kz_array *array) {
    bool is_axis = strcmp(array->name, array->axes[0]) == 0;
    if (is_axis && H5Lexists(file, array->name, H5P_DEFAULT) > 0)
        return true;
    int rank = *array->axes[1] ? 2 : 1;
    char axes[sizeof array->axes];
    snprintf(axes, sizeof axes, "%s%s%s", array->axes[0], rank > 1 ? " " : "", array->axes[1]);
    hid_t type = array->texts ? text_type() : H5Tcopy(H5T_NATIVE_DOUBLE);
    hid_t space = H5Screate_simple(rank, (hsize_t[]){array->rows, array->cols}, NULL);
    hid_t dataset =
        H5Dcreate2(file, array->name, is_axis && !array->texts ? H5T_NATIVE_INT32 : type, space,
                   H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    const void *values = array->texts ? (const void *)array->texts : array->numbers;
    bool ok = H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) >= 0 &&
              kz_h5_put_chars(dataset, "long_name", array->description) &&
              kz_h5_put_chars(dataset, "kudzu_axes", axes) &&
              (is_axis ? H5DSset_scale(dataset, array->name) >= 0
                       : tie_to_axes(file, dataset, array, rank));
    kz_h5_close(space);
    kz_h5_close(type);
    return kz_h5_close(dataset) && ok;
}

bool kz_arrays_write(const kz_arrays *arrays, hid_t file) {
    bool ok = true;
    for (int i = 0; ok && i < arrays->count; i++)
        ok = write_array(file, &arrays->items[i]);
    return ok;
}

bool kz_is_labelled_array(hid_t dataset) {
    return H5Aexists(dataset, "kudzu_axes") > 0;
}

/* Whoever reads an array may then index it by its axes. */
static bool fits_axes(hid_t file, const kz_array *array, int rank) {
    bool ok = (*array->axes[1] != '\0') == (rank == 2);
    for (int i = 0; ok && i < rank; i++) {
        hid_t axis = H5Dopen2(file, array->axes[i], H5P_DEFAULT);
        hsize_t extent[3];
        ok = kz_h5_extent(axis, extent) == 1 && extent[0] == (i ? array->cols : array->rows);
        kz_h5_close(axis);
    }
    return ok;
}

static bool read_values(hid_t dataset, kz_array *array) {
    if (!array->texts)
        return H5Dread(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, array->numbers) >=
               0;
    hid_t type = text_type();
    bool ok = H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, (void *)array->texts) >= 0;
    for (size_t i = 0; i < array->rows; i++) {
        char *held = array->texts[i];
        array->texts[i] = strdup(held ? held : "");
        ok = ok && array->texts[i];
        H5free_memory(held);
    }
    kz_h5_close(type);
    return ok;
}

bool kz_arrays_read(kz_arrays *arrays, hid_t file, hid_t dataset, const char *name) {
    hsize_t extent[3] = {0, 1, 1};
    int rank = kz_h5_extent(dataset, extent);
    hid_t type = H5Dget_type(dataset);
    bool texts = H5Tget_class(type) == H5T_STRING;
    kz_h5_close(type);
    hsize_t stored = 0;
    H5Fget_filesize(file, &stored);
    /* Arrays are not deflated, so none can be larger than its file. */
    bool sized = (rank == 1 || (rank == 2 && !texts)) && extent[0] && extent[1] &&
                 extent[0] <= stored / extent[1];
    kz_array *array = sized ? kz_arrays_add(arrays, extent[0], extent[1], texts) : NULL;
    if (!array)
        return false;
    char *description = kz_h5_get_text(dataset, "long_name");
    char *axes = kz_h5_get_text(dataset, "kudzu_axes");
    snprintf(array->name, sizeof array->name, "%s", name);
    snprintf(array->description, sizeof array->description, "%s", description ? description : "");
    bool named = axes && sscanf(axes, "%127s %127s", array->axes[0], array->axes[1]) == rank;
    free(description);
    free(axes);
    return named && fits_axes(file, array, rank) && read_values(dataset, array);
}
