#include "base/text.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

char *kz_bare_name(const char *name, char bare[KZ_BARE_NAME]) {
    size_t length = 0;
    for (; *name && length < KZ_BARE_NAME - 1; name++) {
        unsigned char letter = (unsigned char)*name;
        if (letter >= 128 || isalnum(letter))
            bare[length++] = (char)(letter < 128 ? tolower(letter) : letter);
    }
    bare[length] = '\0';
    return bare;
}

int kz_place_among(const char *word, const char *words) {
    for (int place = 0;; place++) {
        size_t length = strcspn(words, "|");
        if (strlen(word) == length && strncasecmp(word, words, length) == 0)
            return place;
        if (!words[length])
            return -1;
        words += length + 1;
    }
}

bool kz_is_among(const char *word, const char *words) {
    return kz_place_among(word, words) >= 0;
}

char *kz_copy_text(const char *text, kz_error *error) {
    char *copy = strdup(text);
    if (!copy)
        kz_error_set(error, KZ_FAILED, "out of memory");
    return copy;
}

void kz_append(char *text, size_t size, const char *format, ...) {
    size_t length = strlen(text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + length, size - length, format, arguments);
    va_end(arguments);
}

static int least(int a, int b) {
    return a < b ? a : b;
}

/* Levenshtein's. */
static int edit_distance(const char *a, const char *b) {
    int length = (int)strlen(b);
    int row[KZ_BARE_NAME] = {0};
    for (int j = 0; j <= length; j++)
        row[j] = j;
    for (; *a; a++) {
        int diagonal = row[0]++;
        for (int j = 1; j <= length; j++) {
            int changed = diagonal + (*a != b[j - 1]);
            diagonal = row[j];
            row[j] = least(changed, least(row[j], row[j - 1]) + 1);
        }
    }
    return row[length];
}

/* As a bare name, with one mark for each letter beyond ASCII. */
static char *letters_of(const char *word, char letters[KZ_BARE_NAME]) {
    size_t length = 0;
    for (const char *at = kz_bare_name(word, letters); *at; at++)
        if (((unsigned char)*at & 0xC0) != 0xC0)
            letters[length++] = *at;
    letters[length] = '\0';
    return letters;
}

bool kz_nearly_spells(const char *typed, const char *word) {
    char a[KZ_BARE_NAME] = "";
    char b[KZ_BARE_NAME] = "";
    int length = (int)strlen(letters_of(typed, a));
    if (abs(length - (int)strlen(letters_of(word, b))) > 2)
        return false;
    int same = 0;
    while (a[same] && a[same] == b[same])
        same++;
    if (same + 1 < length && a[same] == b[same + 1] && a[same + 1] == b[same] &&
        strcmp(a + same + 2, b + same + 2) == 0)
        return true;
    return edit_distance(a, b) <= (length >= 8 ? 2 : 1);
}

void kz_suggestion_offer(kz_suggestion *guess, const char *word) {
    char typed[KZ_BARE_NAME] = "";
    char offered[KZ_BARE_NAME] = "";
    int distance = edit_distance(kz_bare_name(guess->typed, typed), kz_bare_name(word, offered));
    if (!*guess->nearest || distance < guess->distance) {
        snprintf(guess->nearest, sizeof guess->nearest, "%s", word);
        guess->distance = distance;
    }
    kz_append(guess->all, sizeof guess->all, "%s%s", *guess->all ? ", " : "", word);
}

const char *kz_suggestion_advice(kz_suggestion *guess) {
    if (!*guess->nearest)
        return "there are none to choose from";
    kz_suggestion offered = *guess;
    guess->all[0] = '\0';
    if (guess->distance <= ((int)strlen(guess->typed) + 1) / 2)
        kz_append(guess->all, sizeof guess->all, "did you mean `%s`?", offered.nearest);
    else
        kz_append(guess->all, sizeof guess->all, "choose from %s", offered.all);
    return guess->all;
}
