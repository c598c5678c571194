/* Writes keys as a scenario has them, for the commands that write a commented one. */
#pragma once

#include "io/records/records.h"

#include <limits.h>
#include <stdio.h>

/* From the scenario's folder, which exists, into an empty `path`. An absolute path, a URL and a
 * name in memory stay as they are. */
bool kz_relative_path(const char *scenario, const char *file, const kz_memory_input *memory,
                      char path[PATH_MAX], kz_error *error);

void kz_put_quoted(FILE *text, const char *value);
void kz_put_distance(FILE *text, const char *key, double metres);

/* A line of a group, unless the value is NULL. */
void kz_put_key(FILE *text, const char *indent, const char *key, const char *value);

/* The lines of a layer in which these codes are habitat. */
void kz_put_classes(FILE *text, const double *codes, size_t count);

/* A line for each key that is set, but for the file. */
void kz_put_record_keys(FILE *text, const char *indent, const kz_records_spec *spec);
