#include "base/units.h"

#include "base/numerics.h"
#include "base/text.h"

#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *names; /* between bars */
    double size;
} unit;

static const unit LENGTHS[] = {
    {"|m|metre|metres|meter|meters", 1},
    {"km|kilometre|kilometres|kilometer|kilometers", 1000},
    {"cm", 0.01},
    {"ft|foot|feet", 0.3048},
    {"yd|yard|yards", 0.9144},
    {"mi|mile|miles", 1609.344},
    {0},
};
static const unit DAYS[] = {{"d|day|days", 1}, {"wk|week|weeks", 7}, {0}};
static const unit MONTHS[] = {{"mo|month|months", 1}, {"y|yr|year|years", 12}, {0}};
static const unit ANGLES[] = {{"|°|deg|degree|degrees", 1}, {0}};

/* Between these two, the thread reads numbers with a decimal point. */
static locale_t enter_c_locale(void) {
    return uselocale(newlocale(LC_NUMERIC_MASK, "C", (locale_t)0));
}

static void leave_c_locale(locale_t before) {
    locale_t own = uselocale(before);
    if (own != before)
        freelocale(own);
}

char *kz_number_text(double number, char text[KZ_NUMBER_TEXT]) {
    kz_write_decimal(number, kz_least_digits(number) <= 15 ? 15 : 17, text, KZ_NUMBER_TEXT);
    return text;
}

/* Returns what follows the number, or NULL if there is none. */
static const char *leading_number(const char *text, double *number) {
    const char *text_end = text + strlen(text);
    if (kz_read_decimal(text, text_end, number) == text_end && isfinite(*number))
        return text_end;
    locale_t before = enter_c_locale();
    char *end;
    *number = strtod(text, &end);
    leave_c_locale(before);
    bool decimal = strspn(text, " \t+-.0123456789eE") >= (size_t)(end - text);
    if (end == text || !decimal || !isfinite(*number))
        return NULL;
    /* A no-break space is what typesetters put before a unit. */
    return strncmp(end, "\xC2\xA0", 2) == 0 ? end + 2 : end + strspn(end, " \t");
}

static double size_of(const char *name, const unit *units) {
    for (; units->names; units++)
        if (kz_is_among(name, units->names))
            return units->size;
    return 0;
}

static bool parse_measure(const char *text, const unit *units, double *measure) {
    const char *name = leading_number(text, measure);
    double size = name ? size_of(name, units) : 0;
    *measure *= size;
    return size > 0 && isfinite(*measure);
}

bool kz_parse_number(const char *text, double *number) {
    const char *rest = leading_number(text, number);
    return rest && !*rest;
}

bool kz_parse_distance(const char *text, double *metres) {
    return parse_measure(text, LENGTHS, metres);
}

bool kz_parse_duration(const char *text, kz_duration *duration) {
    double count;
    const char *name = leading_number(text, &count);
    if (!name) {
        name = text;
        count = 1;
    }
    *duration = (kz_duration){count * size_of(name, DAYS), count * size_of(name, MONTHS)};
    double days = kz_duration_days(*duration);
    return days > 0 && isfinite(days);
}

bool kz_parse_direction(const char *text, double *degrees) {
    static const char *const POINTS[] = {
        "n|north", "nne|northnortheast", "ne|northeast", "ene|eastnortheast",
        "e|east",  "ese|eastsoutheast",  "se|southeast", "sse|southsoutheast",
        "s|south", "ssw|southsouthwest", "sw|southwest", "wsw|westsouthwest",
        "w|west",  "wnw|westnorthwest",  "nw|northwest", "nnw|northnorthwest"};
    if (parse_measure(text, ANGLES, degrees))
        return true;
    char bare[KZ_BARE_NAME];
    kz_bare_name(text, bare);
    for (int i = 0; i < 16; i++) {
        *degrees = 22.5 * i;
        if (kz_is_among(bare, POINTS[i]))
            return true;
    }
    return false;
}
