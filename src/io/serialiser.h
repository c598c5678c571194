/* A file that is written or read from end to end, with a running checksum. The same calls do
 * either, so that what is saved and what is restored cannot drift apart. */
#pragma once

#include "base/error.h"

#include <stdint.h>
#include <stdio.h>

typedef struct {
    FILE *file;
    const char *path;
    bool reading;
    uint64_t length; /* passed so far */
    uint64_t end;    /* reading stops here */
    uint32_t checksum;
    uint32_t end_checksum; /* of all `end` bytes, once they are verified */
} kz_serialiser;

bool kz_serialiser_pass(kz_serialiser *serialiser, void *bytes, size_t size, kz_error *error);

#define KZ_SERIALISER_PASS(serialiser, value, error)                                               \
    kz_serialiser_pass(serialiser, &(value), sizeof(value), error)

/* When reading, a number outside min..max is damage. */
bool kz_serialiser_int(kz_serialiser *serialiser, int *value, int min, int max, kz_error *error);

/* Reads it through, to see that its `end` bytes have that checksum, and rewinds it. */
bool kz_serialiser_verify(kz_serialiser *serialiser, uint32_t checksum, kz_error *error);

/* When reading, after kz_serialiser_verify. The running checksum is right again at the end alone,
 * from where the file can be appended to. */
bool kz_serialiser_seek(kz_serialiser *serialiser, uint64_t position, kz_error *error);

/* Waits until all that was written is on the disk. */
bool kz_serialiser_sync(kz_serialiser *serialiser, kz_error *error);

/* Always false: the serialiser is damaged, or cannot be written for the reason in errno. */
bool kz_serialiser_failed(const kz_serialiser *serialiser, kz_error *error);
