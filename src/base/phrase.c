#include "base/phrase.h"

#include <ctype.h>

static bool is_in_word(unsigned char letter) {
    return letter >= 128 || isalnum(letter);
}

/* As in `occStatus`, `PCRResult` and `year2020`. */
static bool starts_word(const unsigned char *at) {
    return !isdigit(at[-1]) != !isdigit(*at) ||
           (isupper(*at) && (islower(at[-1]) || (isupper(at[-1]) && islower(at[1]))));
}

kz_phrase kz_phrase_of(const char *text) {
    kz_phrase phrase = {0};
    int length = 0;
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if (!is_in_word(*at) || (length > 0 && starts_word(at)))
            length = 0;
        if (!is_in_word(*at))
            continue;
        if (length == 0 && phrase.count == KZ_PHRASE_WORDS)
            break;
        phrase.count += length == 0;
        if (length < KZ_PHRASE_LETTERS - 1)
            phrase.words[phrase.count - 1][length++] = (char)(*at < 128 ? tolower(*at) : *at);
    }
    return phrase;
}

int kz_phrase_count(const kz_phrase *phrase, const char *words) {
    int count = 0;
    for (int i = 0; i < phrase->count; i++)
        count += kz_is_among(phrase->words[i], words);
    return count;
}

bool kz_mentions(const char *text, const char *words) {
    kz_phrase phrase = kz_phrase_of(text);
    return kz_phrase_count(&phrase, words) > 0;
}

bool kz_spells(const char *text, const char *words) {
    char bare[KZ_BARE_NAME];
    return kz_is_among(kz_bare_name(text, bare), words);
}
