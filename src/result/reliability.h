/* A table of reliability among a result's arrays. */
#pragma once

#include "result/arrays.h"
#include "stats/probability_scores.h"

void kz_reliability_add(kz_reliability *sum, const kz_reliability *more);

/* The axis `reliability_bin` and the arrays along it, from a table for each place on `across`. */
void kz_arrays_reliability(kz_arrays *arrays, const char *across, const kz_reliability *tables);
