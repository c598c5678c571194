/* The calling thread's settings that kudzu needs otherwise, and puts back when a call returns. */
#pragma once

#include "base/c_locale.h"

#include <hdf5.h>
#include <stdbool.h>

typedef struct {
    locale_t locale;
    int threads;
    bool has_hdf5_handler;
    H5E_auto2_t hdf5_handler;
    void *hdf5_context;
} kz_host_settings;

kz_host_settings kz_host_save(void);
void kz_host_restore(const kz_host_settings *saved);
