#include "api/host.h"

#include <omp.h>

bool kz_host_save(kz_host_settings *saved, kz_error *error) {
    *saved = (kz_host_settings){newlocale(LC_ALL_MASK, "C", (locale_t)0),
                                .threads = omp_get_max_threads()};
    saved->has_hdf5_handler =
        H5Eget_auto2(H5E_DEFAULT, &saved->hdf5_handler, &saved->hdf5_context) >= 0;
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    if (!saved->own)
        return kz_fail(error, "out of memory");
    saved->hosts = uselocale(saved->own);
    return true;
}

void kz_host_restore(const kz_host_settings *saved) {
    omp_set_num_threads(saved->threads);
    if (saved->has_hdf5_handler)
        H5Eset_auto2(H5E_DEFAULT, saved->hdf5_handler, saved->hdf5_context);
    if (!saved->own)
        return;
    uselocale(saved->hosts);
    freelocale(saved->own);
}
