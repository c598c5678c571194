#include "io/table/table_file.h"

#include "base/path.h"
#include "base/text.h"
#include "io/table/table_formats.h"
#include "io/table/table_parts.h"
#include "io/table/table_text.h"

#include <stdlib.h>
#include <string.h>

#define ANY_SEPARATOR "\t,;|"

typedef struct {
    kz_table_parts all;
    kz_table_test *test;
    const void *tester;
    kz_error *error;
} search;

bool kz_is_table(const char *path) {
    kz_table_format format = kz_table_format_of(path);
    if (format != KZ_TABLE_ZIP && format != KZ_TABLE_FEATURES)
        return format != KZ_TABLE_UNKNOWN;
    kz_table_parts all;
    kz_error ignored;
    bool intact = kz_table_parts_open(&all, path, &ignored);
    bool points = false;
    bool shapes = false;
    for (const kz_table_part *part = all.parts; intact && part < all.parts + all.count; part++) {
        points |= !part->only_if_named && part->kind == KZ_PART_POINTS;
        shapes |= !part->only_if_named && part->has_shapes;
    }
    kz_table_parts_close(&all);
    return !shapes && (points || format == KZ_TABLE_ZIP);
}

static bool decode(kz_table_file *file, bool whole, kz_error *error) {
    if (!file->text.start)
        return kz_refuse(error, "%s is empty", file->name);
    if (!kz_text_decode(&file->text, whole, file->name, error))
        return false;
    size_t size = (size_t)(file->text.end - file->text.start);
    return (size > 0 && !memchr(file->text.start, '\0', size < 4096 ? size : 4096)) ||
           kz_refuse(error,
                     "%s is not plain text; save it as CSV in UTF-8 or as .xlsx, or give it the "
                     "extension of its format, such as .zip",
                     file->name);
}

static bool unpack(kz_table_file *file, const search *at, const kz_table_part *part, bool whole) {
    bool layer = part->kind == KZ_PART_POINTS || part->kind == KZ_PART_ATTRIBUTES;
    *file = (kz_table_file){.separators = part->kind == KZ_PART_TEXT ? ANY_SEPARATOR : "\t",
                            .first_line = !layer,
                            .axes = {part->axes[0], part->axes[1]}};
    kz_append(file->name, sizeof file->name, "%s", at->all.path);
    if (at->all.count > 1)
        kz_append(file->name, sizeof file->name, " (%s)", part->name);
    FILE *scratch = kz_scratch_open(at->error);
    if (!scratch)
        return false;
    if (!kz_table_part_write(&at->all, part, whole, scratch, at->error)) {
        fclose(scratch);
        return false;
    }
    return kz_scratch_map(scratch, &file->text, at->error) &&
           (!part->crs || (file->crs = kz_copy_text(part->crs, at->error)));
}

static bool try_part(const search *at, const kz_table_part *part, bool *fits) {
    kz_table_file head;
    kz_error why = {0};
    bool ok = unpack(&head, at, part, false);
    *fits = ok && decode(&head, false, &why) && at->test(at->tester, &head);
    kz_table_file_close(&head);
    if (why.status == KZ_FAILED)
        *at->error = why;
    return ok && why.status != KZ_FAILED;
}

static bool find_named(const search *at, const char *name, const kz_table_part **chosen) {
    kz_suggestion guess = {.typed = name};
    for (int i = 0; i < at->all.count; i++) {
        *chosen = &at->all.parts[i];
        if (strcmp((*chosen)->name, name) == 0)
            return true;
        kz_suggestion_offer(&guess, (*chosen)->name);
    }
    return kz_refuse(at->error, "%s has no `table` called \"%s\"; %s", at->all.path, name,
                     kz_suggestion_advice(&guess));
}

static bool refuse_all(const search *at) {
    char names[512] = "";
    bool events = false;
    for (int i = 0; i < at->all.count; i++) {
        const kz_table_part *part = &at->all.parts[i];
        kz_append(names, sizeof names, "%s%s", i ? ", " : "", part->name);
        events |= part->only_if_named && strcmp(kz_file_name(part->name), "event.txt") == 0;
    }
    if (events)
        return kz_refuse(at->error,
                         "%s has its coordinates in event.txt, apart from what was found there; "
                         "join the two tables, as a download from GBIF does",
                         at->all.path);
    return kz_refuse(
        at->error,
        "%s holds no points, and no table with columns of coordinates; name the "
        "columns with `columns`, or make lines and polygons an entry of `layers`. It has: %s",
        at->all.path, names);
}

static bool find_fitting(const search *at, const kz_table_part **chosen) {
    *chosen = at->all.parts;
    /* The table's own reader says better what a lone one lacks. */
    if (at->all.count == 1 && (*chosen)->kind != KZ_PART_ATTRIBUTES)
        return true;
    char names[512] = "";
    int count = 0;
    for (int i = 0; i < at->all.count; i++) {
        const kz_table_part *part = &at->all.parts[i];
        bool fits = false;
        if (!part->only_if_named && !try_part(at, part, &fits))
            return false;
        if (fits) {
            kz_append(names, sizeof names, "%s\"%s\"", count++ ? ", " : "", part->name);
            *chosen = part;
        }
    }
    if (count == 0)
        return refuse_all(at);
    return count == 1 ||
           kz_refuse(at->error,
                     "%s holds %d tables with coordinates; choose one with `table` (--table), "
                     "or save it alone: %s",
                     at->all.path, count, names);
}

bool kz_table_file_open(kz_table_file *file, const char *path, const char *part,
                        kz_table_test *test, const void *tester, kz_error *error) {
    *file = (kz_table_file){.separators = ANY_SEPARATOR, .first_line = 1};
    if (kz_table_format_of(path) <= KZ_TABLE_TEXT) {
        kz_append(file->name, sizeof file->name, "%s", path);
        return (!part || kz_refuse(error, "%s is one table of text; leave `table` out", path)) &&
               kz_text_map(&file->text, path, error) && decode(file, true, error);
    }
    search at = {.test = test, .tester = tester, .error = error};
    const kz_table_part *chosen = NULL;
    bool ok =
        kz_table_parts_open(&at.all, path, error) &&
        (at.all.count > 0 ||
         kz_refuse(error, "%s holds no .csv, .tsv or .txt file, no sheet and no points", path)) &&
        (part ? find_named(&at, part, &chosen) : find_fitting(&at, &chosen)) &&
        unpack(file, &at, chosen, true);
    kz_table_parts_close(&at.all);
    return ok && decode(file, true, error);
}

bool kz_table_file_from_memory(kz_table_file *file, const kz_memory_input *input, const char *part,
                               kz_error *error) {
    *file = (kz_table_file){.in_memory = true, .separators = ",", .first_line = 1};
    kz_append(file->name, sizeof file->name, "%s", input->name);
    const kz_memory_table *table = &input->table;
    if (!table->text)
        return kz_refuse(error, "%s is %s in memory, and a table is needed here; name a table",
                         file->name, input->raster.cells ? "a raster" : "a result");
    if (part)
        return kz_refuse(error, "%s is one table in memory; leave `table` out", file->name);
    if (table->length == 0)
        return kz_refuse(error, "%s is empty", file->name);
    file->text = (kz_mapped_text){table->text, table->text + table->length};
    return !memchr(table->text, '\0', table->length) ||
           kz_refuse(error, "%s holds a zero byte; give it as CSV in UTF-8", file->name);
}

void kz_table_file_close(kz_table_file *file) {
    if (!file->in_memory)
        kz_text_unmap(&file->text);
    free(file->crs);
}
