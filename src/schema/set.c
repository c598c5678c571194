/* --set KEY=VALUE: changes the document before anything is checked. */
#include "schema/syntax.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static char *trim(char *text) {
    text += strspn(text, " \t");
    for (size_t end = strlen(text); end > 0 && isspace((unsigned char)text[end - 1]); end--)
        text[end - 1] = '\0';
    return text;
}

static kz_value *add_from_command_line(kz_document *document, kz_value *parent, const char *name,
                                       kz_error *error) {
    kz_value *value = kz_value_add(document, parent, name, error);
    if (value)
        value->file = NULL;
    return value;
}

/* The entry after a list's last is a new one. A lone value counts as a list of one. */
static kz_value *entry_of(kz_document *document, kz_value *list, const char *part,
                          kz_error *error) {
    if (list->form == KZ_GROUP && list->count == 0)
        list->form = KZ_LIST;
    if (list->form != KZ_LIST && !kz_value_wrap(document, list, NULL, error))
        return NULL;
    char *end;
    long index = strtol(part, &end, 10);
    if (*end || index > list->count) {
        kz_error_set(error, KZ_BAD_INPUT,
                     "there is no entry [%s]: the list has %d, counted from [0]", part,
                     list->count);
        return NULL;
    }
    KZ_EACH_VALUE (entry, list)
        if (index-- == 0)
            return entry;
    return add_from_command_line(document, list, NULL, error);
}

static kz_value *member_of(kz_document *document, kz_value *group, const char *name,
                           kz_error *error) {
    if (group->form != KZ_GROUP) {
        kz_error_set(error, KZ_BAD_INPUT, "what comes before `%s` is %s", name,
                     group->form == KZ_LIST ? "a list: say which entry, as in dispersal.[0].scale"
                                            : "a single value: set that, or the whole group");
        return NULL;
    }
    for (const char *c = name; *c; c++)
        if (!isalpha((unsigned char)*c) && (c == name || !strchr("0123456789_-", *c))) {
            kz_error_set(error, KZ_BAD_INPUT, "`%s` is not the name of a key", name);
            return NULL;
        }
    kz_value *member = kz_value_find(group, name);
    return member ? member : add_from_command_line(document, group, name, error);
}

static bool apply(kz_document *document, char *setting, kz_error *error) {
    char *equals = strchr(setting, '=');
    if (!equals || !isalpha((unsigned char)setting[strspn(setting, " ")]))
        return kz_refuse(error, "write KEY=VALUE, as in dispersal.[0].scale=120");
    *equals = '\0';
    kz_value *value = document->root;
    char *rest;
    int depth = 0;
    for (char *part = strtok_r(trim(setting), ".[]", &rest); part && value;
         part = strtok_r(NULL, ".[]", &rest)) {
        if (++depth > KZ_MAX_NESTING)
            return kz_refuse(error, "the key has more than %d parts", KZ_MAX_NESTING);
        value = isdigit((unsigned char)*part) ? entry_of(document, value, part, error)
                                              : member_of(document, value, part, error);
    }
    if (!value)
        return false;
    const char *text = trim(equals + 1);
    if (*text) {
        value->file = NULL;
        return kz_value_assign(document, value, text, error);
    }
    if (!value->file && !value->text && !value->first)
        return kz_refuse(error, "give a value: with none the key is removed, but it is not there");
    kz_value_remove(value);
    return true;
}

bool kz_document_set(kz_document *document, const char *setting, kz_error *error) {
    char *copy = kz_document_format(document, error, "%s", setting);
    bool ok = copy && apply(document, copy, error);
    if (!ok)
        kz_error_prefix(error, "--set %.200s", setting);
    return ok;
}
