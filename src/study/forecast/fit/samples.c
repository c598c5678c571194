#include "study/forecast/fit/samples.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void kz_map_of_sites(const kz_sites *sites, const float *values, float *map) {
    for (size_t cell = 0; cell < sites->cells; cell++) {
        int site = kz_site_of(sites, cell);
        map[cell] = site == KZ_NO_REGION ? NAN : values[site];
    }
}

static void name(kz_fitted_parameter *parameter, const char *kind, const char *layer) {
    snprintf(parameter->name, sizeof parameter->name, "%s%s", kind, layer);
}

static void name_parameters(kz_fitted_parameter *next, const kz_evidence *evidence) {
    const kz_history *history = evidence->land->history;
    name(next++, "log_rate", "");
    name(next++, "scale", "");
    name(next++, "shape", "");
    name(next++, "year_effect_sd", "");
    for (int i = 0; i < history->covariate_count; i++)
        name(next++, "covariate.", history->covariates[i].name);
    name(next++, "detection", "");
    for (int i = 0; i < history->effort_count; i++)
        name(next++, "effort.", history->effort[i].name);
    if (evidence->has_recording_rate)
        name(next, "recording_rate", "");
    if (evidence->visits)
        name(next, "visit_power", "");
}

static bool take_parameters(kz_forecast *forecast, const kz_fit *fit, int count, kz_error *error) {
    const kz_evidence *evidence = &fit->evidence;
    int size = kz_fit_parameter_count(fit);
    int detection = size - kz_detection_parameter_count(evidence);
    size_t years = evidence->steps - 1;
    forecast->parameters = kz_allocate(size, sizeof *forecast->parameters, error);
    forecast->year_effect = kz_allocate(count * years, sizeof(double), error);
    if (!forecast->parameters || !forecast->year_effect)
        return false;
    forecast->parameter_count = size;
    name_parameters(forecast->parameters, evidence);
    for (int i = 0; i < size; i++) {
        forecast->parameters[i].r_hat = fit->convergence[i].r_hat;
        forecast->parameters[i].effective_size = fit->convergence[i].effective_size;
        if (!(forecast->parameters[i].samples = kz_allocate(count, sizeof(double), error)))
            return false;
    }
    for (int draw = 0; draw < count; draw++) {
        const kz_model_parameters *at = kz_fit_draw_of(fit, draw).parameters;
        double values[KZ_MAX_CHECKED];
        kz_fit_parameter_values(fit, at, values);
        values[1] = exp(values[1]) * evidence->land->history->cell_width;
        values[2] = exp(values[2]);
        values[detection] = 1 / (1 + exp(-values[detection]));
        if (evidence->visits)
            values[size - 1] = exp(values[size - 1]);
        for (int i = 0; i < size; i++)
            forecast->parameters[i].samples[draw] = values[i];
        for (size_t year = 0; year < years; year++)
            forecast->year_effect[draw * years + year] = at->log_rates[year + 2] - values[0];
    }
    return true;
}

static float *new_map(const kz_sites *sites, const float *values, kz_error *error) {
    float *map = kz_allocate(sites->cells, sizeof *map, error);
    if (map)
        kz_map_of_sites(sites, values, map);
    return map;
}

static bool take_covariates(kz_occupancy_posterior *posterior, const kz_landscape *land,
                            const kz_fitted_parameter *fitted, kz_error *error) {
    size_t count = land->covariate_count;
    posterior->covariate_names = kz_allocate(count, sizeof(char *), error);
    posterior->covariates = kz_allocate(count, sizeof(float *), error);
    posterior->coefficients = kz_allocate(count * posterior->samples, sizeof(double), error);
    if (!posterior->covariate_names || !posterior->covariates || !posterior->coefficients)
        return false;
    posterior->covariate_count = land->covariate_count;
    for (size_t i = 0; i < count; i++) {
        posterior->covariate_names[i] = strdup(land->history->covariates[i].name);
        posterior->covariates[i] = new_map(&land->sites, land->covariates[i], error);
        if (!posterior->covariate_names[i] || !posterior->covariates[i])
            return kz_fail(error, "out of memory");
        for (int draw = 0; draw < posterior->samples; draw++)
            posterior->coefficients[draw * count + i] = fitted[i].samples[draw];
    }
    return true;
}

bool kz_take_samples(kz_forecast *forecast, const kz_fit *fit, int count, kz_error *error) {
    const kz_landscape *land = fit->evidence.land;
    size_t cells = land->sites.cells;
    kz_occupancy_posterior *posterior = &forecast->posterior;
    forecast->first_period = fit->evidence.first_period;
    forecast->chains = fit->plan.chains;
    forecast->iterations = fit->iterations;
    if (!take_parameters(forecast, fit, count, error))
        return false;
    *posterior = (kz_occupancy_posterior){.samples = count,
                                          .habitat = new_map(&land->sites, land->habitat, error),
                                          .colonised = kz_allocate(count, (cells + 7) / 8, error),
                                          .state_bytes = (cells + 7) / 8,
                                          .by_region = land->sites.regions};
    double **lists[] = {&posterior->log_rate, &posterior->scale, &posterior->shape,
                        &posterior->year_effect_sd};
    for (int i = 0; i < 4; i++) {
        if (!(*lists[i] = kz_allocate(count, sizeof(double), error)))
            return false;
        memcpy(*lists[i], forecast->parameters[i].samples, count * sizeof(double));
    }
    if (land->history->treated) {
        if (!(posterior->treated = kz_allocate(cells, 1, error)))
            return false;
        memcpy(posterior->treated, land->history->treated[fit->evidence.origin], cells);
    }
    return posterior->habitat && posterior->colonised &&
           take_covariates(posterior, land, forecast->parameters + 4, error);
}
