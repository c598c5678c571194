/* The forecast's sum of splines against the 2dt kernel's formula, and against itself cell by cell.
 */
#include "study/forecast/fit/sites.h"
#include "support/testing.h"

#include <math.h>
#include <stdlib.h>

enum { ROWS = 70, COLS = 90, CELLS = ROWS * COLS };

static void pressure_of(const kz_sites *sites, const double *weights, int source, float *values) {
    float *nodes = calloc(sites->splines.nodes + kz_sites_scratch(sites), sizeof *nodes);
    float *scratch = nodes + sites->splines.nodes;
    for (int site = 0; site < sites->count; site++)
        values[site] = (float)(site == source);
    kz_sites_spread(sites, values, nodes, scratch);
    kz_sites_interpolate(sites, weights, nodes, values, scratch);
    kz_site_add_near(sites, source, weights, 1, values);
    free(nodes);
}

static double share_in_cell(double scale, double shape, double aspect, int rows, int cols) {
    enum { PARTS = 12 };
    double sum = 0;
    for (int i = 0; i < PARTS; i++)
        for (int j = 0; j < PARTS; j++) {
            double r =
                hypot((rows + (i + 0.5) / PARTS - 0.5) * aspect, cols + (j + 0.5) / PARTS - 0.5);
            sum += pow(1 + r * r / (scale * scale), -shape - 1);
        }
    return sum;
}

static void the_terms_add_up_to_the_kernel(void **state) {
    (void)state;
    static const double cases[][3] = {{0.2, 0.3, 1}, {0.7, 0.8, 1}, {1, 1.5, 1},
                                      {8, 1, 1},     {2, 0.6, 1.5}, {3, 1, 0.6}};
    static float values[CELLS];
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const double *c = cases[i];
        kz_first_records records = {.rows = ROWS, .cols = COLS, .aspect = c[2]};
        kz_sites sites;
        kz_error error;
        assert_true(kz_sites_init(&sites, &records, &error));
        double weights[KZ_MAX_KERNEL_TERMS];
        kz_kernel_weights(&sites.terms, c[0], c[1], weights);
        int source = (int)(20 + i) * COLS + 31;
        pressure_of(&sites, weights, source, values);
        double unit = share_in_cell(c[0], c[1], c[2], 0, 3);
        double totals[2] = {0};
        double squares = 0;
        for (int cell = 0; cell < CELLS; cell++) {
            if (cell == source)
                continue;
            double exact = share_in_cell(c[0], c[1], c[2], cell / COLS - source / COLS,
                                         cell % COLS - source % COLS) /
                           unit;
            totals[0] += exact;
            totals[1] += values[cell];
            squares += pow(log(values[cell] / exact), 2);
        }
        assert_near(totals[1] / totals[0], 1, 0.03);
        assert_near(sqrt(squares / CELLS), 0, 0.15);
        kz_sites_free(&sites);
    }
}

static void a_region_acts_as_the_sum_of_its_cells(void **state) {
    (void)state;
    static int32_t regions[CELLS];
    static float values[CELLS];
    enum { REGIONS = 40, SOURCE = 7 };
    for (int cell = 0; cell < CELLS; cell++)
        regions[cell] =
            cell % 17 ? (cell / COLS / 5 * 3 + cell % COLS / 6) % REGIONS : KZ_NO_REGION;
    kz_first_records records = {.rows = ROWS, .cols = COLS, .aspect = 1};
    kz_sites cells;
    kz_sites grouped;
    kz_error error;
    assert_true(kz_sites_init(&cells, &records, &error));
    records.regions = regions;
    records.region_count = REGIONS;
    assert_true(kz_sites_init(&grouped, &records, &error));
    double weights[KZ_MAX_KERNEL_TERMS];
    kz_kernel_weights(&cells.terms, 1, 0.7, weights);
    double sums[REGIONS] = {0};
    for (int source = 0; source < CELLS; source++) {
        if (regions[source] != SOURCE)
            continue;
        pressure_of(&cells, weights, source, values);
        for (int cell = 0; cell < CELLS; cell++)
            if (regions[cell] != KZ_NO_REGION)
                sums[regions[cell]] += values[cell];
    }
    pressure_of(&grouped, weights, SOURCE, values);
    for (int region = 0; region < REGIONS; region++)
        if (region != SOURCE)
            assert_near(values[region] / sums[region], 1, 1e-5);
    ;
    kz_sites_free(&cells);
    kz_sites_free(&grouped);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_terms_add_up_to_the_kernel),
                                       cmocka_unit_test(a_region_acts_as_the_sum_of_its_cells)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
