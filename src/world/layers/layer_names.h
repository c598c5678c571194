/* Finds the names of a layer's codes: in its keys, a table, or its own file. */
#pragma once

#include "io/code_names.h"
#include "scenario/scenario.h"

/* Those of an attribute of text, by which the layer's shapes get their codes. There are none unless
 * the layer is used for its codes, or not at all. */
bool kz_layer_attribute_names(const kz_layer_spec *layer, kz_code_names *names,
                              const kz_notes *notes, kz_error *error);

/* Those that the scenario gives, or else the file's, if the layer is used for its codes. */
bool kz_layer_names(const kz_layer_spec *layer, const float *values, size_t cells,
                    kz_code_names *names, kz_error *error);
