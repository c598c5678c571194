/* HDF5 datasets that are numbers and nothing else. What would take more to read right is refused.
 */
#include "io/hdf5/hdf5.h"
#include "io/raster/raster_file.h"
#include "without_gdal/missing.h"

#include "base/text.h"

#include <stdlib.h>

typedef struct {
    hid_t file, dataset;
    int rank;
} bare_array;

static bool read_bare(void *state, int band, kz_raster_window window, double *values,
                      kz_coding *coding, kz_error *error) {
    (void)coding;
    const bare_array *array = state;
    const hsize_t start[] = {(hsize_t)band - 1, (hsize_t)window.row, (hsize_t)window.col};
    const hsize_t count[] = {1, (hsize_t)window.rows, (hsize_t)window.cols};
    int skip = 3 - array->rank;
    return kz_h5_read_block(array->dataset, H5T_NATIVE_DOUBLE, start + skip, count + skip,
                            values) ||
           kz_refuse(error, "it is damaged, or holds no numbers");
}

static void close_bare(void *state) {
    bare_array *array = state;
    kz_h5_close(array->dataset);
    kz_h5_close(array->file);
    free(array);
}

static herr_t stop(hid_t object, const char *name, const H5A_info_t *about, void *unused) {
    (void)object, (void)name, (void)about, (void)unused;
    return 1;
}

static herr_t stop_at_axis(hid_t group, const char *name, const H5L_info_t *about, void *unused) {
    (void)group, (void)about, (void)unused;
    return kz_is_among(name, "x|lon|longitude|easting|rlon");
}

/* HDF5 opens no file that is cut short. */
bool kz_raster_is_whole(const char *path, kz_error *error) {
    (void)path, (void)error;
    return true;
}

bool kz_open_array(const kz_raster_source *source, kz_raster_file *file, const kz_notes *notes,
                   kz_error *error) {
    (void)notes;
    bare_array *array = kz_allocate(1, sizeof *array, error);
    if (!array)
        return false;
    *file = (kz_raster_file){.state = array, .read = read_bare, .close = close_bare};
    hid_t access = kz_h5_file_access();
    *array = (bare_array){H5Fopen(source->path, H5F_ACC_RDONLY, access), H5I_INVALID_HID, 0};
    kz_h5_close(access);
    if (array->file < 0)
        return kz_needs_gdal(error, "it does not open as HDF5, and any other format");
    if (!source->variable)
        return kz_needs_gdal(error, "name its dataset with `variable`: finding it");
    array->dataset = H5Dopen2(array->file, source->variable, H5P_DEFAULT);
    hsize_t extent[3];
    array->rank = array->dataset < 0 ? -1 : kz_h5_extent(array->dataset, extent);
    if (array->rank < 2)
        return kz_refuse(error, "it has no map \"%s\" of 2 or 3 dimensions", source->variable);
    for (int i = 0; i < array->rank; i++)
        if (extent[i] == 0 || extent[i] > 100000000)
            return kz_refuse(error, "a dimension of \"%s\" is empty or too long", source->variable);
    if (H5Aiterate2(array->dataset, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, stop, NULL) ||
        H5Literate(array->file, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, stop_at_axis, NULL))
        return kz_needs_gdal(error, "a dataset with attributes or coordinates");
    file->grid.rows = (int)extent[array->rank - 2];
    file->grid.cols = (int)extent[array->rank - 1];
    file->bands = array->rank == 3 ? (int)extent[0] : 1;
    return true;
}
