/* The sweeps against the posterior found by listing every history of a few sites. */
#include "study/forecast/fit/chain.h"
#include "support/testing.h"

#include <math.h>
#include <string.h>

enum {
    ROWS = 6,
    COLS = 14,
    CELLS = ROWS * COLS,
    SITES = 7,
    ORIGIN = 2,
    STEPS = 3,
    SWEEPS = 150000
};

static const int PLACES[SITES] = {16, 17, 32, 34, 39, 54, 68};
static const int16_t FIRST[SITES] = {0, 2, KZ_NEVER, 1, KZ_NEVER, 2, KZ_NEVER};

typedef struct {
    uint8_t inside[CELLS], treated[ORIGIN + 1][CELLS];
    int16_t first[CELLS];
    int32_t regions[CELLS];
    uint16_t visits[ORIGIN + 1][CELLS];
    float habitat[CELLS], effort[ORIGIN + 1][CELLS];
    const uint8_t *treated_by_period[ORIGIN + 1];
    const uint16_t *visits_by_period[ORIGIN + 1];
    const float *effort_by_period[ORIGIN + 1];
    kz_history history;
    int sites[SITES];
} setting;

static void make_setting(setting *s, bool by_region) {
    *s = (setting){.history = {.records = {.rows = ROWS,
                                           .cols = COLS,
                                           .aspect = 1,
                                           .inside = s->inside,
                                           .first = s->first},
                               .origin = ORIGIN,
                               .cell_width = 1,
                               .habitat = s->habitat}};
    for (int cell = 0; cell < CELLS; cell++) {
        s->first[cell] = KZ_NEVER;
        s->regions[cell] = KZ_NO_REGION;
        s->habitat[cell] = 1 + (float)(cell % 3);
        for (int period = 0; period <= ORIGIN; period++) {
            s->visits[period][cell] = (cell + 2 * period + 1) % 4;
            s->effort[period][cell] = (float)((cell + period) % 5);
            s->treated_by_period[period] = s->treated[period];
            s->visits_by_period[period] = s->visits[period];
            s->effort_by_period[period] = s->effort[period];
        }
    }
    for (int i = 0; i < SITES; i++) {
        s->sites[i] = by_region ? i : PLACES[i];
        for (int cell = PLACES[i]; cell <= PLACES[i] + by_region * COLS; cell += COLS) {
            s->inside[cell] = 1;
            s->first[cell] = FIRST[i];
            s->regions[cell] = i;
        }
        if (FIRST[i] != KZ_NEVER)
            s->visits[FIRST[i]][PLACES[i]] = 2;
    }
    if (by_region) {
        s->history.records.regions = s->regions;
        s->history.records.region_count = SITES;
    }
}

static double kernel_between(const kz_chain *chain, int from, int to) {
    kz_site_nodes a;
    kz_site_nodes b;
    kz_site_nodes_of(chain->sites, from, &a);
    kz_site_nodes_of(chain->sites, to, &b);
    float near[CELLS] = {0};
    kz_site_add_near(chain->sites, from, chain->weights, 1, near);
    double sum = near[to];
    for (int level = 0; level < chain->sites->terms.levels; level++)
        for (int i = a.starts[level]; i < a.starts[level + 1]; i++)
            for (int j = b.starts[level]; j < b.starts[level + 1]; j++)
                if (a.nodes[i] == b.nodes[j])
                    sum += chain->weights[level] * a.shares[i] * b.shares[j];
    return sum;
}

static double chance_of_record(const setting *s, const kz_chain *chain, int i, int step) {
    const double *b = chain->at.detection;
    if (step == 1)
        return 0;
    if (!s->history.records.visits)
        return 1 / (1 + exp(-b[0]));
    double once = 1 / (1 + exp(-b[0] - b[1] * chain->evidence->effort[0][step][s->sites[i]]));
    return 1 - pow(1 - once, pow(s->visits[step - 1][PLACES[i]], exp(b[2])));
}

/* The model as the manual gives it, with no latent value but the steps. */
static double likelihood(const setting *s, const kz_chain *chain, double kernel[SITES][SITES],
                         const int *steps) {
    double product = 1;
    for (int i = 1; i < SITES; i++) {
        int recorded = FIRST[i] == KZ_NEVER ? STEPS + 1 : FIRST[i] + 1;
        if (steps[i] > recorded)
            return 0;
        for (int step = 1; step <= STEPS && step <= recorded; step++) {
            double pressure = 0;
            for (int j = 0; j < SITES; j++)
                if (steps[j] < step && (step == 1 || !s->treated[step - 2][PLACES[j]]))
                    pressure += kernel[j][i];
            double spared =
                exp(-pressure * chain->rates[step - 1] * chain->susceptibility[s->sites[i]]);
            double found = chance_of_record(s, chain, i, step);
            product *= step < steps[i] ? spared : step == steps[i] ? 1 - spared : 1;
            product *= step < steps[i] ? 1 : step < recorded ? 1 - found : found;
        }
    }
    return product;
}

static void enumerate(const setting *s, const kz_chain *chain, double exact[SITES][STEPS + 2]) {
    double kernel[SITES][SITES];
    for (int i = 0; i < SITES * SITES; i++)
        kernel[i / SITES][i % SITES] =
            kernel_between(chain, s->sites[i / SITES], s->sites[i % SITES]);
    double total = 0;
    for (int code = 0; code < 1 << 2 * (SITES - 1); code++) {
        int steps[SITES] = {0};
        for (int i = 1; i < SITES; i++)
            steps[i] = 1 + (code >> 2 * (i - 1) & 3);
        double weight = likelihood(s, chain, kernel, steps);
        total += weight;
        for (int i = 0; i < SITES; i++)
            exact[i][steps[i]] += weight;
    }
    for (int i = 0; i < SITES * (STEPS + 2); i++)
        exact[i / (STEPS + 2)][i % (STEPS + 2)] /= total;
}

static void check_sweeps(const setting *s) {
    kz_landscape land;
    kz_evidence evidence;
    kz_chain chain;
    kz_error error;
    assert_true(kz_landscape_init(&land, &s->history, &error));
    assert_true(kz_evidence_init(&evidence, &land, ORIGIN, &error));
    assert_true(kz_chain_init(&chain, &evidence, 2, 1, &error));
    for (int i = 0; i < 13; i++)
        kz_chain_iterate(&chain);

    /* Neither these nor the rates enter the chain's sums. */
    memcpy(chain.at.detection, (double[]){-0.6, 0.7, -0.3}, 3 * sizeof(double));
    float rate = (float)(0.25 / kernel_between(&chain, s->sites[0], s->sites[3]));
    memcpy(chain.rates, (float[]){0.4F * rate, rate, 0.7F * rate}, STEPS * sizeof(float));
    for (int i = 0; i < SITES; i++)
        chain.proposal_chance[s->sites[i]] = 0.2F + 0.1F * (float)i;

    double exact[SITES][STEPS + 2] = {{0}};
    double seen[SITES][STEPS + 2] = {{0}};
    enumerate(s, &chain, exact);
    for (int sweep = 0; sweep < SWEEPS; sweep++) {
        kz_update_colonisation(&chain);
        for (int i = 0; i < SITES; i++)
            seen[i][chain.colonised[s->sites[i]]] += 1.0 / SWEEPS;
    }
    int uncertain = 0;
    for (int i = 0; i < SITES; i++)
        for (int step = 0; step <= STEPS + 1; step++) {
            assert_near(seen[i][step], exact[i][step], 0.02);
            uncertain += exact[i][step] > 0.05 && exact[i][step] < 0.95;
        }
    assert_true(uncertain >= 10);
    kz_chain_free(&chain);
    kz_evidence_free(&evidence);
    kz_landscape_free(&land);
}

static void cells_follow_the_posterior(void **state) {
    (void)state;
    setting s;
    make_setting(&s, false);
    check_sweeps(&s);
}

static void so_do_they_with_visits_effort_and_treatment(void **state) {
    (void)state;
    setting s;
    make_setting(&s, false);
    s.treated[0][PLACES[1]] = s.treated[1][PLACES[0]] = s.treated[1][PLACES[3]] =
        s.treated[1][PLACES[2]] = 1;
    s.history.treated = s.treated_by_period;
    s.history.records.visits = s.visits_by_period;
    s.history.effort[s.history.effort_count++] = (kz_effort_layer){"people", s.effort_by_period};
    check_sweeps(&s);
}

static void so_do_regions(void **state) {
    (void)state;
    setting s;
    make_setting(&s, true);
    check_sweeps(&s);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cells_follow_the_posterior),
        cmocka_unit_test(so_do_they_with_visits_effort_and_treatment),
        cmocka_unit_test(so_do_regions)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
