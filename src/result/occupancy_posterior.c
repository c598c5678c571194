#include "result/occupancy_posterior.h"

#include <stdlib.h>

void kz_occupancy_posterior_free(kz_occupancy_posterior *posterior) {
    for (int i = 0; i < posterior->covariate_count; i++) {
        free(posterior->covariate_names[i]);
        free(posterior->covariates[i]);
    }
    free(posterior->log_rate);
    free(posterior->scale);
    free(posterior->shape);
    free(posterior->year_effect_sd);
    free((void *)posterior->covariate_names);
    free(posterior->coefficients);
    free((void *)posterior->covariates);
    free(posterior->habitat);
    free(posterior->treated);
    free(posterior->colonised);
    *posterior = (kz_occupancy_posterior){0};
}
