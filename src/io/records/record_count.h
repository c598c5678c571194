/* Counts of individuals as recorders write them. */
#pragma once

#include <stdbool.h>

/* The least that the text can mean: 2 for "2-5" and "2+". NaN where some were seen but not counted,
 * as for "X" or "<10". False if it is no count. With `decimal_comma`, 1.000 and 1,000 could each be
 * one or a thousand. */
bool kz_parse_count(const char *text, bool decimal_comma, double *count);
