/* A stencil's groups and alias tables give each hop its share, however small. */
#include "dispersal/hop_tables.h"
#include "support/testing.h"

#include <stdlib.h>

enum { REACH = 9, SIDE = 2 * REACH + 1, OFFSETS = SIDE * SIDE };

static int index_of(kz_hop hop) {
    return (hop.down + REACH) * SIDE + hop.across + REACH;
}

/* Adds what a table gives each hop, of movers who are `share` of all. */
static void add_table(const kz_move_part *part, int level, double share, double *found) {
    kz_alias_table table = part->tables[level];
    for (uint32_t i = 0; table.shift && i < 1U << (32 - table.shift); i++) {
        kz_alias_column column = part->columns[table.first + i];
        uint32_t words_below = column.threshold & ((1U << table.shift) - 1);
        double below = ldexp(words_below + ldexp(part->ties[table.first + i], -32), -32);
        found[index_of(column.below)] += share * below;
        found[index_of(column.above)] += share * (ldexp(1, (int)table.shift - 32) - below);
    }
}

static void check_levels(const double *weights) {
    const double jumping = 0.25;
    double total = jumping;
    for (int i = 0; i < OFFSETS; i++)
        total += weights[i];
    kz_error error;
    kz_hop_tables tables;
    kz_move_part part = {0};
    assert_true(kz_hop_tables_make(&tables, &part, weights, REACH, jumping, false, 1, &error));
    kz_hop_tables_place(&tables, tables.block, &part);
    for (int level = 0; level < KZ_HOP_LEVELS; level++) {
        double found[OFFSETS] = {0};
        double left = 0;
        for (const kz_hop_group *group = part.groups; group < part.groups + part.group_count;
             group++)
            for (int hop = 0; hop < group->size; hop++)
                *(group->level <= level ? &found[index_of(group->hops[hop])] : &left) +=
                    group->share;
        add_table(&part, level, left, found);
        for (int i = 0; i < OFFSETS; i++)
            assert_true(fabs(found[i] - weights[i] / total) <=
                        1e-9 * weights[i] / total + (weights[i] > 0 ? 0x1p-63 : 0));
    }
    free(tables.block);
}

static void every_level_keeps_the_shares(void **state) {
    (void)state;
    /* From even to a tail far below 2^-32, mirrored and not, with some offsets empty. */
    for (int steepness = 0; steepness <= 3; steepness++)
        for (int skew = 0; skew <= 1; skew++) {
            double weights[OFFSETS];
            for (int down = -REACH; down <= REACH; down++)
                for (int across = -REACH; across <= REACH; across++)
                    weights[(down + REACH) * SIDE + across + REACH] =
                        abs(down * across) == 6 ? 0
                                                : exp(skew * (0.3 * down + 0.11 * across) -
                                                      steepness * hypot(down, across));
            check_levels(weights);
        }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_level_keeps_the_shares)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
