#include "study/starter/key_text.h"

#include "base/path.h"

#include <errno.h>
#include <libgen.h>
#include <math.h>
#include <stdlib.h>

static bool find_folder(const char *path, char folder[PATH_MAX], kz_error *error) {
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", path);
    if (!realpath(dirname(copy), folder))
        return kz_refuse(error, "%s: %s", path, strerror(errno));
    if (folder[1])
        kz_append(folder, PATH_MAX, "/");
    return true;
}

bool kz_relative_path(const char *scenario, const char *file, const kz_memory_input *memory,
                      char path[PATH_MAX], kz_error *error) {
    if (!file || file[0] == '/' || strstr(file, "://") || kz_memory_find(memory, file)) {
        snprintf(path, PATH_MAX, "%s", file ? file : "");
        return true;
    }
    char from[PATH_MAX];
    char to[PATH_MAX];
    if (!find_folder(scenario, from, error) || !find_folder(file, to, error))
        return false;
    size_t shared = 0;
    for (size_t i = 0; from[i] && from[i] == to[i]; i++)
        shared = from[i] == '/' ? i + 1 : shared;
    for (const char *letter = from + shared; *letter; letter++)
        if (*letter == '/')
            kz_append(path, PATH_MAX, "../");
    kz_append(path, PATH_MAX, "%s%s", to + shared, kz_file_name(file));
    return true;
}

void kz_put_quoted(FILE *text, const char *value) {
    fputc('"', text);
    for (; *value; value++)
        fprintf(text, "%s%c", *value == '"' || *value == '\\' ? "\\" : "", *value);
    fputc('"', text);
}

void kz_put_key(FILE *text, const char *indent, const char *key, const char *value) {
    if (!value)
        return;
    fprintf(text, "%s%s = ", indent, key);
    kz_put_quoted(text, value);
    fputs(";\n", text);
}

void kz_put_distance(FILE *text, const char *key, double metres) {
    fprintf(text, metres < 1000 ? "%s = \"%.10g m\";" : "%s = \"%.10g km\";", key,
            metres < 1000 ? metres : metres / 1000);
}

void kz_put_classes(FILE *text, const double *codes, size_t count) {
    fputs("    # Each code and its suitability. The other codes have none.\n    classes = (", text);
    for (size_t i = 0; i < count; i++)
        fprintf(text, "%s(%.15g, 1)", !i ? "" : i % 8 ? ", " : ",\n      ", codes[i]);
    fputs(");\n", text);
}

static void put_list(FILE *text, const char **values, int count) {
    for (int i = 0; i < count; i++) {
        fputs(i ? ", " : "[", text);
        kz_put_quoted(text, values[i]);
    }
    fputs("];", text);
}

static void put_words(FILE *text, const char *indent, const char *key, const kz_words *words) {
    if (words->count == 0)
        return;
    fprintf(text, "%s%s = ", indent, key);
    put_list(text, words->words, words->count);
    fputc('\n', text);
}

static void put_bounds(FILE *text, const kz_filter *filter) {
    fputc('{', text);
    if (isfinite(filter->min))
        fprintf(text, " min = %.15g;", filter->min);
    if (isfinite(filter->max))
        fprintf(text, " max = %.15g;", filter->max);
    fputs(filter->blank ? " blank = true; };" : " };", text);
}

static void put_filters(FILE *text, const char *indent, const kz_records_spec *spec) {
    for (int i = 0; i < spec->filter_count; i++) {
        const kz_filter *filter = &spec->filters[i];
        char key[KZ_BARE_NAME];
        fprintf(text, "%s%s%s = ", i ? "" : indent, i ? " " : "filter = { ",
                kz_bare_name(filter->column, key));
        if (filter->bounded)
            put_bounds(text, filter);
        else
            put_list(text, filter->values, filter->value_count);
    }
    fputs(spec->filter_count ? " };\n" : "", text);
}

static void put_columns(FILE *text, const char *indent, const kz_records_spec *spec) {
    const char *const columns[][2] = {{"lon", spec->lon},
                                      {"lat", spec->lat},
                                      {"date", spec->date},
                                      {"present", spec->present},
                                      {"species", spec->species_column},
                                      {"uncertainty", spec->uncertainty},
                                      {"region", spec->region}};
    bool any = false;
    for (size_t i = 0; i < sizeof columns / sizeof *columns; i++)
        if (columns[i][1]) {
            fprintf(text, "%s%s%s = ", any ? "" : indent, any ? " " : "columns = { ",
                    columns[i][0]);
            kz_put_quoted(text, columns[i][1]);
            fputc(';', text);
            any = true;
        }
    if (spec->counts.count > 0) {
        fprintf(text, "%s%scount = ", any ? "" : indent, any ? " " : "columns = { ");
        put_list(text, spec->counts.words, spec->counts.count);
    }
    fputs(any || spec->counts.count > 0 ? " };\n" : "", text);
}

void kz_put_record_keys(FILE *text, const char *indent, const kz_records_spec *spec) {
    char date[KZ_DATE_TEXT];
    kz_put_key(text, indent, "table", spec->table);
    kz_put_key(text, indent, "species", spec->species);
    kz_put_key(text, indent, "crs", spec->crs);
    kz_put_key(text, indent, "from", spec->has_from ? kz_date_text(spec->from, date) : NULL);
    kz_put_key(text, indent, "until", spec->has_until ? kz_date_text(spec->until, date) : NULL);
    kz_put_key(text, indent, "date_format", spec->date_format);
    if (spec->year_starts)
        fprintf(text, "%syear_starts = %d;\n", indent, spec->year_starts);
    put_words(text, indent, "synonyms", &spec->synonyms);
    put_words(text, indent, "distinct", &spec->distinct);
    put_words(text, indent, "present", &spec->present_words);
    put_words(text, indent, "absent", &spec->absent_words);
    put_words(text, indent, "eradicated", &spec->eradicated_words);
    if (spec->captive)
        fprintf(text, "%scaptive = true;\n", indent);
    if (spec->private_coordinates)
        fprintf(text, "%sprivate_coordinates = true;\n", indent);
    put_filters(text, indent, spec);
    put_columns(text, indent, spec);
}
