#include "report/report_words.h"

#include "io/table/table_text.h"
#include "scenario/schema/syntax.h"

#include <stdlib.h>

enum { MOST_TEXT_BYTES = 1 << 20 };

/* A list for a key that has one. */
static json_t *json_of(const kz_value *value) {
    if (value->text)
        return kz_json_text(value->text);
    json_t *list = json_array();
    KZ_EACH_VALUE (entry, value)
        json_array_append_new(list, kz_json_text(entry->text ? entry->text : ""));
    return list;
}

/* The keys alone are read, since the scenario's files may be gone. */
static json_t *stored_words(const kz_result *result) {
    kz_error unread;
    json_t *words = json_object();
    kz_document *document = kz_document_new(result->path, &unread);
    bool parsed = document && kz_document_parse(document, result->header.scenario, &unread);
    const kz_value *group = parsed ? kz_value_find(document->root, "report") : NULL;
    if (group && group->form == KZ_GROUP)
        KZ_EACH_VALUE (member, group)
            if (member->text || strcmp(member->name, "text") == 0)
                json_object_set_new(words, member->name, json_of(member));
    kz_document_free(document);
    return words;
}

static bool add_stored_words(json_t *words, const kz_result *result, bool any_currency,
                             kz_error *error) {
    json_t *stored = stored_words(result);
    const char *before = json_string_value(json_object_get(words, "currency"));
    const char *own = json_string_value(json_object_get(stored, "currency"));
    bool ok = any_currency || !before || !own || strcmp(before, own) == 0 ||
              kz_refuse(error,
                        "%s counts costs in %.40s, and an earlier result in %.40s. If those are "
                        "the same, say which to show with --currency",
                        result->path, own, before);
    json_object_update_missing(words, stored);
    json_decref(stored);
    return ok;
}

json_t *kz_report_choose_words(const kz_report_words *given, kz_result *const *results, int count,
                               kz_error *error) {
    const char *const pairs[][2] = {{"title", given->title},
                                    {"author", given->author},
                                    {"text", given->text},
                                    {"currency", given->currency}};
    json_t *words = json_object();
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++)
        if (pairs[i][1])
            json_object_set_new(words, pairs[i][0], kz_json_text(pairs[i][1]));
    for (int i = 0; i < count; i++)
        if (!add_stored_words(words, results[i], given->currency, error)) {
            json_decref(words);
            return NULL;
        }
    return words;
}

char *kz_report_read_text(const char *path, kz_error *error) {
    kz_mapped_text text;
    bool ok = kz_text_map(&text, path, error) &&
              (text.end - text.start <= MOST_TEXT_BYTES ||
               kz_refuse(error, "%s is over 1 MB, which is too long for a report's text", path)) &&
              kz_text_decode(&text, true, path, error);
    size_t size = ok ? (size_t)(text.end - text.start) : 0;
    ok = ok && (!size || !memchr(text.start, '\0', size) ||
                kz_refuse(error, "%s is not plain text; save it as a .txt file", path));
    char *copy = ok ? kz_allocate(size + 1, 1, error) : NULL;
    if (copy && size)
        memcpy(copy, text.start, size);
    kz_text_unmap(&text);
    return copy;
}
