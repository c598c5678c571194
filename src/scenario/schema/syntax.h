/* From libconfig's syntax, and from KEY=VALUE, to a document's values. */
#pragma once

#include "scenario/schema/document.h"

enum { KZ_MAX_SCENARIO_BYTES = 8 << 20, KZ_MAX_INCLUDES = 64, KZ_MAX_NESTING = 32 };

/* The whole of a scenario file. It lasts as long as the document. */
char *kz_document_load(kz_document *document, const char *path, kz_error *error);

/* A path that was written in `file`, as seen from the working directory. */
char *kz_document_join(kz_document *document, const char *file, const char *path, kz_error *error);

bool kz_document_parse(kz_document *document, const char *text, kz_error *error);

/* Replaces a value with the one that `text` spells. A lone string needs no quotes. */
bool kz_value_assign(kz_document *document, kz_value *value, const char *text, kz_error *error);

/* Applies "dispersal.[0].scale=120". Nothing after the = removes the key. */
bool kz_document_set(kz_document *document, const char *setting, kz_error *error);

/* Likewise, but never in place of a list or a group, whose other parts would be lost unseen. */
bool kz_document_set_number(kz_document *document, const char *key, double number, kz_error *error);
