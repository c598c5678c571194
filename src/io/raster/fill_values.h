/* Finds numbers that stand for no data in a file that does not say so, such as -9999. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { KZ_MOST_FILL_VALUES = 20, KZ_KEPT_NUMBERS = 64, KZ_FILL_LIST_TEXT = 400 };

typedef struct {
    double number;
    size_t sampled; /* times among an even sample of the cells */
    size_t seen;    /* those, and times as the least or greatest of a run */
} kz_kept_number;

typedef struct {
    kz_kept_number kept[KZ_KEPT_NUMBERS]; /* rising: the least and the greatest, half each */
    int count;
} kz_fill_search;

#define KZ_NEW_FILL_SEARCH ((kz_fill_search){.count = 0})

/* Takes numbers as they are stored, with NaN for no data. Several threads may call it at once. */
void kz_fill_search_add(kz_fill_search *search, const double *stored, size_t count);

/* What is known of the map. The more is, the more numbers can be told from its values. */
typedef enum {
    KZ_MAP_OF_CODES,    /* which may lie far apart */
    KZ_MAP_OF_ANYTHING, /* perhaps counts, with true zeros and a few that dwarf the rest */
    KZ_MAP_OF_MEASURES
} kz_map_kind;

/* Lists them, those furthest out first, and gives their count. */
int kz_fill_search_list(const kz_fill_search *search, kz_map_kind kind,
                        double found[KZ_MOST_FILL_VALUES]);

/* The first in a map of anything, or 0. */
double kz_fill_search_result(const kz_fill_search *search);

/* Both lists as one, as a scenario has it: "-9999" or "[254, 255]". Returns `text`. */
char *kz_fill_list_text(const double *given, size_t given_count, const double *found,
                        size_t found_count, char text[KZ_FILL_LIST_TEXT]);
