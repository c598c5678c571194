#include "base/temperature.h"

#include "base/text.h"

#include <string.h>

kz_temperature_unit kz_temperature_unit_named(const char *text) {
    char letters[32] = "";
    for (size_t length = 0; *text && length + 1 < sizeof letters; text++) {
        char lower = (char)(*text | ('a' - 'A'));
        if (lower >= 'a' && lower <= 'z')
            letters[length++] = lower;
    }
    size_t degrees = strncmp(letters, "degrees", 7) == 0  ? 7
                     : strncmp(letters, "degree", 6) == 0 ? 6
                     : strncmp(letters, "deg", 3) == 0    ? 3
                                                          : 0;
    const char *name = letters + degrees;
    return kz_is_among(name, "k|kelvin|kelvins")    ? KZ_KELVIN
           : kz_is_among(name, "c|celsius|celcius") ? KZ_CELSIUS
           : kz_is_among(name, "f|fahrenheit")      ? KZ_FAHRENHEIT
                                                    : KZ_UNIT_UNSTATED;
}
