/* The calling thread's settings that kudzu needs otherwise, and puts back when a call returns. */
#pragma once

#include "base/error.h"

#include <hdf5.h>
#include <locale.h>

typedef struct {
    locale_t own, hosts; /* the host's may have decimal commas, and other names for the months */
    int threads;
    bool has_hdf5_handler;
    H5E_auto2_t hdf5_handler;
    void *hdf5_context;
} kz_host_settings;

/* Call kz_host_restore also after a failure. */
bool kz_host_save(kz_host_settings *saved, kz_error *error);
void kz_host_restore(const kz_host_settings *saved);
