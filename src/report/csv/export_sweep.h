/* The runs and indices of a sweep that has just been run, as tables. The caller checks the stream.
 */
#pragma once

#include "result/arrays.h"

#include <stdio.h>

void kz_export_sweep_runs(const kz_arrays *sweep, FILE *file);
void kz_export_sweep_indices(const kz_arrays *sweep, FILE *file);
