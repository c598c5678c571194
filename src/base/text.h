/* Matching the words that people type. */
#pragma once

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>

enum { KZ_BARE_NAME = 128 };

/* The name in lower case, without spaces and punctuation. Returns `bare`. */
char *kz_bare_name(const char *name, char bare[KZ_BARE_NAME]);

/* The word's place in "yes|no|maybe", whatever its case; -1 if it has none. */
int kz_place_among(const char *word, const char *words);
bool kz_is_among(const char *word, const char *words);

/* A spelling suggestion. Offer it each valid word, and it keeps the nearest to `typed` by edit
 * distance. */
typedef struct {
    const char *typed;
    char nearest[KZ_BARE_NAME];
    int distance;
    char all[512]; /* every word offered, with commas */
} kz_suggestion;

void kz_suggestion_offer(kz_suggestion *guess, const char *word);

/* "did you mean `x`?" or, if none is close, "choose from x, y, z". It lives in `guess`. */
const char *kz_suggestion_advice(kz_suggestion *guess);

/* Whether they differ by no more than a typing error: an accent, a letter or two, or punctuation.
 */
bool kz_nearly_spells(const char *typed, const char *word);

/* strdup that explains a failure. */
char *kz_copy_text(const char *text, kz_error *error);

/* Appends to the string in a buffer of `size` bytes, as far as there is room. */
void kz_append(char *text, size_t size, const char *format, ...) KZ_PRINTF(3, 4);
