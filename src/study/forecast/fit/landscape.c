#include "study/forecast/fit/landscape.h"

#include "study/forecast/fit/standardise.h"

#include <math.h>
#include <stdlib.h>

/* Real records fall on cells that are mapped as 0. */
#define HABITAT_FLOOR 1e-3F

static void scale_habitat(float *habitat, int count) {
    float best = 0;
    for (int site = 0; site < count; site++)
        best = fmaxf(best, habitat[site]);
    for (int site = 0; site < count; site++)
        habitat[site] =
            isnan(habitat[site]) ? 0 : fmaxf(best > 0 ? habitat[site] / best : 1, HABITAT_FLOOR);
}

bool kz_landscape_init(kz_landscape *land, const kz_history *history, kz_error *error) {
    *land = (kz_landscape){.history = history, .covariate_count = history->covariate_count};
    const kz_sites *sites = &land->sites;
    if (!kz_sites_init(&land->sites, &history->records, error))
        return false;
    land->first = kz_allocate(sites->count, sizeof *land->first, error);
    land->habitat = kz_sites_means(sites, history->habitat, error);
    if (!land->first || !land->habitat)
        return false;
    scale_habitat(land->habitat, sites->count);
    for (int site = 0; site < sites->count; site++)
        land->first[site] = KZ_NEVER;
    for (size_t cell = 0; cell < sites->cells; cell++)
        if (kz_site_of(sites, cell) != KZ_NO_REGION)
            land->first[kz_site_of(sites, cell)] = history->records.first[cell];
    for (int i = 0; i < land->covariate_count; i++) {
        land->covariates[i] = kz_sites_means(sites, history->covariates[i].values, error);
        if (!land->covariates[i] || !kz_standardise(&land->covariates[i], 1, sites->count, error))
            return false;
    }
    return true;
}

void kz_landscape_free(kz_landscape *land) {
    kz_sites_free(&land->sites);
    free(land->first);
    free(land->habitat);
    for (int i = 0; i < land->covariate_count; i++)
        free(land->covariates[i]);
}

void kz_landscape_susceptibility(const kz_landscape *land, const double *coefficients,
                                 float *susceptibility) {
    for (int site = 0; site < land->sites.count; site++) {
        susceptibility[site] = land->habitat[site];
        if (land->covariate_count == 0 || land->habitat[site] == 0)
            continue;
        float effect = 0;
        for (int i = 0; i < land->covariate_count; i++)
            effect += (float)coefficients[i] * land->covariates[i][site];
        susceptibility[site] *= expf(effect);
    }
}
