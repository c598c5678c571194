/* What a result has to say before its figures are believed. */
#pragma once

#include "base/json.h"
#include "result/reader.h"

/* The warnings that it keeps, as an array of strings. */
json_t *kz_result_warnings(const kz_result *result);

/* Warns if it was stopped early, and says how much it holds. */
void kz_result_warn_if_stopped(const kz_result *result, const kz_notes *notes);

/* For a result that another is made from: the same, and each of its own warnings. */
void kz_result_pass_on_warnings(const kz_result *result, const kz_notes *notes);

/* Does that for each of the files that is a result. */
void kz_inputs_pass_on_warnings(const kz_input_file *files, int count, const kz_notes *notes);
