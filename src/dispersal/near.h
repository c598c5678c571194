/* The share of a radial kernel that lands in each cell around the source. */
#pragma once

#include "dispersal/radial.h"

/* The longest distance that stays within the reach in every direction. */
double kz_near_radius(const kz_radial *radial, int reach_rows, int reach_cols);

/* Adds `share` times the chance of going no further than kz_near_radius and landing at each offset
 * to (2 reach_rows + 1) x (2 reach_cols + 1) weights. Without wind they mirror exactly. */
bool kz_near_add(const kz_radial *radial, int reach_rows, int reach_cols, double share,
                 double *weights, kz_error *error);

/* The share that leaves its cell, at whatever distance. */
bool kz_near_leaving(const kz_radial *radial, double *leaving, kz_error *error);
