/* The distributions that the rules draw from: their exact chances, and kudzu's samplers. */
#pragma once

#include "kernels/model/random/random.h"

typedef struct {
    enum { BINOMIAL, ALL_OR_NONE, POISSON, HYPERGEOMETRIC } family;
    bool by_lanes; /* the sampler for KZ_LANES cells at once, or that for one cell */
    uint32_t trials;
    double yes, no;        /* of each trial; a float, where lanes take it */
    double mean;           /* of a Poisson law */
    uint32_t ours, others; /* from whom a hypergeometric law picks `trials` */
} law;

/* `rare` is the chance of success or, if `mostly`, of failure. */
law binomial_law(uint32_t trials, double rare, bool mostly, bool by_lanes);
law poisson_law(double mean, bool by_lanes);

double law_chance(const law *of, uint32_t count);
double law_mean(const law *of);
double law_deviation(const law *of);

/* Good until the next call. */
const char *law_name(const law *of);

/* Draws for `cells` cells from `first`, a multiple of KZ_LANES. */
void law_draw(const law *of, const kz_random *random, size_t first, int cells,
              uint32_t counts[KZ_LANES]);
