#include "support/laws.h"

#include "kernels/model/random/share_room.h"
#include "support/testing.h"

#include <stdio.h>

law binomial_law(uint32_t trials, double rare, bool mostly, bool by_lanes) {
    rare = by_lanes ? (float)rare : rare;
    return (law){BINOMIAL, by_lanes, trials, .yes = mostly ? 1 - rare : rare,
                 .no = mostly ? rare : 1 - rare};
}

law poisson_law(double mean, bool by_lanes) {
    return (law){POISSON, by_lanes, .mean = by_lanes ? (float)mean : mean};
}

static long double log_choices(long double n, long double k) {
    return lgammal(n + 1) - lgammal(k + 1) - lgammal(n - k + 1);
}

static long double log_of(double chance, double complement) {
    return chance < complement ? logl(chance) : log1pl(-complement);
}

double law_chance(const law *of, uint32_t count) {
    long double k = count;
    long double n = of->trials;
    if (of->family == POISSON)
        return (double)expl(k * logl(of->mean) - of->mean - lgammal(k + 1));
    if (k > n)
        return 0;
    if (of->family == ALL_OR_NONE)
        return k == n ? of->yes : count == 0 ? of->no : 0;
    if (of->family == BINOMIAL)
        return (double)expl(log_choices(n, k) + k * log_of(of->yes, of->no) +
                            (n - k) * log_of(of->no, of->yes));
    if (k > of->ours || n - k > of->others)
        return 0;
    return (double)expl(log_choices(of->ours, k) + log_choices(of->others, n - k) -
                        log_choices((long double)of->ours + of->others, n));
}

static double share(const law *of) {
    return of->family == HYPERGEOMETRIC ? of->ours / ((double)of->ours + of->others) : of->yes;
}

double law_mean(const law *of) {
    return of->family == POISSON ? of->mean : of->trials * share(of);
}

/* An upper bound for a hypergeometric law. */
double law_deviation(const law *of) {
    if (of->family == ALL_OR_NONE)
        return of->trials;
    return sqrt(of->family == POISSON ? of->mean : law_mean(of) * (1 - share(of)));
}

const char *law_name(const law *of) {
    static char name[128];
    const char *sampler = of->by_lanes ? "lanes" : "one cell";
    if (of->family == POISSON)
        snprintf(name, sizeof name, "Poisson(%g), %s", of->mean, sampler);
    else if (of->family == HYPERGEOMETRIC)
        snprintf(name, sizeof name, "%u picked from %u and %u", of->trials, of->ours, of->others);
    else
        snprintf(name, sizeof name, "%s(%u, %.9g to %.9g), %s",
                 of->family == BINOMIAL ? "binomial" : "all or none", of->trials, of->yes, of->no,
                 sampler);
    return name;
}

/* `ours` is the middle group, and the others are split around it. */
static void share_room(const law *of, const kz_random *random, size_t first,
                       uint32_t counts[KZ_LANES]) {
    kz_groups groups = {.members = 1U | 1U << 2 | 1U << 15};
    kz_lanes32 room;
    /* A generator whose words a test has set must serve this draw first. */
    uint32_t before = random->xorwow ? 0 : of->others / 3;
    KZ_EACH_LANE (lane) {
        groups.counts[0].at[lane] = before;
        groups.counts[2].at[lane] = of->ours;
        groups.counts[15].at[lane] = of->others - before;
        room.at[lane] = of->trials;
    }
    kz_share_room(random, first, 0, room, &groups);
    KZ_EACH_LANE (lane) {
        counts[lane] = groups.counts[2].at[lane];
        assert_int_equal(groups.counts[0].at[lane] + counts[lane] + groups.counts[15].at[lane],
                         of->trials);
    }
}

static void draw_lanes(const law *of, const kz_random *random, size_t first, int cells,
                       uint32_t counts[KZ_LANES]) {
    kz_chances chances;
    float means[KZ_LANES];
    KZ_EACH_LANE (lane) {
        counts[lane] = lane < cells ? of->trials : 0;
        means[lane] = lane < cells ? (float)of->mean : 0;
        chances.yes[lane] = (float)of->yes;
        chances.no[lane] = (float)of->no;
    }
    if (of->family == POISSON)
        kz_poissons(random, first, 0, means, counts);
    else if (of->family == BINOMIAL)
        kz_binomials(random, first, 0, counts, &chances, counts);
    else if (of->family == HYPERGEOMETRIC)
        share_room(of, random, first, counts);
    else
        kz_all_or_none(random, first, 0, &chances, counts);
}

void law_draw(const law *of, const kz_random *random, size_t first, int cells,
              uint32_t counts[KZ_LANES]) {
    if (of->by_lanes) {
        draw_lanes(of, random, first, cells, counts);
        return;
    }
    for (int lane = 0; lane < cells; lane++) {
        kz_stream stream = kz_stream_of(random, first + lane, 0);
        if (of->family == POISSON)
            counts[lane] = kz_poisson(&stream, of->mean);
        else if (of->family == BINOMIAL)
            counts[lane] = kz_binomial(&stream, of->trials, of->yes, of->no);
        else
            counts[lane] = kz_hypergeometric(&stream, of->ours, of->others, of->trials);
    }
}
