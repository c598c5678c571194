/* One site's part in a chain's likelihood. */
#pragma once

#include "study/forecast/fit/chain.h"

typedef struct {
    int site;
    kz_site_nodes nodes;
    kz_neighbours neighbours;
    float pressures[KZ_MAX_KERNEL_TERMS]
                   [KZ_MAX_FIT_STEPS]; /* of the other sites, unweighted, by step */
} kz_site_terms;

/* Finds its nodes and neighbours. */
void kz_site_terms_open(const kz_chain *chain, int site, kz_site_terms *terms);

/* Fills in its pressures, up to that step at least. */
void kz_site_pressures(const kz_chain *chain, kz_site_terms *terms, int last_step);

/* Adds its shares times `amounts`, which is by step, to an array by node and step. */
void kz_site_add_shares(const kz_chain *chain, const kz_site_terms *terms, const float *amounts,
                        float *by_node);

/* By step: 1 for each set bit. */
void kz_steps_of_bits(uint32_t bits, float *amounts);

/* By step: its susceptibility, times the share of the step for which it is free. */
void kz_site_exposure(const kz_chain *chain, int site, float *amounts);

/* By step: the exposure of its neighbours, times the near terms. */
void kz_site_near_exposure(const kz_chain *chain, const kz_site_terms *terms, double *by_step);

/* When in a step with that hazard the first propagule comes, given that one does. */
float kz_draw_arrival(kz_generator *generator, double hazard);

/* Draws its parent, given each term's pressure in its step, and counts it as offspring. */
void kz_site_draw_parent(kz_chain *chain, const kz_site_terms *terms, const float *pressures,
                         size_t stride);
