#include "io/table/fields.h"

#include <csv.h>
#include <stdlib.h>
#include <string.h>

#define NO_BREAK_SPACE "\xC2\xA0"

static bool make_room(kz_row_fields *fields, size_t length) {
    if (fields->length + length > fields->text_room) {
        fields->text_room = 2 * (fields->length + length);
        char *text = realloc(fields->text, fields->text_room);
        fields->out_of_memory |= !text;
        fields->text = text ? text : fields->text;
    }
    if (fields->count == fields->starts_room) {
        fields->starts_room = 2 * fields->count + 16;
        size_t *starts = realloc(fields->starts, fields->starts_room * sizeof *starts);
        fields->out_of_memory |= !starts;
        fields->starts = starts ? starts : fields->starts;
    }
    return !fields->out_of_memory;
}

/* The bytes of the space that starts at `text`, or 0. */
static size_t space_at(const char *text, size_t length) {
    if ((unsigned char)*text <= ' ')
        return 1;
    return length >= 2 && memcmp(text, NO_BREAK_SPACE, 2) == 0 ? 2 : 0;
}

static void take_field(void *bytes, size_t length, void *context) {
    kz_row_fields *fields = context;
    const char *text = bytes;
    /* Quotes round a field are still there if the row was split without regard to them. */
    if (length >= 2 && text[0] == '"' && text[length - 1] == '"') {
        text++;
        length -= 2;
    }
    if (!make_room(fields, length + 1))
        return;
    size_t start = fields->starts[fields->count++] = fields->length;
    /* Words are joined by one plain space, so that names that look alike are alike. */
    for (size_t i = 0, space = 0; i < length; i += space ? space : 1) {
        bool follows_space = space > 0;
        space = space_at(text + i, length - i);
        if (!space && follows_space && fields->length > start)
            fields->text[fields->length++] = ' ';
        if (!space)
            fields->text[fields->length++] = text[i];
    }
    fields->text[fields->length++] = '\0';
}

static void end_row(int terminator, void *context) {
    (void)terminator;
    ((kz_row_fields *)context)->ended = true;
}

bool kz_row_fields_split(kz_row_fields *fields, const char *text, const char *end, char separator,
                         kz_quoting quoting) {
    bool strict = quoting == KZ_QUOTES_STRICT;
    struct csv_parser parser;
    csv_init(&parser, CSV_REPALL_NL | (strict ? CSV_STRICT | CSV_STRICT_FINI : 0));
    csv_set_delim(&parser, (unsigned char)separator);
    csv_set_quote(&parser, quoting == KZ_QUOTES_NONE ? '\0' : '"');
    csv_set_blk_size(&parser, 1 << 16);
    fields->count = fields->length = 0;
    fields->lines = 0;
    fields->ended = false;
    bool ok = true;
    do {
        const char *stop = text;
        while (stop < end && *stop != '\n' && *stop != '\r')
            stop++;
        size_t length = (size_t)(stop - text) + (stop < end);
        ok = csv_parse(&parser, text, length, take_field, end_row, fields) == length;
        text += length + (end - stop > 1 && stop[0] == '\r' && stop[1] == '\n');
        fields->lines++;
    } while (ok && strict && !fields->ended && text < end);
    ok = ok && (fields->ended || csv_fini(&parser, take_field, end_row, fields) == 0);
    fields->out_of_memory |= csv_error(&parser) > CSV_EPARSE;
    csv_free(&parser);
    fields->next = text;
    return ok && !fields->out_of_memory;
}

const char *kz_row_field(const kz_row_fields *fields, size_t index) {
    return index < fields->count ? fields->text + fields->starts[index] : "";
}

void kz_row_fields_free(kz_row_fields *fields) {
    free(fields->text);
    free(fields->starts);
}
