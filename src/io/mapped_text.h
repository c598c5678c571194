/* A text file seen as memory, so that one of any size is read without a copy. */
#pragma once

#include "base/error.h"

/* There is no NUL at `end`. */
typedef struct {
    const char *start, *end;
} kz_mapped_text;

bool kz_text_map(kz_mapped_text *text, const char *path, kz_error *error);

/* Gives back the memory of what has been read. It can still be read again. */
void kz_text_release(const kz_mapped_text *text);

void kz_text_unmap(const kz_mapped_text *text);
