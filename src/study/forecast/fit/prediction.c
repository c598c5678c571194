#include "study/forecast/fit/prediction.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { FREE, UNDETECTED, RECORDED };
enum { OF_COLONISATION, OF_RECORD, EVENTS };

/* In place of the chance of what has already happened. */
#define PAST (-1.0F)

/* A tally of chances is one whole number, so that its sum does not depend on the order of the
 * draws: the draws in which the event is still to come, and above them the sum of its chances. */
enum { DRAW_BITS = 17, CHANCE_BITS = 64 - 2 * DRAW_BITS };
_Static_assert(KZ_MAX_DRAWS < 1 << DRAW_BITS, "a tally must hold every draw");

typedef struct {
    uint8_t *states, *zone_states;
    float *susceptibility, *sources, *pressure, *near_pressure, *missed, *nodes, *scratch;
    float *chances[EVENTS]; /* by unit */
    double *zone_spared[EVENTS];
    double weights[KZ_MAX_KERNEL_TERMS];
    kz_generator generator;
} worker;

typedef struct {
    const kz_fit *fit;
    const kz_sites *sites;
    const kz_prediction_request *request;
    kz_prediction *prediction;
    worker *workers;
    uint64_t *tallies[EVENTS];
    pthread_mutex_t locks[KZ_MAX_HORIZON + 1][EVENTS];
} job;

/* Bernoulli trials, with one draw for each success. */
typedef struct {
    kz_generator *generator;
    double failed, threshold;
} trials;

static bool succeeds(trials *t, float chance) {
    t->failed *= 1 - (double)chance;
    if (t->failed > t->threshold)
        return false;
    *t = (trials){t->generator, 1, kz_generator_uniform(t->generator)};
    return true;
}

/* For the sources of a step, of which the first after the origin stands for all later ones. */
static void find_pressure(const job *j, worker *w, int step) {
    const kz_evidence *evidence = &j->fit->evidence;
    int bit = step <= evidence->steps ? step - 1 : evidence->steps;
    for (int site = 0; site < j->sites->count; site++) {
        float source = (float)(w->states[site] != FREE &&
                               (!evidence->untreated || evidence->untreated[site] >> bit & 1));
        if (source != w->sources[site])
            kz_site_add_near(j->sites, site, w->weights, source - w->sources[site],
                             w->near_pressure);
        w->sources[site] = source;
    }
    kz_sites_spread(j->sites, w->sources, w->nodes, w->scratch);
    kz_sites_interpolate(j->sites, w->weights, w->nodes, w->pressure, w->scratch);
}

static float chance_of_any(float expected) {
    if (expected < 0.02F)
        return expected * (1 - expected * (0.5F - expected * (1.0F / 6)));
    return 1 - expf(-expected);
}

static float hazard_of(const worker *w, int site, float rate) {
    float pressure = w->pressure[site] + w->near_pressure[site];
    return rate * w->susceptibility[site] * (pressure > 0 ? pressure : 0);
}

static void find_missed(const job *j, worker *w, const kz_model_parameters *at, int step) {
    const kz_evidence *evidence = &j->fit->evidence;
    bool uniform = evidence->effort_count == 0 && !evidence->visits;
    float first = kz_chance_missed(evidence, at->detection, 0, step);
    for (int site = 0; site < j->sites->count; site++)
        w->missed[site] = uniform || w->susceptibility[site] == 0
                              ? first
                              : kz_chance_missed(evidence, at->detection, site, step);
}

/* The fit's last step is drawn again, given that it gave no record. Its sites are sources of none,
 * so each one's chance is known exactly. */
static void redraw_origin(const job *j, worker *w, float rate) {
    const kz_evidence *evidence = &j->fit->evidence;
    trials t = {&w->generator, 1, kz_generator_uniform(&w->generator)};
    for (int site = 0; site < j->sites->count; site++) {
        bool recorded = evidence->recorded[site] <= evidence->steps;
        float chance = 1;
        if (recorded) {
            w->states[site] = RECORDED;
        } else if (w->states[site] == FREE) {
            float arrives = chance_of_any(hazard_of(w, site, rate));
            chance = arrives * w->missed[site] / (1 - arrives + arrives * w->missed[site]);
            w->states[site] = succeeds(&t, chance) ? UNDETECTED : FREE;
        }
        w->chances[OF_COLONISATION][site] = chance;
        w->chances[OF_RECORD][site] = recorded;
    }
}

static void take_step(const job *j, worker *w, float rate) {
    trials colonisation = {&w->generator, 1, kz_generator_uniform(&w->generator)};
    trials detection = {&w->generator, 1, kz_generator_uniform(&w->generator)};
    for (int site = 0; site < j->sites->count; site++) {
        int was = w->states[site];
        float arrives = was == FREE ? chance_of_any(hazard_of(w, site, rate)) : 1;
        float found = 1 - w->missed[site];
        w->chances[OF_COLONISATION][site] = was == FREE ? arrives : PAST;
        w->chances[OF_RECORD][site] = was == RECORDED ? PAST : arrives * found;
        if (was == UNDETECTED || (was == FREE && succeeds(&colonisation, arrives)))
            w->states[site] = succeeds(&detection, found) ? RECORDED : UNDETECTED;
    }
}

/* A zone is colonised, or recorded, once any of its sites is. */
static void find_zone_chances(const job *j, worker *w) {
    const kz_prediction_request *request = j->request;
    for (int event = 0; event < EVENTS; event++) {
        double *spared = w->zone_spared[event];
        for (int zone = 0; zone < request->zone_count; zone++)
            spared[zone] = 1;
        for (size_t i = 0; i < request->member_count; i++) {
            kz_zone_member m = request->members[i];
            if (spared[m.zone] > 1e-30)
                spared[m.zone] *= 1 - (double)w->chances[event][m.site];
        }
        for (int zone = 0; zone < request->zone_count; zone++)
            w->chances[event][j->sites->count + zone] =
                w->zone_states[zone] > event ? PAST : (float)(1 - spared[zone]);
    }
    for (size_t i = 0; i < request->member_count; i++) {
        kz_zone_member m = request->members[i];
        if (w->zone_states[m.zone] < w->states[m.site])
            w->zone_states[m.zone] = w->states[m.site];
    }
}

static void tally_period(job *j, worker *w, int draw, int ahead) {
    size_t units = j->prediction->units;
    find_zone_chances(j, w);
    for (int event = 0; event < EVENTS; event++) {
        uint64_t *tallies = j->tallies[event] + ahead * units;
        const float *chances = w->chances[event];
        pthread_mutex_lock(&j->locks[ahead][event]);
        for (size_t unit = 0; unit < units; unit++)
            if (chances[unit] >= 0)
                tallies[unit] += 1 + ((uint64_t)(int32_t)(chances[unit] * (float)(1 << CHANCE_BITS))
                                      << DRAW_BITS);
        pthread_mutex_unlock(&j->locks[ahead][event]);
    }
    const kz_evidence *evidence = &j->fit->evidence;
    uint32_t undetected = 0;
    uint32_t new_sites = 0;
#pragma omp simd reduction(+ : undetected, new_sites)
    for (int site = 0; site < j->sites->count; site++) {
        undetected += w->states[site] == UNDETECTED;
        new_sites += (w->states[site] == RECORDED) & (evidence->recorded[site] > evidence->steps);
    }
    size_t at = (size_t)draw * (j->request->horizon + 1) + ahead;
    j->prediction->undetected[at] = undetected;
    j->prediction->new_sites[at] = new_sites;
}

static void keep_state(const job *j, const worker *w, int draw) {
    uint8_t *bits = j->request->states + draw * ((j->sites->cells + 7) / 8);
    for (size_t cell = 0; cell < j->sites->cells; cell++) {
        int site = kz_site_of(j->sites, cell);
        bits[cell / 8] |= (site != KZ_NO_REGION && w->states[site] != FREE) << cell % 8;
    }
}

static void simulate(void *self, int draw, int worker_number, kz_watch *watch) {
    job *j = self;
    worker *w = &j->workers[worker_number];
    const kz_evidence *evidence = &j->fit->evidence;
    kz_fit_draw from = kz_fit_draw_of(j->fit, draw);
    const kz_model_parameters *at = from.parameters;
    uint64_t stream = (uint64_t)evidence->origin << 48 | (uint64_t)draw << 31;
    w->generator = (kz_generator){j->request->seed, KZ_STREAM_PREDICTION, stream};
    kz_kernel_weights(&j->sites->terms, exp(at->log_scale), exp(at->log_shape), w->weights);
    kz_landscape_susceptibility(evidence->land, at->coefficients, w->susceptibility);
    for (int site = 0; site < j->sites->count; site++) {
        w->states[site] = from.colonised[site / 8] >> site % 8 & 1 ? UNDETECTED : FREE;
        w->sources[site] = w->near_pressure[site] = 0;
    }
    memset(w->zone_states, FREE, j->request->zone_count);
    double log_rate = at->log_rates[evidence->steps];
    for (int ahead = 0; ahead <= j->request->horizon && kz_watch_carry_on(watch); ahead++) {
        find_pressure(j, w, evidence->steps + ahead);
        if (ahead == 0 || evidence->visits)
            find_missed(j, w, at, evidence->steps + ahead);
        if (ahead == 0) {
            redraw_origin(j, w, (float)exp(log_rate));
            if (draw < j->request->state_count)
                keep_state(j, w, draw);
        } else {
            log_rate += at->year_effect_sd * kz_generator_normal(&w->generator);
            take_step(j, w, (float)exp(fmin(log_rate, 40)));
        }
        tally_period(j, w, draw, ahead);
        kz_watch_add(watch, 1);
    }
}

/* The chance of escaping each period, among the draws that had escaped so far. */
static void accumulate(const uint64_t *tallies, size_t units, int horizon, float *probability) {
    for (size_t unit = 0; unit < units; unit++) {
        double spared = 1;
        for (size_t at = unit; at <= horizon * units + unit; at += units) {
            uint64_t draws = tallies[at] & ((1 << DRAW_BITS) - 1);
            if (draws > 0)
                spared *=
                    1 - ldexp((double)(tallies[at] >> DRAW_BITS), -CHANCE_BITS) / (double)draws;
            probability[at] = (float)(1 - spared);
        }
    }
}

/* All its arrays lie in one block, which begins with zone_spared[0]. */
static bool make_worker(const job *j, worker *w, kz_error *error) {
    size_t sites = j->sites->count;
    size_t zones = j->request->zone_count;
    size_t nodes = j->sites->splines.nodes;
    size_t floats = 7 * sites + 2 * zones + nodes + kz_sites_scratch(j->sites);
    w->zone_spared[0] = kz_allocate(16 * zones + 4 * floats + sites + zones, 1, error);
    if (!w->zone_spared[0])
        return false;
    w->zone_spared[1] = w->zone_spared[0] + zones;
    w->susceptibility = (float *)(w->zone_spared[1] + zones);
    w->sources = w->susceptibility + sites;
    w->pressure = w->sources + sites;
    w->near_pressure = w->pressure + sites;
    w->missed = w->near_pressure + sites;
    w->chances[0] = w->missed + sites;
    w->chances[1] = w->chances[0] + sites + zones;
    w->nodes = w->chances[1] + sites + zones;
    w->scratch = w->nodes + nodes;
    w->states = (uint8_t *)(w->susceptibility + floats);
    w->zone_states = w->states + sites;
    return true;
}

bool kz_predict(kz_prediction *prediction, const kz_fit *fit, const kz_prediction_request *request,
                kz_watch *watch, kz_error *error) {
    const kz_sites *sites = &fit->evidence.land->sites;
    size_t units = (size_t)sites->count + request->zone_count;
    size_t periods = request->horizon + 1;
    int draws = fit->plan.draws;
    int workers = kz_watch_workers(draws);
    *prediction = (kz_prediction){kz_allocate(periods * units, sizeof(float), error),
                                  kz_allocate(periods * units, sizeof(float), error), units,
                                  kz_allocate(periods * draws, sizeof(uint64_t), error),
                                  kz_allocate(periods * draws, sizeof(uint64_t), error)};
    job j = {.fit = fit,
             .sites = sites,
             .request = request,
             .prediction = prediction,
             .workers = kz_allocate(workers, sizeof(worker), error),
             .tallies = {kz_allocate(periods * units, sizeof(uint64_t), error),
                         kz_allocate(periods * units, sizeof(uint64_t), error)}};
    bool ok = prediction->colonised && prediction->recorded && prediction->new_sites &&
              prediction->undetected && j.workers && j.tallies[0] && j.tallies[1];
    for (int i = 0; ok && i < workers; i++)
        ok = make_worker(&j, &j.workers[i], error);
    for (size_t i = 0; i < periods * EVENTS; i++)
        pthread_mutex_init(&j.locks[i / EVENTS][i % EVENTS], NULL);
    ok = ok && kz_watch_work(watch, draws, simulate, &j, error);
    if (ok) {
        accumulate(j.tallies[OF_COLONISATION], units, request->horizon, prediction->colonised);
        accumulate(j.tallies[OF_RECORD], units, request->horizon, prediction->recorded);
    }
    for (size_t i = 0; i < periods * EVENTS; i++)
        pthread_mutex_destroy(&j.locks[i / EVENTS][i % EVENTS]);
    for (int i = 0; j.workers && i < workers; i++)
        free(j.workers[i].zone_spared[0]);
    free(j.workers);
    free(j.tallies[0]);
    free(j.tallies[1]);
    return ok;
}

void kz_prediction_free(kz_prediction *prediction) {
    free(prediction->colonised);
    free(prediction->recorded);
    free(prediction->new_sites);
    free(prediction->undetected);
    *prediction = (kz_prediction){0};
}
