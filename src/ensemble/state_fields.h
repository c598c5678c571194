/* Moves the named fields of a state between a back end and a file. */
#pragma once

#include "engine/stored_field.h"
#include "kernels/backend.h"

typedef struct {
    kz_backend *backend;
    kz_serialiser *file;
    kz_field_group *fields; /* when reading */
    kz_error *error;
    void *piece; /* on the host, shared by all fields; it starts NULL, and the caller frees it */
    size_t room;
} kz_field_transfer;

/* Both are the `visit` of a kz_field_visitor, whose `self` is a kz_field_transfer. */
bool kz_save_field(void *context, const kz_stored_field *field);
bool kz_restore_field(void *context, const kz_stored_field *field);
