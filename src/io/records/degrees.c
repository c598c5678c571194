#include "io/records/degrees.h"

#include "base/text.h"
#include "base/units.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { PARTS = 3 };

/* What may follow degrees, minutes and seconds. A longer mark comes before its own start. */
static const char *const MARKS[PARTS] = {"°|º|˚|degrees|deg|d|:|*",
                                         "'|′|’|´|min|m|:", "\"\"|\"|''|″|”|′′|’’|sec"};

char kz_hemisphere_of(const char *word) {
    int place = kz_place_among(word, "n|s|e|w|north|south|east|west");
    return "\0NSEWNSEW"[place + 1];
}

static bool skip(const char **text, const char *marks) {
    for (size_t length; *marks; marks += length + (marks[length] == '|')) {
        length = strcspn(marks, "|");
        if (strncmp(*text, marks, length) == 0) {
            *text += length + strspn(*text + length, " ");
            return true;
        }
    }
    return false;
}

static bool take_hemisphere(const char **text, char *hemisphere) {
    char word[8] = "";
    size_t length = 0;
    while (isalpha((unsigned char)(*text)[length]))
        length++;
    if (length == 0)
        return true;
    kz_append(word, sizeof word, "%.*s", (int)length, *text);
    *text += length + strspn(*text + length, " ");
    bool first = !*hemisphere;
    *hemisphere = kz_hemisphere_of(word);
    return first && *hemisphere;
}

static bool take_number(const char **text, double *number) {
    char digits[40];
    size_t length = strspn(*text, "0123456789.,");
    if (length >= sizeof digits)
        return false;
    snprintf(digits, sizeof digits, "%.*s", (int)length, *text);
    *text += length + strspn(*text + length, " ");
    char *comma = strchr(digits, ',');
    if (comma)
        *comma = '.';
    return kz_parse_number(digits, number);
}

bool kz_parse_degrees(const char *text, kz_degrees *degrees) {
    *degrees = (kz_degrees){0};
    if (!take_hemisphere(&text, &degrees->hemisphere))
        return false;
    degrees->negative = !skip(&text, "+") && skip(&text, "-|−|–");
    double number = 0;
    bool lettered = false;
    int part = 0;
    for (; part < PARTS && isdigit((unsigned char)*text); part++) {
        if (number != floor(number) || !take_number(&text, &number) || (part > 0 && number > 60))
            return false;
        degrees->size += number / pow(60, part);
        /* After 1d48m an s is seconds, and otherwise south. */
        if (!skip(&text, MARKS[part]) && part == PARTS - 1 && lettered)
            skip(&text, "s");
        lettered = isalpha((unsigned char)text[text[-1] == ' ' ? -2 : -1]);
    }
    return part > 0 && take_hemisphere(&text, &degrees->hemisphere) && !*text;
}
