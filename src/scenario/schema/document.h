/* A scenario's keys as a tree of values that remember where they were written. */
#pragma once

#include "base/dates.h"
#include "base/error.h"
#include "io/memory_inputs.h"

#include <stdio.h>

typedef enum { KZ_WORD, KZ_STRING, KZ_LIST, KZ_GROUP } kz_form; /* a word has no quotes */

typedef struct kz_value kz_value;
struct kz_value {
    kz_form form;
    char *name;       /* NULL in a list */
    char *text;       /* of a word or string, as it was spelt */
    const char *file; /* NULL if it was set on the command line */
    int line;
    kz_value *parent, *first, *last, *next;
    int count;
    bool implied; /* a default */
    bool used;
    bool borrowed; /* already checked, and its children are another document's */
    bool computed; /* by a study, and so rounded where a whole number is needed */

    /* What the text means. kz_schema_check fills in the one that suits the key. */
    double number; /* also metres, degrees, a month, a choice's place, or 1 for true */
    kz_period period;
    kz_duration duration;
    char *path;
};

typedef struct kz_include {
    const char *path;
    const struct kz_include *next;
} kz_include;

typedef struct kz_document {
    kz_value *root;
    const char *path;
    const char *text; /* as it was parsed, since a pipe cannot be read twice */
    const kz_include *includes;
    /* These two are as in kz_overrides, and pass to copies. */
    bool begun_by_0_1;
    const kz_memory_input *memory;
    bool has_posterior; /* by a flag or a key, so that it may need no introductions */
    struct kz_block *blocks;
    char *spare; /* in a block that small things share */
    size_t spare_bytes;
} kz_document;

// NOLINTNEXTLINE(bugprone-macro-parentheses): `at` is being declared
#define KZ_EACH_VALUE(at, parent) for (kz_value *at = (parent)->first; at; at = at->next)

kz_document *kz_document_new(const char *path, kz_error *error);

/* A copy without the defaults, to be changed and checked anew. It borrows the original's texts. */
kz_document *kz_document_copy(const kz_document *original, kz_error *error);

/* The same of the top-level keys that are `wanted`. The others are borrowed as they stand. */
kz_document *kz_document_copy_groups(const kz_document *original,
                                     bool (*wanted)(const void *self, const char *name),
                                     const void *self, kz_error *error);

void kz_document_free(kz_document *document);

/* Zeroed memory and formatted strings that last as long as the document. */
void *kz_document_allocate(kz_document *document, size_t count, size_t size, kz_error *error);
char *kz_document_text(kz_document *document, const char *text, kz_error *error);
char *kz_document_format(kz_document *document, kz_error *error, const char *format, ...)
    KZ_PRINTF(3, 4);

/* A new last child, from the same line as `parent`. `name` is copied. */
kz_value *kz_value_add(kz_document *document, kz_value *parent, const char *name, kz_error *error);
void kz_value_remove(kz_value *value);

/* Turns x into the list (x) or, with a name, the group { name = x; }. */
bool kz_value_wrap(kz_document *document, kz_value *value, const char *name, kz_error *error);

/* NULL if the group lacks it. */
kz_value *kz_value_find(const kz_value *group, const char *name);

/* Appends "dispersal.[0].scale". */
void kz_value_append_key(const kz_value *value, char *text, size_t size);

/* "oak.cfg:20: dispersal.[0].scale" */
void kz_value_source(const kz_value *value, char *text, size_t size);

/* Messages that begin with the value's source and, if it is short, the value. */
void kz_value_error(kz_error *error, const kz_value *value, const char *format, ...)
    KZ_PRINTF(3, 4);
#define kz_refuse_value(error, ...) (kz_value_error(error, __VA_ARGS__), false)

/* Prints a group's members in libconfig's syntax, without the defaults that went unused. */
void kz_value_print(const kz_value *group, FILE *stream);
