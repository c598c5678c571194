#include "io/named_fields.h"

#include <stdlib.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "numbers are stored as they lie in memory");

#define REMEDY                                                                                     \
    "resume with the version that wrote it, or start again with --overwrite in place of --resume"

kz_number_type kz_number_type_of(kz_type type) {
    kz_number_type number = {'u', (uint8_t)kz_type_size(type)};
    if (type == KZ_INT16 || type == KZ_INT32)
        number.kind = 'i';
    if (type == KZ_FLOAT32)
        number.kind = 'f';
    return number;
}

bool kz_field_begin(kz_serialiser *file, const char *name, kz_number_type type, uint64_t length,
                    kz_error *error) {
    uint16_t letters = (uint16_t)strlen(name);
    return KZ_SERIALISER_PASS(file, letters, error) &&
           kz_serialiser_pass(file, (void *)name, letters, error) &&
           KZ_SERIALISER_PASS(file, type.kind, error) &&
           KZ_SERIALISER_PASS(file, type.size, error) && KZ_SERIALISER_PASS(file, length, error);
}

bool kz_field_write(kz_serialiser *file, const char *name, kz_number_type type, uint64_t length,
                    const void *values, kz_error *error) {
    return kz_field_begin(file, name, type, length, error) &&
           kz_serialiser_pass(file, (void *)values, length * type.size, error);
}

bool kz_field_write_int(kz_serialiser *file, const char *name, int value, kz_error *error) {
    return kz_field_write(file, name, KZ_INT_TYPE, 1, &value, error);
}

bool kz_field_write_text(kz_serialiser *file, const char *name, const char *text, kz_error *error) {
    return kz_field_write(file, name, KZ_TEXT_TYPE, strlen(text), text, error);
}

bool kz_group_end(kz_serialiser *file, kz_error *error) {
    uint16_t letters = 0;
    return KZ_SERIALISER_PASS(file, letters, error);
}

bool kz_group_add(kz_field_group *group, const kz_field_entry *entry, kz_error *error) {
    if (group->count == group->room) {
        size_t room = 2 * group->room + 16;
        kz_field_entry *entries = realloc(group->entries, room * sizeof *entries);
        if (!entries)
            return kz_fail(error, "out of memory");
        group->entries = entries;
        group->room = room;
    }
    group->entries[group->count++] = *entry;
    return true;
}

static bool list_field(kz_field_group *group, size_t letters, kz_error *error) {
    kz_serialiser *file = group->file;
    kz_field_entry entry = {0};
    if (letters >= sizeof entry.name)
        return kz_serialiser_failed(file, error);
    if (!kz_serialiser_pass(file, entry.name, letters, error) ||
        !KZ_SERIALISER_PASS(file, entry.type.kind, error) ||
        !KZ_SERIALISER_PASS(file, entry.type.size, error) ||
        !KZ_SERIALISER_PASS(file, entry.length, error))
        return false;
    if (!entry.type.size || entry.length > (file->end - file->length) / entry.type.size)
        return kz_serialiser_failed(file, error);
    entry.offset = file->length;
    entry.run = entry.length;
    return kz_group_add(group, &entry, error) &&
           kz_serialiser_seek(file, entry.offset + entry.length * entry.type.size, error);
}

bool kz_group_open(kz_field_group *group, kz_error *error) {
    group->count = group->last_found = 0;
    for (uint16_t letters = 1; letters;)
        if (!KZ_SERIALISER_PASS(group->file, letters, error) ||
            (letters && !list_field(group, letters, error)))
            return false;
    group->end = group->file->length;
    return true;
}

/* Fields are mostly asked for in their order, and zones may have thousands. */
kz_field_entry *kz_group_find(kz_field_group *group, const char *name) {
    for (size_t i = 0; i < group->count; i++) {
        size_t place = (group->last_found + i) % group->count;
        if (strcmp(group->entries[place].name, name) == 0) {
            group->last_found = place;
            return &group->entries[place];
        }
    }
    return NULL;
}

const kz_field_entry *kz_group_take(kz_field_group *group, const char *name, kz_number_type type,
                                    uint64_t length, kz_error *error) {
    kz_field_entry *entry = kz_group_find(group, name);
    if (!entry) {
        kz_error_set(error, KZ_BAD_INPUT, "%s lacks the field `%s`; " REMEDY, group->file->path,
                     name);
        return NULL;
    }
    if (entry->type.kind != type.kind || entry->type.size != type.size ||
        (length != KZ_ANY_LENGTH && entry->length != length)) {
        kz_error_set(error, KZ_BAD_INPUT,
                     "%s has the field `%s` with another type or length; " REMEDY,
                     group->file->path, name);
        return NULL;
    }
    entry->taken = true;
    return entry;
}

bool kz_group_read_part(const kz_field_group *group, const kz_field_entry *entry, uint64_t first,
                        uint64_t count, void *values, kz_error *error) {
    size_t size = entry->type.size;
    for (uint64_t done = 0, part = 0; done < count; done += part) {
        uint64_t row = (first + done) / entry->run;
        uint64_t col = (first + done) % entry->run;
        part = count - done < entry->run - col ? count - done : entry->run - col;
        if (!kz_serialiser_seek(group->file, entry->offset + row * entry->pitch + col * size,
                                error) ||
            !kz_serialiser_pass(group->file, (char *)values + done * size, part * size, error))
            return false;
    }
    return true;
}

bool kz_group_read(kz_field_group *group, const char *name, kz_number_type type, uint64_t length,
                   void *values, kz_error *error) {
    const kz_field_entry *entry = kz_group_take(group, name, type, length, error);
    return entry && kz_group_read_part(group, entry, 0, length, values, error);
}

bool kz_group_read_int(kz_field_group *group, const char *name, int min, int max, int *value,
                       kz_error *error) {
    return kz_group_read(group, name, KZ_INT_TYPE, 1, value, error) &&
           ((*value >= min && *value <= max) || kz_serialiser_failed(group->file, error));
}

bool kz_group_read_text(kz_field_group *group, const char *name, char *text, size_t size,
                        kz_error *error) {
    const kz_field_entry *entry = kz_group_take(group, name, KZ_TEXT_TYPE, KZ_ANY_LENGTH, error);
    memset(text, 0, size);
    return entry && (entry->length < size || kz_serialiser_failed(group->file, error)) &&
           kz_group_read_part(group, entry, 0, entry->length, text, error);
}

void *kz_group_load(kz_field_group *group, const char *name, kz_number_type type, uint64_t *length,
                    kz_error *error) {
    const kz_field_entry *entry = kz_group_take(group, name, type, KZ_ANY_LENGTH, error);
    void *values = entry ? kz_allocate(entry->length + 1, type.size, error) : NULL;
    if (values && kz_group_read_part(group, entry, 0, entry->length, values, error)) {
        if (length)
            *length = entry->length;
        return values;
    }
    free(values);
    return NULL;
}

bool kz_group_finish(kz_field_group *group, kz_error *error) {
    for (size_t i = 0; i < group->count; i++) {
        char *name = group->entries[i].name;
        if (group->entries[i].taken)
            continue;
        for (char *letter = name; *letter; letter++)
            if (*letter < ' ' || *letter > '~')
                *letter = '?';
        return kz_refuse(error, "%s has the field `%s`, which this version does not know; " REMEDY,
                         group->file->path, name);
    }
    return kz_serialiser_seek(group->file, group->end, error);
}

void kz_group_free(kz_field_group *group) {
    free(group->entries);
    *group = (kz_field_group){.file = group->file};
}
