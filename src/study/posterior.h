/* A calibration's file as the source of each replicate's parameters. */
#pragma once

#include "io/result_reader.h"
#include "study/crew.h"

typedef struct {
    kz_result *file; /* it owns the keys */
    double *values;
    kz_roster roster;
} kz_posterior;

/* Start from a zeroed one. A replicate's draw depends on the seed and its number alone. The file
 * joins the world's inputs. */
bool kz_posterior_open(kz_posterior *posterior, const char *path, const kz_scenario *scenario,
                       kz_world *world, kz_error *error);
void kz_posterior_close(kz_posterior *posterior);

/* The values of each of the first replicates; nothing for a roster without keys. */
bool kz_describe_roster(kz_annex *annex, const kz_roster *roster, int replicates, kz_error *error);
