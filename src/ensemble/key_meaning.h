/* When two spellings of a scenario's key mean the same. All values have been checked. */
#pragma once

#include "scenario/schema/schema.h"

/* A quantity without the lists of one and the groups of `value` alone that it is wrapped in. */
const kz_value *kz_unwrap_value(const kz_value *value, const kz_key *key);

/* For two words or strings. */
bool kz_is_same_scalar(const kz_value *a, const kz_value *b, const kz_key *key);

/* For two lists whose order means nothing, such as months. False for any other key. */
bool kz_is_same_set(const kz_value *a, const kz_value *b, const kz_key *key);

/* Whether it says what leaving it out says, for a key that has no default in the schema's table. */
bool kz_is_as_if_left_out(const kz_value *value, const kz_key *key);
