/* A heading or a short value, split into its words. */
#pragma once

#include "base/text.h"

enum { KZ_PHRASE_WORDS = 12, KZ_PHRASE_LETTERS = 32 };

typedef struct {
    char words[KZ_PHRASE_WORDS][KZ_PHRASE_LETTERS]; /* in lower case; what has no room is cut */
    int count;
} kz_phrase;

/* "occStatus_2020" is occ, status and 2020. */
kz_phrase kz_phrase_of(const char *text);

/* How many of its words are among "yes|no|maybe". */
int kz_phrase_count(const kz_phrase *phrase, const char *words);

/* Whether one of the text's words is. */
bool kz_mentions(const char *text, const char *words);

/* Whether the whole text is, without its spaces and punctuation. */
bool kz_spells(const char *text, const char *words);
