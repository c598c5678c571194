/* Keeps users' names valid UTF-8. */
#pragma once

#include <stddef.h>

/* Drops the last character of a text if that was cut short. */
void kz_utf8_mend_end(char *text);

/* Copies what fits, trimmed, with one space for each run of spaces and control characters. Text
 * that is not UTF-8 is taken for Latin-1. Returns `line`. */
char *kz_utf8_line(const char *text, char *line, size_t size);
