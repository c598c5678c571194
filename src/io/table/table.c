#include "io/table/table.h"

#include "base/text.h"
#include "base/units.h"
#include "io/table/fields.h"
#include "io/table/table_file.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { MAX_TITLE_LINES = 100, ABSENT = -1 };

typedef struct {
    const kz_table_file *file;
    kz_column columns[KZ_MAX_COLUMNS];
    int column_count;
    const char *next, *end;
    long line; /* that starts at `next` */
    char separator;
    bool has_plain_rows;
    kz_row_fields header, fields;
    long places[KZ_MAX_COLUMNS]; /* in the header, of each column that was asked for */
    kz_row row;
    kz_error *error;
} table;

static bool is_named(const char *heading, const char *name) {
    char bare[KZ_BARE_NAME];
    char wanted[KZ_BARE_NAME];
    size_t length = strlen(kz_bare_name(heading, bare));
    size_t tail = strlen(kz_bare_name(name, wanted));
    if (*name == '*')
        return length >= tail && strcmp(bare + length - tail, wanted) == 0;
    if (strcmp(bare, wanted) == 0)
        return tail > 0;
    if (!strpbrk(heading, "(["))
        return false;
    char stem[KZ_BARE_NAME]; /* "Latitude (WGS 84)" is latitude */
    snprintf(stem, sizeof stem, "%.*s", (int)strcspn(heading, "(["), heading);
    return tail > 0 && strcmp(kz_bare_name(stem, bare), wanted) == 0;
}

/* `date_detected` is a date, and so no match for "*detected". */
static bool is_usual_name(const table *at, const char *heading) {
    for (int i = 0; i < at->column_count; i++)
        for (const char *const *name = at->columns[i].usual; name && *name; name++)
            if (**name != '*' && is_named(heading, *name))
                return true;
    return false;
}

/* How many headings have the name, and the places of the first two. */
static int find_name(const table *at, const char *name, bool exactly, long places[2]) {
    int found = 0;
    for (size_t i = 0; i < at->header.count && found < 2; i++) {
        const char *heading = kz_row_field(&at->header, i);
        if (exactly ? strcmp(heading, name) == 0
                    : is_named(heading, name) && !(*name == '*' && is_usual_name(at, heading)))
            places[found++] = (long)i;
    }
    return found;
}

static int find_column(const table *at, const kz_column *column, long places[2]) {
    if (column->place > 0 && column->place <= at->header.count) {
        places[0] = (long)column->place - 1;
        return 1;
    }
    if (column->name && !*column->name)
        return 0;
    int found = column->name ? find_name(at, column->name, true, places) : 0;
    if (column->name)
        return found ? found : find_name(at, column->name, false, places);
    for (const char *const *name = column->usual; name && *name && !found; name++)
        found = find_name(at, *name, false, places);
    return found;
}

static int count_missing(const table *at) {
    int missing = 0;
    long places[2];
    for (int i = 0; i < at->column_count; i++)
        missing += at->columns[i].required && !find_column(at, &at->columns[i], places);
    return missing;
}

/* Reads the first line that has all the required columns or, for the message, comes nearest. */
static void find_header(table *at) {
    struct {
        const char *next;
        long line;
        char separator;
    } best = {at->next, at->line, ','};
    double best_score = -INFINITY;
    bool found = false;
    long last_line = at->file->in_memory ? 1 : MAX_TITLE_LINES;
    for (; !found && at->next < at->end && at->line <= last_line; at->line++) {
        for (const char *separator = at->file->separators; *separator; separator++) {
            kz_row_fields_split(&at->header, at->next, at->end, *separator, KZ_QUOTES_LENIENT);
            int missing = count_missing(at);
            double score = -missing - 1 / ((double)at->header.count + 2);
            found |= missing == 0 && at->header.count > 0;
            if (score > best_score) {
                best_score = score;
                best.next = at->next;
                best.line = at->line;
                best.separator = *separator;
            }
        }
        at->next = at->header.next;
    }
    at->separator = best.separator;
    if (!kz_row_fields_split(&at->header, best.next, at->end, best.separator, KZ_QUOTES_STRICT))
        kz_row_fields_split(&at->header, best.next, at->end, best.separator, KZ_QUOTES_LENIENT);
    at->next = at->header.next;
    at->row.line = best.line;
    at->line = best.line + at->header.lines;
}

static bool refuse_missing(const table *at, const kz_column *column) {
    kz_suggestion guess = {.typed = column->name ? column->name : column->usual[0]};
    for (size_t i = 0; i < at->header.count; i++)
        kz_suggestion_offer(&guess, kz_row_field(&at->header, i));
    if (column->name)
        return kz_refuse(at->error, "%s:%ld: there is no column `%s` for `%s`; %s", at->row.path,
                         at->row.line, column->name, column->key, kz_suggestion_advice(&guess));
    return kz_refuse(at->error,
                     "%s: no header names a column `%s` or the like; add one, or name the column "
                     "with `%s`. Line %ld has: %s",
                     at->row.path, guess.typed, column->key, at->row.line, guess.all);
}

static bool place_columns(table *at) {
    for (int i = 0; i < at->column_count; i++) {
        const kz_column *column = &at->columns[i];
        long places[2] = {ABSENT, ABSENT};
        int found = find_column(at, column, places);
        if (!found && (column->required || (column->name && *column->name)))
            return refuse_missing(at, column);
        if (found > 1 && column->key && !column->any_will_do)
            return kz_refuse(
                at->error,
                "%s:%ld: columns %ld (`%s`) and %ld (`%s`) could both be meant; choose "
                "with `%s`, or rename one",
                at->row.path, at->row.line, places[0] + 1,
                kz_row_field(&at->header, (size_t)places[0]), places[1] + 1,
                kz_row_field(&at->header, (size_t)places[1]), column->key);
        at->places[i] = places[0];
        at->row.headings[i] = found ? kz_row_field(&at->header, (size_t)places[0]) : NULL;
    }
    return true;
}

static bool splits_evenly(table *at, kz_quoting quoting) {
    return kz_row_fields_split(&at->fields, at->next, at->end, at->separator, quoting) &&
           at->fields.count == at->header.count;
}

static bool has_coordinates(const table *at, const kz_row_fields *line) {
    for (int i = 0; i < at->column_count; i++) {
        const char *field = kz_row_field(line, (size_t)at->places[i]);
        if (at->columns[i].required && (!*field || field[strspn(field, "+-.,0123456789")]))
            return false;
    }
    return true;
}

/* A stray quote and another in a later row look like one field that runs over the rows between.
 * Then the first line and the last each have coordinates in the right columns. */
static bool joins_rows(const table *at) {
    kz_row_fields line = {.next = at->next};
    bool joins = at->fields.lines > 1;
    for (long i = 0; joins && i < at->fields.lines; i++) {
        kz_row_fields_split(&line, line.next, at->end, at->separator, KZ_QUOTES_NONE);
        joins = !line.out_of_memory &&
                ((i > 0 && i + 1 < at->fields.lines) || has_coordinates(at, &line));
    }
    kz_row_fields_free(&line);
    return joins;
}

/* GBIF separates with tabs and quotes nothing, so there a quote may be mere text. */
static bool split_row(table *at) {
    if (at->separator == '\t' && splits_evenly(at, KZ_QUOTES_NONE))
        return true;
    if (kz_row_fields_split(&at->fields, at->next, at->end, at->separator, KZ_QUOTES_STRICT))
        return !joins_rows(at) ||
               kz_refuse(at->error,
                         "%s:%ld: a double quote opens here and closes in line %ld, which makes "
                         "one row of several; remove it, or the line breaks within the quotes",
                         at->row.path, at->line, at->line + at->fields.lines - 1);
    if (splits_evenly(at, KZ_QUOTES_LENIENT) || splits_evenly(at, KZ_QUOTES_NONE))
        return true;
    if (at->fields.out_of_memory)
        return kz_fail(at->error, "out of memory while reading %s", at->row.path);
    /* A line with no separator is a remark, whatever its quotes. */
    return at->fields.count <= 1 ||
           kz_refuse(at->error,
                     "%s:%ld: a stray double quote hides where the columns end; remove it, or "
                     "double it within a quoted field",
                     at->row.path, at->line);
}

/* False for empty rows, remarks, and the header again where files were joined. */
static bool take_fields(table *at) {
    bool header = true;
    for (int i = 0; i < at->column_count; i++) {
        const char *field =
            at->places[i] == ABSENT ? NULL : kz_row_field(&at->fields, at->places[i]);
        header = header && (!field || is_named(field, at->row.headings[i]));
        at->row.fields[i] = field && kz_is_missing(field) ? "" : field;
    }
    bool empty = at->fields.length == at->fields.count;
    return !header && !empty && (at->fields.count > 1 || at->header.count == 1);
}

/* R's write.table puts a quoted number before each row, and no heading above it. */
static bool starts_with_row_name(const table *at) {
    const char *first = kz_row_field(&at->fields, 0);
    return at->fields.count == at->header.count + 1 && *at->next == '"' && *first &&
           !first[strspn(first, "0123456789")];
}

/* Extra fields mean that columns have shifted, unless every row simply ends with a separator. */
static bool check_width(table *at) {
    if (starts_with_row_name(at))
        return kz_refuse(
            at->error,
            "%s:%ld: has a field more than the header, and the first looks like one of "
            "R's row names; give it a heading, or save with row.names = FALSE",
            at->row.path, at->line);
    size_t count = at->fields.count;
    bool trailing = count == at->header.count + 1 && !*kz_row_field(&at->fields, count - 1);
    at->has_plain_rows |= !trailing;
    return count <= at->header.count || !at->has_plain_rows ||
           kz_refuse(at->error,
                     "%s:%ld: has %zu fields, but the header has %zu; put quotes round any text or "
                     "number that holds the separator",
                     at->row.path, at->line, count, at->header.count);
}

static bool read_rows(table *at, kz_row_reader *read, void *reader) {
    at->row.decimal_comma = at->separator == ';';
    at->row.header = &at->header;
    at->row.whole = &at->fields;
    for (; at->next < at->end; at->next = at->fields.next, at->line += at->fields.lines) {
        at->row.line = at->line;
        if (!split_row(at))
            return false;
        if (take_fields(at) && !(check_width(at) && read(reader, &at->row, at->error)))
            return false;
    }
    return true;
}

/* What a reader asks for. */
typedef struct {
    const kz_table_source *source;
    const kz_column *columns;
    int column_count;
} request;

static bool takes_points(const request *asked, const kz_table_file *file) {
    return file->axes[0] && asked->source->crs && !asked->columns[0].name &&
           !asked->columns[1].name;
}

static void open_table(table *at, const request *asked, const kz_table_file *file) {
    *at = (table){.file = file,
                  .column_count = asked->column_count,
                  .next = file->text.start,
                  .end = file->text.end,
                  .line = file->first_line,
                  .row.path = file->name};
    memcpy(at->columns, asked->columns, (size_t)asked->column_count * sizeof *at->columns);
    for (int i = 0; i < 2 && takes_points(asked, file); i++)
        at->columns[i].name = file->axes[i];
    if (at->end - at->next >= 3 && memcmp(at->next, "\xEF\xBB\xBF", 3) == 0)
        at->next += 3;
    find_header(at);
}

static void close_table(table *at) {
    kz_row_fields_free(&at->header);
    kz_row_fields_free(&at->fields);
}

static bool has_required_columns(const void *asked, const kz_table_file *file) {
    table at;
    open_table(&at, asked, file);
    bool found = count_missing(&at) == 0;
    close_table(&at);
    return found;
}

bool kz_table_read(const kz_table_source *source, const kz_column *columns, int column_count,
                   kz_row_reader *read, void *reader, kz_error *error) {
    request asked = {source, columns, column_count};
    kz_table_file file;
    const kz_memory_input *input = kz_memory_find(source->memory, source->path);
    bool ok = input ? kz_table_file_from_memory(&file, input, source->part, error)
                    : kz_table_file_open(&file, source->path, source->part, has_required_columns,
                                         &asked, error);
    if (ok) {
        table at;
        open_table(&at, &asked, &file);
        at.error = error;
        ok = place_columns(&at) && read_rows(&at, read, reader);
        close_table(&at);
    }
    if (ok && file.crs && takes_points(&asked, &file))
        ok = (*source->crs = kz_copy_text(file.crs, error));
    kz_table_file_close(&file);
    return ok;
}

bool kz_row_refuse(const kz_row *row, int column, const char *problem, kz_error *error) {
    return kz_refuse(error, "%s:%ld: %s = \"%.100s\": %s", row->path, row->line,
                     row->headings[column], row->fields[column], problem);
}

bool kz_is_missing(const char *field) {
    return *field && strchr("Nn#\\", *field) && kz_is_among(field, "NA|N/A|#N/A|NaN|NULL|\\N");
}

bool kz_could_be_thousands(const char *text, char mark) {
    text += *text == '-';
    size_t lead = strspn(text, "0123456789");
    return lead >= 1 && lead <= 3 && *text != '0' && text[lead] == mark &&
           strspn(text + lead + 1, "0123456789") == 3 && !text[lead + 4];
}

bool kz_row_number(const kz_row *row, int column, double *number, kz_error *error) {
    const char *field = row->fields[column];
    *number = NAN;
    if (!field || !*field)
        return true;
    bool minus = strncmp(field, "−", strlen("−")) == 0;
    char text[64];
    int length = snprintf(text, sizeof text, "%s%s", minus ? "-" : "", field + (minus ? 3 : 0));
    if (!row->decimal_comma && kz_could_be_thousands(text, ','))
        return kz_row_refuse(row, column,
                             "the comma could mark decimals or thousands; write decimals with a "
                             "point, and thousands with nothing",
                             error);
    char *comma = strchr(text, ',');
    if (comma)
        *comma = '.';
    return (length < (int)sizeof text && kz_parse_number(text, number)) ||
           kz_row_refuse(row, column, "must be a plain number, like -75.25", error);
}
