/* Finds a number that stands for no data in a file that does not say so, such as -9999. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    double lowest, highest;     /* of the other numbers */
    double low_mark, high_mark; /* the usual marks furthest from 0 that were seen, or 0 */
} kz_fill_search;

#define KZ_NEW_FILL_SEARCH ((kz_fill_search){0, 0, 0, 0})

/* Takes numbers as they are stored, with NaN for no data. Several threads may call it at once. */
void kz_fill_search_add(kz_fill_search *search, const double *stored, size_t count);

/* A usual mark that lies far from all the other numbers, or 0. */
double kz_fill_search_result(const kz_fill_search *search);
