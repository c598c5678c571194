#include "base/utf8.h"

#include <jansson.h>
#include <stdbool.h>
#include <string.h>

void kz_utf8_mend_end(char *text) {
    size_t length = strlen(text);
    size_t start = length;
    while (start > 0 && ((unsigned char)text[start - 1] & 0xC0) == 0x80)
        start--;
    unsigned char lead = start ? (unsigned char)text[--start] : 0;
    size_t needed = lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : lead >= 0xC0 ? 2 : 0;
    if (length - start < needed)
        text[start] = '\0';
}

char *kz_utf8_line(const char *text, char *line, size_t size) {
    json_t *valid = json_string(text);
    size_t length = 0;
    bool gap = false;
    for (const unsigned char *at = (const unsigned char *)text; *at && length + 3 < size; at++) {
        if (*at <= ' ' || *at == 0x7F) {
            gap = length > 0;
            continue;
        }
        if (gap)
            line[length++] = ' ';
        gap = false;
        bool widened = !valid && *at > 0x7F;
        if (widened)
            line[length++] = (char)(0xC0 | *at >> 6);
        line[length++] = (char)(widened ? 0x80 | (*at & 0x3F) : *at);
    }
    line[length] = '\0';
    kz_utf8_mend_end(line);
    json_decref(valid);
    return line;
}
