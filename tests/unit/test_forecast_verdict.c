/* Stacking, the verdict, and the check that chains have mixed. */
#include "study/forecast/backtest/pooling.h"
#include "study/forecast/backtest/verdict.h"
#include "study/forecast/fit/fit.h"
#include "support/testing.h"

#include <math.h>
#include <string.h>

enum { SITES = 40000 };

/* The methods' log odds are independent, and the truth's are their sum with those weights. */
static void add_backtest(kz_stacking *stacking, int origin, const double weights[KZ_METHODS]) {
    static float maps[KZ_METHODS][SITES];
    static uint8_t happened[SITES];
    kz_generator generator = {.seed = origin};
    for (int site = 0; site < SITES; site++) {
        double log_odds = 0;
        for (int method = 0; method < KZ_METHODS; method++) {
            double own = 2 * kz_generator_normal(&generator) - 1;
            maps[method][site] = (float)(1 / (1 + exp(-own)));
            log_odds += weights[method] * own;
        }
        happened[site] = kz_generator_uniform(&generator) < 1 / (1 + exp(-log_odds));
    }
    kz_error error;
    assert_true(kz_stacking_add(stacking, &(kz_backtest){.origin = origin, .ahead = 1}, SITES,
                                (float *[]){maps[0], maps[1], maps[2], maps[3]}, happened, &error));
}

static void stacking_finds_the_weights_from_what_was_known(void **state) {
    (void)state;
    const double truth[KZ_METHODS] = {
        [KZ_METHOD_MODEL] = 0.2, [KZ_METHOD_DISTANCE] = 0.3, [KZ_METHOD_BLUR] = 0.5};
    kz_stacking stacking = {0};
    for (int origin = 1; origin <= 3; origin++)
        add_backtest(&stacking, origin, truth);
    add_backtest(&stacking, 4, (double[KZ_METHODS]){[KZ_METHOD_MODEL] = 1});
    double weights[KZ_METHODS];
    kz_stacking_weights(&stacking, 3, weights);
    assert_near(weights[KZ_METHOD_MODEL], 1, 0);
    kz_stacking_weights(&stacking, 4, weights);
    for (int method = 0; method < KZ_METHODS; method++)
        assert_near(weights[method], truth[method], 0.03);
    kz_stacking_free(&stacking);
}

static void pooled_chances_never_fall_and_keep_0(void **state) {
    (void)state;
    float model[] = {0.5F, 0.5F, 0};
    float pooled[] = {0, 0.9F, 0};
    float rival[] = {0.1F, 0.1F, 0};
    kz_pool((double[]){0.5, 0, 0, 0.5}, 3, (float *[]){model, pooled, rival, rival});
    assert_near(pooled[0], 0.25, 1e-6);
    assert_near(pooled[1], 0.9, 1e-6);
    assert_near(pooled[2], 0, 0);
}

static void each_verdict_follows_from_its_backtests(void **state) {
    (void)state;
    static const struct {
        double loss, auc;
        int origins, events;
        bool mixed;
        kz_verdict_kind kind;
        const char *words;
    } cases[] = {
        {0.06, 0.9, 2, 20, true, KZ_VERDICT_BETTER,
         "blur of the known range: its log loss was 25% lower"},
        {0.08, 0.9, 2, 20, true, KZ_VERDICT_NO_BETTER, "about the same"},
        {0.09, 0.9, 2, 25, true, KZ_VERDICT_NO_BETTER, "in 0 of them, so they are too narrow"},
        {0.06, 0.4, 2, 20, true, KZ_VERDICT_NO_BETTER, "did not beat a guess"},
        {0.06, 0.9, 1, 99, true, KZ_VERDICT_TOO_FEW_RECORDS, "too few years"},
        {0.06, 0.9, 2, 10, true, KZ_VERDICT_TOO_FEW_RECORDS, "those had 20"},
        {0.06, 0.9, 2, 20, false, KZ_VERDICT_NOT_MIXED, "have not mixed"}};
    kz_fitted_parameter parameters[] = {{.name = "scale", .r_hat = 1},
                                        {.name = "shape", .r_hat = 1.7}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        kz_backtest backtests[2];
        for (int origin = 0; origin < 2; origin++)
            backtests[origin] =
                (kz_backtest){.origin = origin,
                              .ahead = 1,
                              .low = {5},
                              .high = {20},
                              .scores = {[KZ_METHOD_MODEL] = {.events = cases[i].events,
                                                              .log_loss = cases[i].loss,
                                                              .auc = cases[i].auc},
                                         [KZ_METHOD_DISTANCE] = {.log_loss = 0.1},
                                         [KZ_METHOD_BLUR] = {.log_loss = 0.08}}};
        kz_forecast forecast = {.backtests = backtests,
                                .backtest_count = cases[i].origins,
                                .parameters = parameters,
                                .parameter_count = 2};
        kz_give_verdict(&forecast, (kz_mixing){cases[i].mixed, i % 2 ? 1 : -1}, false);
        assert_int_equal(strstr(forecast.verdict, "shape (R-hat 1.7)") != NULL, i % 2);
        assert_int_equal(forecast.verdict_kind, cases[i].kind);
        assert_non_null(strstr(forecast.verdict, cases[i].words));
    }
}

static kz_mixing mixing_with(int checked, kz_convergence convergence,
                             uint64_t first_chains_excess) {
    enum { DRAWS = 400, CHAINS = 4 };
    kz_landscape land = {0};
    kz_fit fit = {.evidence = {.land = &land}, .plan = {.chains = CHAINS, .draws = DRAWS}};
    for (int i = 0; i <= kz_fit_parameter_count(&fit); i++)
        fit.convergence[i] = i == checked ? convergence : (kz_convergence){1.01, 300, 0.4};
    uint64_t new_sites[2 * DRAWS] = {0};
    uint64_t undetected[2 * DRAWS] = {0};
    for (size_t draw = 0; draw < DRAWS; draw++)
        new_sites[2 * draw + 1] = 100 + draw * 37 % 51 + (draw % CHAINS ? 0 : first_chains_excess);
    kz_mixing mixing;
    kz_error error;
    assert_true(kz_check_mixing(&fit, new_sites, undetected, 1, &mixing, &error));
    return mixing;
}

static void chains_that_disagree_by_much_have_not_mixed(void **state) {
    (void)state;
    enum { SHAPE = 2, UNDETECTED = 5 };
    const kz_convergence apart = {1.5, 8, 0.4};
    assert_true(mixing_with(SHAPE, apart, 0).forecast_mixed);
    assert_int_equal(mixing_with(SHAPE, apart, 0).worst_parameter, SHAPE);
    assert_int_equal(mixing_with(SHAPE, (kz_convergence){1.5, 8, 0.01}, 0).worst_parameter, -1);
    assert_false(mixing_with(UNDETECTED, apart, 0).forecast_mixed);
    assert_false(mixing_with(-1, apart, 40).forecast_mixed);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stacking_finds_the_weights_from_what_was_known),
        cmocka_unit_test(pooled_chances_never_fall_and_keep_0),
        cmocka_unit_test(each_verdict_follows_from_its_backtests),
        cmocka_unit_test(chains_that_disagree_by_much_have_not_mixed)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
