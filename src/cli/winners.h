/* What `optimise` ends with: the best plan for each budget, as text or JSON. */
#pragma once

#include "cli/cli.h"
#include "study/optimise/optimise.h"

#include <limits.h>

typedef struct {
    const kz_scenario *scenario;
    const kz_optimum *optimum;
    const char *table, *plot;  /* the files written */
    char (*winners)[PATH_MAX]; /* and each winner's scenario */
    double seconds;
} kz_search_outcome;

bool kz_print_winners(const kz_cli *cli, const kz_search_outcome *outcome, kz_error *error);
