#include "base/json.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

json_t *kz_json_number(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *kz_json_text(const char *text) {
    if (!text)
        return json_null();
    json_t *string = json_string(text);
    char *ascii = string ? NULL : strdup(text);
    if (ascii) {
        for (char *letter = ascii; *letter; letter++)
            if ((unsigned char)*letter > 127)
                *letter = '?';
        string = json_string(ascii);
        free(ascii);
    }
    return string;
}

bool kz_json_append(json_t *array, json_t *value, kz_error *error) {
    return json_array_append_new(array, value) == 0 || kz_fail(error, "out of memory");
}

bool kz_json_extend(json_t *object, json_t *members, kz_error *error) {
    return json_object_update_new(object, members) == 0 || kz_fail(error, "out of memory");
}
