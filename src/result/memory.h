/* Results among a caller's inputs in memory. */
#pragma once

#include "io/memory_inputs.h"
#include "result/reader.h"

/* NULL if `name` is no result in the list. */
const kz_result *kz_memory_find_result(const kz_memory_input *memory, const char *name);

/* kz_result_or_study_open and kz_result_open, which look in the list first. */
kz_result *kz_result_or_study_open_among(const kz_memory_input *memory, const char *path,
                                         kz_error *error);
kz_result *kz_result_open_among(const kz_memory_input *memory, const char *path, kz_error *error);
