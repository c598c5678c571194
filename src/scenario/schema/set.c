/* --set KEY=VALUE: changes the document before anything is checked. */
#include "scenario/schema/syntax.h"

#include "base/units.h"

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

/* The value at "dispersal.[0].scale", which is added if it is not there. Cuts `key` up. */
static kz_value *value_at(kz_document *document, char *key, kz_error *error) {
    bool whole = isalpha((unsigned char)*key) && !strstr(key, "..") && !strstr(key, "[]");
    kz_value *value = whole ? document->root : NULL;
    if (!value)
        kz_error_set(error, KZ_BAD_INPUT, "a key looks like dispersal.[0].scale");
    char *rest;
    int depth = 0;
    for (char *part = strtok_r(key, ".[]", &rest); part && value;
         part = strtok_r(NULL, ".[]", &rest)) {
        if (++depth > KZ_MAX_NESTING) {
            kz_error_set(error, KZ_BAD_INPUT, "the key has more than %d parts", KZ_MAX_NESTING);
            return NULL;
        }
        value = isdigit((unsigned char)*part) ? entry_of(document, value, part, error)
                                              : member_of(document, value, part, error);
    }
    return value;
}

static bool apply(kz_document *document, char *setting, kz_error *error) {
    char *equals = strchr(setting, '=');
    if (!equals)
        return kz_refuse(error, "write KEY=VALUE, as in dispersal.[0].scale=120");
    *equals = '\0';
    kz_value *value = value_at(document, trim(setting), error);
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
    char *copy = kz_document_text(document, setting, error);
    bool ok = copy && apply(document, copy, error);
    if (!ok)
        kz_error_prefix(error, "--set %.200s", setting);
    return ok;
}

bool kz_document_set_number(kz_document *document, const char *key, double number,
                            kz_error *error) {
    char text[KZ_NUMBER_TEXT];
    char *copy = kz_document_text(document, key, error);
    kz_value *value = copy ? value_at(document, copy, error) : NULL;
    if (!value) {
        kz_error_prefix(error, "%.200s", key);
        return false;
    }
    if (!value->text && value->first)
        return kz_refuse(error, "%.200s is a list or a group; name one number in it", key);
    value->file = NULL;
    value->computed = true;
    value->number = number;
    return kz_value_assign(document, value, kz_number_text(number, text), error);
}
