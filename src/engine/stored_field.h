/* A part of the state in back-end memory, under the name that it has in checkpoints. */
#pragma once

#include "io/named_fields.h"

/* `rows` runs of `cols` numbers, whose starts are `pitch` bytes apart. Padding is not stored. */
typedef struct {
    char name[KZ_FIELD_NAME_SIZE];
    kz_number_type type;
    void *memory;
    size_t rows, cols, pitch;
    bool optional; /* a checkpoint may lack it, and it then keeps the value that a reset gives it */
} kz_stored_field;

typedef struct {
    bool (*visit)(void *self, const kz_stored_field *field); /* false ends the visit */
    void *self;
} kz_field_visitor;

/* Padded maps that lie one after another, as one field. */
kz_stored_field kz_stored_maps(const char *name, kz_number_type type, const kz_shape *shape,
                               void *memory, size_t bytes);

/* Visits such a field. Does nothing if `bytes` is 0. */
bool kz_visit_maps(kz_field_visitor visitor, const char *name, kz_number_type type,
                   const kz_shape *shape, void *memory, size_t bytes);
