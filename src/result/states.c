#include "result/states.h"

#include "io/hdf5/hdf5.h"

bool kz_result_has_states(const kz_result *result, const char *name, int samples, int rows,
                          int cols) {
    hid_t dataset = H5Dopen2(kz_result_file_id(result), name, H5P_DEFAULT);
    hsize_t extent[3];
    bool fits = kz_h5_extent(dataset, extent) == 3 && extent[0] == (hsize_t)samples &&
                extent[1] == (hsize_t)rows && extent[2] == (hsize_t)cols;
    kz_h5_close(dataset);
    return fits;
}

bool kz_result_read_state(const kz_result *result, const char *name, int sample, kz_type type,
                          void *cells, kz_error *error) {
    hid_t dataset = H5Dopen2(kz_result_file_id(result), name, H5P_DEFAULT);
    hsize_t block[3];
    bool ok = kz_h5_extent(dataset, block) == 3;
    block[0] = 1;
    ok = ok &&
         kz_h5_read_block(dataset, kz_h5_type(type), (hsize_t[3]){(hsize_t)sample}, block, cells);
    kz_h5_close(dataset);
    return ok || kz_refuse(error, "%s is damaged: \"%s\" is unreadable; run its scenario again",
                           result->path, name);
}
