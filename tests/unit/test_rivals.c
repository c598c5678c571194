#include "stats/best_cut.h"
#include "stats/count_interval.h"
#include "stats/logistic.h"
#include "stats/probability_scores.h"
#include "stats/rivals.h"
#include "support/testing.h"

#include <math.h>
#include <omp.h>

enum {
    ROWS = 40,
    COLS = 48,
    CELLS = ROWS * COLS,
    PERIODS = 8,
    MIDDLE = ROWS / 2 * COLS + COLS / 2
};

typedef struct {
    float chances[KZ_RIVALS][CELLS];
    double low[KZ_RIVALS], high[KZ_RIVALS];
} forecasts;

static forecasts forecast(const kz_first_records *records, int origin, int ahead) {
    kz_error error;
    forecasts made;
    kz_rival_forecast each[] = {{.chances = made.chances[0]}, {.chances = made.chances[1]}};
    kz_rivals *rivals = kz_rivals_create(records, 0, origin, &error);
    assert_non_null(rivals);
    assert_true(kz_rivals_forecast(rivals, origin, ahead, each, &error));
    kz_rivals_free(rivals);
    for (int i = 0; i < KZ_RIVALS; i++) {
        made.low[i] = each[i].low;
        made.high[i] = each[i].high;
    }
    return made;
}

/* A front of that many cells a period, which leaves out cells at random. */
static kz_first_records front(int16_t *first, double speed, double left_out) {
    kz_generator generator = {.seed = 1};
    for (int row = 0; row < ROWS; row++)
        for (int col = 0; col < COLS; col++) {
            double period = ceil(hypot(row - ROWS / 2.0, col - COLS / 2.0) / speed);
            while (period > 0 && kz_generator_uniform(&generator) < left_out)
                period++;
            first[row * COLS + col] = (int16_t)(period < PERIODS ? period : KZ_NEVER);
        }
    return (kz_first_records){ROWS, COLS, 1, .first = first};
}

static void two_groups_get_their_own_shares_and_errors(void **state) {
    (void)state;
    const kz_case_group groups[] = {{{1, 0}, 1000, 100}, {{1, 1}, 400, 300}};
    kz_logistic fit = kz_logistic_fit(groups, 2, 2, 1e4);
    assert_near(kz_logistic_chance(&fit, groups[0].terms), 0.1, 1e-7);
    assert_near(kz_logistic_chance(&fit, groups[1].terms), 0.75, 1e-7);
    kz_generator generator = {.seed = 2};
    double squares = 0;
    for (int i = 0; i < 4000; i++)
        squares += pow(kz_logistic_draw(&fit, &generator).coefficients[1] - log(27), 2);
    /* Woolf's variance of a log odds ratio. */
    assert_near(squares / 4000 / (1 / 100.0 + 1 / 900.0 + 1 / 300.0 + 1 / 100.0), 1, 0.08);
}

static void intervals_are_those_of_known_laws(void **state) {
    (void)state;
    /* Mean, variance, the most, and SciPy's quantiles: two binomials, and a Poisson. */
    const double laws[][5] = {{60, 42, 200, 49, 71}, {900, 90, 1000, 884, 915}, {2, 2, 1e6, 0, 5}};
    for (int i = 0; i < 3; i++) {
        double low = 0;
        double high = 0;
        kz_count_interval(&(kz_count_moments){laws[i][0], laws[i][1]}, 1, laws[i][2], &low, &high);
        assert_near(low, laws[i][3], i < 2);
        assert_near(high, laws[i][4], i < 2);
    }
}

static void scores_leave_out_gaps_and_clip_certainty(void **state) {
    (void)state;
    const float chances[] = {0, 0.1F, NAN, 0.5F, 1};
    const uint8_t happened[] = {1, 0, 1, 1, 0};
    kz_probability_scores scores;
    kz_error error;
    assert_true(kz_score_probabilities(5, chances, happened, &scores, &error));
    assert_near(scores.log_loss, -log(1e-5 * 0.9 * 0.5 * 1e-4) / 4, 1e-7);
    assert_near(scores.brier, (1 + 0.01 + 0.25 + 1) / 4, 1e-7);
    assert_near(scores.auc, 0.25, 0);
    const double cases[KZ_RELIABILITY_BINS] = {1, 0, 0, 0, 1, 0, 1, 0, 0, 1};
    assert_memory_equal(scores.reliability.cases, cases, sizeof cases);
}

static void the_best_cut_is_the_best_of_all(void **state) {
    (void)state;
    enum { COUNT = 30, LEVELS = 8 };
    kz_generator generator = {.seed = 3};
    for (int turn = 0; turn < 200; turn++) {
        double values[COUNT];
        double truth[COUNT];
        for (int i = 0; i < COUNT; i++) {
            values[i] = floor(LEVELS * kz_generator_uniform(&generator));
            truth[i] = kz_generator_uniform(&generator) < 0.2;
        }
        kz_error error;
        double best = -2;
        for (int level = 1; level < LEVELS; level++) {
            kz_scores scores;
            assert_true(kz_score(&(kz_comparison){COUNT, values, truth, level, 0, NULL, NULL},
                                 &scores, &error));
            best = fmax(best, scores.mcc);
        }
        double cut = 0;
        double mcc = 0;
        assert_true(kz_find_best_cut(COUNT, values, truth, &cut, &mcc, &error));
        assert_near(fmax(mcc, -2), best, 1e-15);
    }
}

static void separation_and_no_events_give_sensible_chances(void **state) {
    (void)state;
    int16_t first[CELLS];
    kz_first_records records = front(first, 1.5, 0);
    forecasts sharp = forecast(&records, 4, 1);
    records = front(first, 0.01, 0);
    forecasts still = forecast(&records, 4, 1);
    for (int i = 0; i < KZ_RIVALS; i++) {
        assert_true(sharp.chances[i][MIDDLE + 7] > 0.9 && sharp.chances[i][MIDDLE + 7] < 1);
        assert_true(sharp.chances[i][0] >= 0 && sharp.chances[i][0] < 1e-4);
        assert_true(still.chances[i][MIDDLE] == 1 && still.low[i] == 0);
        assert_true(still.chances[i][MIDDLE + 1] > 0 && still.chances[i][MIDDLE + 1] < 0.05);
    }
}

static void a_longer_horizon_keeps_the_hazard(void **state) {
    (void)state;
    int16_t first[CELLS];
    kz_first_records records = front(first, 2, 0.5);
    forecasts two = forecast(&records, 2, 2);
    forecasts five = forecast(&records, 2, 5);
    for (int cell = 0; cell < CELLS; cell++)
        assert_near(five.chances[1][cell], 1 - pow(1 - two.chances[1][cell], 2.5), 1e-6);
}

static void later_records_and_threads_change_no_byte(void **state) {
    (void)state;
    int16_t first[CELLS];
    kz_first_records records = front(first, 2, 0.5);
    omp_set_num_threads(3);
    forecasts expected = forecast(&records, 4, 2);
    for (int cell = 0; cell < CELLS; cell++)
        first[cell] = (int16_t)(first[cell] > 4 ? 5 : first[cell]);
    omp_set_num_threads(1);
    forecasts found = forecast(&records, 4, 2);
    assert_memory_equal(&found, &expected, sizeof found);
}

/* Each cell is recorded with the odds 0.02 times its visits, wherever it lies. */
static void chances_are_given_the_visits(void **state) {
    (void)state;
    int16_t first[CELLS];
    uint16_t counts[CELLS];
    const uint16_t *visits[PERIODS];
    kz_generator generator = {.seed = 4};
    for (int cell = 0; cell < CELLS; cell++) {
        counts[cell] = (uint16_t)(cell % 5 * (cell % 5));
        double odds = 0.02 * counts[cell];
        first[cell] = cell == MIDDLE ? 0 : KZ_NEVER;
        for (int16_t period = 1; first[cell] == KZ_NEVER && period < PERIODS; period++)
            if (kz_generator_uniform(&generator) < odds / (1 + odds))
                first[cell] = period;
    }
    for (int period = 0; period < PERIODS; period++)
        visits[period] = counts;
    kz_first_records records = {ROWS, COLS, 1, .first = first, .visits = visits};
    forecasts made = forecast(&records, 5, 1);
    for (int cell = 0; cell < CELLS; cell++) {
        double odds = 0.02 * counts[cell];
        if (first[cell] > 5)
            assert_near(made.chances[KZ_RIVAL_DISTANCE][cell], odds / (1 + odds), 0.4 * odds);
    }
}

static void a_region_counts_once(void **state) {
    (void)state;
    int16_t first[CELLS];
    int32_t regions[CELLS];
    kz_first_records records = front(first, 2, 0.5);
    forecasts by_cell = forecast(&records, 4, 2);
    for (int cell = 0; cell < CELLS; cell++)
        regions[cell] = CELLS - 1 - cell;
    records.regions = regions;
    records.region_count = CELLS;
    forecasts by_region = forecast(&records, 4, 2);
    for (int cell = 0; cell < CELLS; cell++)
        assert_near(by_region.chances[1][cell], by_cell.chances[1][cell], 1e-6);

    /* Strips of four columns are recorded one a period, so the next is all but sure. */
    for (int cell = 0; cell < CELLS; cell++)
        first[cell] = (int16_t)(regions[cell] = cell % COLS / 4);
    regions[COLS - 1] = KZ_NO_REGION;
    first[COLS - 1] = KZ_NEVER;
    records.region_count = COLS / 4;
    forecasts strips = forecast(&records, 5, 1);
    for (int i = 0; i < KZ_RIVALS; i++) {
        const float *chances = strips.chances[i];
        assert_true(chances[24] > 0.8 && chances[24] == chances[CELLS - COLS + 27]);
        assert_true(chances[28] < 0.1 && isnan(chances[COLS - 1]));
        assert_true(strips.high[i] >= 1 && strips.high[i] <= 6);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_groups_get_their_own_shares_and_errors),
        cmocka_unit_test(intervals_are_those_of_known_laws),
        cmocka_unit_test(scores_leave_out_gaps_and_clip_certainty),
        cmocka_unit_test(the_best_cut_is_the_best_of_all),
        cmocka_unit_test(separation_and_no_events_give_sensible_chances),
        cmocka_unit_test(a_longer_horizon_keeps_the_hazard),
        cmocka_unit_test(later_records_and_threads_change_no_byte),
        cmocka_unit_test(chances_are_given_the_visits),
        cmocka_unit_test(a_region_counts_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
