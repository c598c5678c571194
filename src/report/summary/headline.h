/* A result's headline figures, which `run` ends with and `info` starts with. */
#pragma once

#include "base/json.h"
#include "result/reader.h"

/* An object for --json; NULL on failure. */
json_t *kz_headline(kz_result *result, kz_error *error);

void kz_headline_print(FILE *out, const kz_result *result, const json_t *headline);

/* The members that describe a grid; the caller owns the object. */
json_t *kz_json_grid(const kz_grid *grid);
