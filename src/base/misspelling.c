#include "base/misspelling.h"

#include "base/phrase.h"

#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

/* In letters. Shorter words have real neighbours at such a distance. */
enum { LONGEST_CODE = 6, FOR_EXCHANGE = 4, FOR_VOWEL = 5, FOR_ANY_LETTER = 8, FOR_TWO = 10 };

static bool is_code(const char *text) {
    return strlen(text) <= LONGEST_CODE && !strpbrk(text, "abcdefghijklmnopqrstuvwxyz");
}

static size_t count_letters(const char *text, size_t bytes) {
    size_t letters = 0;
    for (size_t i = 0; i < bytes; i++)
        letters += ((unsigned char)text[i] & 0xC0) != 0x80;
    return letters;
}

/* `whole` is the length of the name that the words are part of. */
static bool is_misspelt(const char *one, const char *other, size_t whole) {
    size_t ends[2] = {strlen(one), strlen(other)};
    size_t length = ends[0] > ends[1] ? ends[0] : ends[1];
    if (length < FOR_EXCHANGE || strpbrk(one, DIGITS) || !kz_nearly_spells(other, one))
        return false;
    size_t start = 0;
    while (one[start] && one[start] == other[start])
        start++;
    while (ends[0] > start && ends[1] > start && one[ends[0] - 1] == other[ends[1] - 1]) {
        ends[0]--;
        ends[1]--;
    }
    const char *a = one + start;
    const char *b = other + start;
    size_t in_a = count_letters(a, ends[0] - start);
    size_t in_b = count_letters(b, ends[1] - start);
    if (in_a == 2 && in_b == 2 && a[0] == b[1] && a[1] == b[0])
        return true;
    if (in_a > 1 || in_b > 1)
        return length >= FOR_TWO && start > 0 && !strstr(one, "east") == !strstr(other, "east");
    bool accent = (unsigned char)*a >= 128 || (unsigned char)*b >= 128;
    bool light = in_a != in_b || (strchr("aeiouy", *a) && strchr("aeiouy", *b));
    return accent || (length >= FOR_VOWEL && (whole >= FOR_ANY_LETTER || (light && start > 0)));
}

bool kz_is_misspelling_of(const char *text, const char *right) {
    if (labs((long)strlen(text) - (long)strlen(right)) > 4)
        return false;
    char bare[2][KZ_BARE_NAME];
    size_t whole = strlen(kz_bare_name(right, bare[0]));
    if (strcmp(bare[0], kz_bare_name(text, bare[1])) == 0)
        return whole >= 3 && !strpbrk(right, DIGITS);
    kz_phrase one = kz_phrase_of(text);
    kz_phrase other = kz_phrase_of(right);
    if (one.count != other.count || (is_code(text) && is_code(right)))
        return false;
    int misspellings = 0;
    for (int i = 0; i < one.count; i++) {
        if (strcmp(one.words[i], other.words[i]) == 0)
            continue;
        if (!is_misspelt(one.words[i], other.words[i], whole))
            return false;
        misspellings++;
    }
    return misspellings > 0;
}
