/* A study's variants of a scenario, for which only the groups with varied keys are read again. */
#pragma once

#include "scenario/scenario.h"

/* The same parameters and errors as kz_scenario_vary gives. The other groups are those of `base`
 * itself, so the scenario is for running, and not for saving. */
kz_scenario *kz_scenario_vary_groups(const kz_scenario *base, const kz_parameter *parameters,
                                     int count, kz_error *error);
