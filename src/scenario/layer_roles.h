/* Chooses how each use of a layer is put on the grid. Uses that differ in this get copies of the
 * layer, so that none changes it for another. */
#pragma once

#include "scenario/reader.h"

/* Call it once all else is read. It points factors and zones at the copies. */
bool kz_assign_layer_roles(kz_reader *reader);

/* The same for a scenario that shares the layers of `base`. False, and maybe with no error, if its
 * quantities use them in other ways. */
bool kz_take_layer_roles(kz_reader *reader, const kz_scenario *base);

/* Whether one world serves both. */
bool kz_same_layer_roles(const kz_scenario *a, const kz_scenario *b);
