#include "geo/hdf5_links.h"

#include <cpl_conv.h>
#include <cpl_string.h>
#include <hdf5.h>
#include <string.h>

static bool add_link(hid_t group, const char *link, size_t size, char ***names) {
    void *value = CPLMalloc(size);
    const char *file = NULL;
    bool ok = H5Lget_val(group, link, value, size, H5P_DEFAULT) >= 0 &&
              H5Lunpack_elink_val(value, size, NULL, &file, NULL) >= 0;
    if (ok)
        *names = CSLAddString(*names, file);
    CPLFree(value);
    return ok;
}

static bool add_virtual_sources(hid_t dataset, char ***names) {
    hid_t creation = H5Dget_create_plist(dataset);
    size_t count = 0;
    bool ok = creation >= 0 && (H5Pget_layout(creation) != H5D_VIRTUAL ||
                                H5Pget_virtual_count(creation, &count) >= 0);
    for (size_t i = 0; ok && i < count; i++) {
        char file[4096];
        ssize_t length = H5Pget_virtual_filename(creation, i, file, sizeof file);
        ok = length >= 0 && (size_t)length < sizeof file;
        if (ok && strcmp(file, ".") != 0)
            *names = CSLAddString(*names, file);
    }
    H5Pclose(creation);
    return ok;
}

static herr_t visit(hid_t group, const char *link, const H5L_info_t *about, void *names) {
    if (about->type == H5L_TYPE_EXTERNAL)
        return add_link(group, link, about->u.val_size, names) ? 0 : -1;
    if (about->type != H5L_TYPE_HARD)
        return 0;
    hid_t object = H5Oopen(group, link, H5P_DEFAULT);
    bool ok =
        object >= 0 && (H5Iget_type(object) != H5I_DATASET || add_virtual_sources(object, names));
    H5Oclose(object);
    return ok ? 0 : -1;
}

bool kz_hdf5_linked_files(const char *path, char ***names) {
    bool ok = false;
    H5E_BEGIN_TRY {
        hid_t access = H5Pcreate(H5P_FILE_ACCESS);
        H5Pset_file_locking(access, false, true);
        /* With another driver than the usual one, HDF5 shares nothing with whoever has it open. */
        H5Pset_fapl_stdio(access);
        hid_t file = H5Fopen(path, H5F_ACC_RDONLY, access);
        ok = file >= 0 && H5Lvisit(file, H5_INDEX_NAME, H5_ITER_NATIVE, visit, (void *)names) >= 0;
        H5Fclose(file);
        H5Pclose(access);
    }
    H5E_END_TRY;
    return ok;
}
