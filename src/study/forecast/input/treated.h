/* The cells that are no source, from `treated` layers and from records of eradication. */
#pragma once

#include "study/forecast/input/loading.h"

bool kz_treated_find(kz_loading *self);
