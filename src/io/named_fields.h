/* Groups of fields that describe themselves, so that a reader takes each by name, in any order.
 *
 * A field is the length of its name (2 bytes), the name, its type (2), its number of values (8) and
 * the values. A name of length 0 ends a group. Numbers are little-endian. */
#pragma once

#include "io/serialiser.h"
#include "kernels/model/core/plane.h"

enum { KZ_FIELD_NAME_SIZE = 320 };

typedef struct {
    char kind;    /* 'u', 'i' or 'f', as in NumPy; 't' for the bytes of a text */
    uint8_t size; /* in bytes */
} kz_number_type;

#define KZ_TEXT_TYPE ((kz_number_type){'t', 1})
#define KZ_INT_TYPE ((kz_number_type){'i', 4})
#define KZ_ANY_LENGTH UINT64_MAX

kz_number_type kz_number_type_of(kz_type type);

/* Writing. After kz_field_begin, the caller passes the values to the serialiser. */

bool kz_field_begin(kz_serialiser *file, const char *name, kz_number_type type, uint64_t length,
                    kz_error *error);
bool kz_field_write(kz_serialiser *file, const char *name, kz_number_type type, uint64_t length,
                    const void *values, kz_error *error);
bool kz_field_write_int(kz_serialiser *file, const char *name, int value, kz_error *error);
bool kz_field_write_text(kz_serialiser *file, const char *name, const char *text, kz_error *error);
bool kz_group_end(kz_serialiser *file, kz_error *error);

/* Reading, from a file that is verified. */

typedef struct {
    char name[KZ_FIELD_NAME_SIZE];
    kz_number_type type;
    uint64_t length;
    uint64_t offset;     /* of its first value in the file */
    uint64_t run, pitch; /* the values lie in runs of that many, `pitch` bytes apart */
    bool taken;
} kz_field_entry;

/* Where a group's fields lie. It starts with `file` alone set. */
typedef struct {
    kz_serialiser *file;
    kz_field_entry *entries;
    size_t count, room, last_found;
    uint64_t end; /* in the file */
} kz_field_group;

/* Lists the group that begins where the file stands, in place of any listed before. */
bool kz_group_open(kz_field_group *group, kz_error *error);

/* For a file of another layout, which the caller lists. */
bool kz_group_add(kz_field_group *group, const kz_field_entry *entry, kz_error *error);

/* NULL if there is no such field. */
kz_field_entry *kz_group_find(kz_field_group *group, const char *name);

/* Refuses a field that is missing, or has another type or length. */
const kz_field_entry *kz_group_take(kz_field_group *group, const char *name, kz_number_type type,
                                    uint64_t length, kz_error *error);

bool kz_group_read_part(const kz_field_group *group, const kz_field_entry *entry, uint64_t first,
                        uint64_t count, void *values, kz_error *error);

/* These take a field and read all of it. */
bool kz_group_read(kz_field_group *group, const char *name, kz_number_type type, uint64_t length,
                   void *values, kz_error *error);
bool kz_group_read_int(kz_field_group *group, const char *name, int min, int max, int *value,
                       kz_error *error);
bool kz_group_read_text(kz_field_group *group, const char *name, char *text, size_t size,
                        kz_error *error);

/* The same into new memory, with a zero byte after it. `length` may be NULL. */
void *kz_group_load(kz_field_group *group, const char *name, kz_number_type type, uint64_t *length,
                    kz_error *error);

/* Refuses a field that was not taken, as what it holds would be lost. Goes to the group's end. */
bool kz_group_finish(kz_field_group *group, kz_error *error);

void kz_group_free(kz_field_group *group);
