/* Finds where a history begins and ends, and gives each row its period. */
#pragma once

#include "study/forecast/input/loading.h"

/* Sets the periods, and sorts the rows. Rows before the first presence are left out. */
bool kz_origin_find(kz_loading *self);
