/* A history's habitat, covariates and effort. */
#pragma once

#include "study/forecast/input/loading.h"

/* Puts the cells without data outside, unless they have a record. */
bool kz_habitat_read(kz_loading *self);

/* Once it is known which cells are inside. */
bool kz_covariates_read(kz_loading *self);
bool kz_effort_read(kz_loading *self);
