/* How the state of a checkpoint begins: the name of its format, and the fields that say which run
 * or study it belongs to. */
#pragma once

#include "io/named_fields.h"
#include "result/result.h"

enum { KZ_FORMAT_NAME_BYTES = 64 };

/* The header's seed, scenario and inputs. The caller adds its own fields, and ends the group. */
bool kz_identity_write(kz_serialiser *state, const char format[KZ_FORMAT_NAME_BYTES],
                       const kz_result_header *header, kz_error *error);

/* Refuses another format, and lists the group. The caller frees the header, which starts zeroed. */
bool kz_identity_read(kz_field_group *fields, const char format[KZ_FORMAT_NAME_BYTES],
                      kz_result_header *header, kz_error *error);

/* The same fields alone, for a state that has several formats. */
bool kz_identity_write_fields(kz_serialiser *state, const kz_result_header *header,
                              kz_error *error);
bool kz_identity_read_fields(kz_field_group *fields, kz_result_header *header, kz_error *error);
