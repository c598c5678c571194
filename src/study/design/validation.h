/* Scores sites on the cells where the species was really found later. */
#pragma once

#include "study/design/problem.h"

/* The inside cells of `validate` that were not known. Free the list also after a failure. */
bool kz_list_validation_cells(kz_cell_list *cells, const kz_design_problem *problem,
                              kz_error *error);

/* How many of them the sites reach. A cell counts as the chance that one visit would find an
 * individual there if `detect` were 1. */
bool kz_count_reached(double *reached, const kz_cell_list *cells, const kz_sites *sites,
                      const kz_design_problem *problem, kz_error *error);
