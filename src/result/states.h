/* Reads the maps of which each sample of a posterior has its own, as kz_writer_state wrote them. */
#pragma once

#include "result/reader.h"

/* Whether the result has such maps of that name, for that many samples on a grid of that size. */
bool kz_result_has_states(const kz_result *result, const char *name, int samples, int rows,
                          int cols);

/* One sample's whole map, as `type`. */
bool kz_result_read_state(const kz_result *result, const char *name, int sample, kz_type type,
                          void *cells, kz_error *error);
