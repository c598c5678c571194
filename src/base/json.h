/* What kudzu adds to Jansson. */
#pragma once

#include "base/error.h"

#include <jansson.h>

/* A number, or null for NaN and infinities. */
json_t *kz_json_number(double value);

/* 0 if the object has no number of that name. */
static inline double kz_json_get_number(const json_t *object, const char *name) {
    return json_number_value(json_object_get(object, name));
}

/* A string even if `text` is not UTF-8, or null for NULL. */
json_t *kz_json_text(const char *text);

/* Both take over their second argument. NULL, from a failed json_pack, is an error. */
bool kz_json_append(json_t *array, json_t *value, kz_error *error);
bool kz_json_extend(json_t *object, json_t *members, kz_error *error);
