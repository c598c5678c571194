#include "api/host.h"

#include <omp.h>
#include <pthread.h>

/* Some builds of HDF5 must be entered by one thread at a time. A callback may call kudzu again. */
static pthread_mutex_t hdf5_lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local int depth;

#ifdef H5_HAVE_THREADSAFE
static const bool takes_turns = false;
#else
static const bool takes_turns = true;
#endif

kz_host_settings kz_host_save(void) {
    if (takes_turns && depth++ == 0)
        pthread_mutex_lock(&hdf5_lock);
    kz_host_settings saved = {kz_use_c_locale(), .threads = omp_get_max_threads()};
    saved.has_hdf5_handler =
        H5Eget_auto2(H5E_DEFAULT, &saved.hdf5_handler, &saved.hdf5_context) >= 0;
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    return saved;
}

void kz_host_restore(const kz_host_settings *saved) {
    omp_set_num_threads(saved->threads);
    if (saved->has_hdf5_handler)
        H5Eset_auto2(H5E_DEFAULT, saved->hdf5_handler, saved->hdf5_context);
    if (takes_turns && --depth == 0)
        pthread_mutex_unlock(&hdf5_lock);
    kz_restore_locale(saved->locale);
}
