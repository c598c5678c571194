/* What a caller has given in place of files. Start from a zeroed one. */
#pragma once

#include "kudzu.h"
#include "result/memory.h"

_Static_assert((int)KUDZU_UINT8 == KZ_VALUES_UINT8 && (int)KUDZU_TEXT == KZ_VALUES_TEXT,
               "the types are listed in the same order");

typedef struct kz_scenario_text_input kz_scenario_text_input;

typedef struct {
    kz_memory_input *memory;
    kz_scenario_text_input *scenarios;
} kz_inputs;

bool kz_inputs_add_scenario(kz_inputs *inputs, const char *name, const char *text, kz_error *error);
bool kz_inputs_add_layer(kz_inputs *inputs, const char *name, const kudzu_layer *layer,
                         kz_error *error);
bool kz_inputs_add_table(kz_inputs *inputs, const char *name, const kudzu_column *columns,
                         int column_count, size_t rows, kz_error *error);
bool kz_inputs_add_result(kz_inputs *inputs, const char *name, const kz_result *result,
                          kz_error *error);

/* NULL if it has no scenario of that name. */
const char *kz_inputs_scenario(const kz_inputs *inputs, const char *name);

/* Whether the name is of any kind of input, and so stands for no file. */
bool kz_inputs_have(const kz_inputs *inputs, const char *name);

void kz_inputs_free(kz_inputs *inputs);
