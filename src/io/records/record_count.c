#include "io/records/record_count.h"

#include "base/phrase.h"
#include "base/units.h"
#include "io/table/table.h"

#include <ctype.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#define UNCOUNTED                                                                                  \
    "x|p|present|few|afew|some|several|many|lots|numerous|multiple|dozens|hundreds|thousands|10s|" \
    "100s|1000s|dominant|abundant|frequent|occasional|rare|common|scattered|unknown|notcounted"
#define COUNTED                                                                                    \
    "individual|individuals|ind|ex|adult|adults|juvenile|juveniles|male|males|female|females|"     \
    "larva|larvae|nymph|nymphs|plant|plants|stem|stems|specimen|specimens|ormore|approx|ca"

/* Moves past the first of the marks that the text starts with. */
static bool skip(const char **text, const char *marks) {
    for (size_t length; *marks; marks += length + (marks[length] == '|')) {
        length = strcspn(marks, "|");
        if (strncasecmp(*text, marks, length) == 0) {
            *text += length + strspn(*text + length, " ");
            return true;
        }
    }
    return false;
}

/* A count is whole, so "1,200" is no fraction. */
static void drop_thousands(char *digits) {
    size_t lead = strspn(digits, "0123456789");
    const char *group = digits + lead;
    while (*group == ',' && strspn(group + 1, "0123456789") == 3)
        group += 4;
    if (lead > 3 || *digits == '0' || (*group && *group != '.'))
        return;
    char *to = digits;
    for (const char *from = digits; *from; from++)
        if (*from != ',')
            *to++ = *from;
    *to = '\0';
}

static bool take_whole(const char **text, bool decimal_comma, double *number) {
    char digits[32];
    size_t length = strspn(*text, "0123456789.,");
    if (!isdigit((unsigned char)**text) || length >= sizeof digits)
        return false;
    snprintf(digits, sizeof digits, "%.*s", (int)length, *text);
    *text += length + strspn(*text + length, " ");
    if (!decimal_comma)
        drop_thousands(digits);
    if (kz_could_be_thousands(digits, ',') || (decimal_comma && kz_could_be_thousands(digits, '.')))
        return false;
    char *comma = strchr(digits, ',');
    if (comma)
        *comma = '.';
    return kz_parse_number(digits, number) && *number == floor(*number) && *number <= UINT32_MAX;
}

bool kz_parse_count(const char *text, bool decimal_comma, double *count) {
    if (strpbrk(text, "eE") && kz_parse_number(text, count)) /* R writes 100000 as 1e+05 */
        return *count >= 0 && *count <= UINT32_MAX && *count == floor(*count);
    *count = NAN;
    if (kz_spells(text, UNCOUNTED) || kz_is_among(text, "+|?"))
        return true;
    bool below = skip(&text, "<=|<|≤|up to|fewer than|less than");
    bool above = !skip(&text, ">=|≥|at least|min.|min") && skip(&text, ">|over|more than");
    skip(&text, "~|±|about|approximately|approx.|approx|circa|ca.|ca|c.|c");
    double least;
    double most = INFINITY;
    if (!take_whole(&text, decimal_comma, &least))
        return false;
    bool open = skip(&text, "+");
    if (!open && skip(&text, "-|–|—|to") && !take_whole(&text, decimal_comma, &most))
        return false;
    open |= isfinite(most) && most > 0;
    *count = below || (above && least == 0) ? NAN : least;
    /* "0-5" and "<1" leave open whether any were seen. */
    return (!*text || kz_spells(text, COUNTED)) && most >= least && !(open && least == 0) &&
           !(below && least <= 1);
}
