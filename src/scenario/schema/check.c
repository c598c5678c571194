#include "scenario/schema/schema.h"

#include "base/text.h"
#include "base/units.h"
#include "scenario/schema/syntax.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool check_key(kz_document *document, kz_value *value, const kz_key *key, int lists,
                      kz_error *error);

static bool refuse_type(const kz_value *value, const kz_key *key, kz_error *error) {
    char expected[512];
    kz_key_expects(key, expected, sizeof expected);
    return kz_refuse_value(error, value, "must be %s", expected);
}

static bool in_range(double number, kz_key_range range) {
    return range.max == 0 ||
           (number <= range.max && (range.above_min ? number > range.min : number >= range.min));
}

static bool parse_seed(const char *text) {
    errno = 0;
    char *end;
    strtoull(text, &end, 10);
    bool whole = !*end || (*end == '.' && !end[1 + strspn(end + 1, "0")]);
    return strspn(text, "0123456789") && whole && errno == 0;
}

static bool interpret(kz_value *value, const kz_key *key) {
    const char *text = value->text;
    double *number = &value->number;
    switch (key->type) {
    case KZ_KEY_NUMBER:
        return kz_parse_number(text, number) && in_range(*number, key->range);
    case KZ_KEY_WHOLE:
        return kz_parse_number(text, number) && in_range(*number, key->range) &&
               *number == floor(*number);
    case KZ_KEY_QUANTITY: /* its range is that of the whole product */
        return value->form == KZ_STRING || (kz_parse_number(text, number) && *number >= 0);
    case KZ_KEY_DISTANCE:
        return kz_parse_distance(text, number) && in_range(*number, key->range);
    case KZ_KEY_DIRECTION:
        return kz_parse_direction(text, number) && fabs(*number) <= 360;
    case KZ_KEY_BOOLEAN:
        *number = kz_place_among(text, "false|true");
        return *number >= 0;
    case KZ_KEY_CHOICE:
        *number = kz_place_among(text, key->choices);
        return *number >= 0;
    case KZ_KEY_MONTH:
        *number = kz_parse_month(text);
        return *number > 0;
    case KZ_KEY_DATE:
        return kz_parse_date(text, NULL, &value->period);
    case KZ_KEY_NUMBER_OR_DURATION:
        if (kz_parse_number(text, number))
            return in_range(*number, key->range);
        /* fall through */
    case KZ_KEY_DURATION:
        return kz_parse_duration(text, &value->duration) &&
               kz_duration_days(value->duration) <= 1e6;
    case KZ_KEY_SEED:
        return kz_is_among(text, "random") || parse_seed(text);
    case KZ_KEY_PATH:
        return *text != '\0';
    default:
        return true;
    }
}

static bool refuse_choice(const kz_value *value, const kz_key *key, kz_error *error) {
    kz_suggestion guess = {.typed = value->text};
    for (const char *rest = key->choices; *rest; rest += *rest == '|') {
        char choice[KZ_BARE_NAME];
        int length = (int)strcspn(rest, "|");
        snprintf(choice, sizeof choice, "%.*s", length, rest);
        kz_suggestion_offer(&guess, choice);
        rest += length;
    }
    return kz_refuse_value(error, value, "unknown choice; %s", kz_suggestion_advice(&guess));
}

/* The text is rewritten where it would mean another file if it stood in the scenario itself. */
static bool find_file(kz_document *document, kz_value *value, kz_error *error) {
    if (kz_memory_find(document->memory, value->text)) {
        value->path = value->text;
        return true;
    }
    if (strchr(value->text, '\\'))
        return kz_refuse_value(error, value, "write paths with forward slashes");
    value->path = kz_document_join(document, value->file ? value->file : "", value->text, error);
    if (!value->path || value->file == document->path)
        return value->path != NULL;
    char folder[4096] = "";
    if (*value->path != '/' && !getcwd(folder, sizeof folder))
        return kz_refuse_value(error, value, "no working directory: %s", strerror(errno));
    value->text =
        kz_document_format(document, error, "%s%s%s", folder, *folder ? "/" : "", value->path);
    return value->text != NULL;
}

static bool has_key(const kz_topic *topic, const char *name) {
    for (const kz_key *key = topic->keys; key->name; key++)
        if (strcmp(key->name, name) == 0)
            return true;
    return false;
}

/* Where a key of this name would do: in the groups within this one, or at the top level. */
static void list_places(const kz_topic *topic, const char *name, char *text, size_t size) {
    for (const kz_key *key = topic->keys; key->name; key++)
        if (key->type == KZ_KEY_GROUP && has_key(key->topic, name))
            kz_append(text, size, "%sin `%s`", *text ? " or " : "", key->name);
    if (!*text && has_key(&kz_scenario_topic, name))
        kz_append(text, size, "at the top level");
}

static const kz_key *key_for(const kz_value *value, const kz_topic *topic, kz_error *error) {
    for (const kz_key *key = topic->keys; key->name; key++)
        if (*key->name == '*' ||
            (*key->name == *value->name && strcmp(key->name, value->name) == 0))
            return key;
    kz_suggestion guess = {.typed = value->name};
    for (const kz_key *key = topic->keys; key->name; key++)
        kz_suggestion_offer(&guess, key->name);
    char places[256] = "";
    if (guess.distance > 1)
        list_places(topic, value->name, places, sizeof places);
    if (*places)
        kz_value_error(error, value, "unknown key here; it belongs %s", places);
    else
        kz_value_error(error, value, "unknown key; %s", kz_suggestion_advice(&guess));
    return NULL;
}

static bool add_default(kz_document *document, kz_value *group, const kz_key *key,
                        kz_error *error) {
    if ((!key->required && !key->fallback) || kz_value_find(group, key->name))
        return true;
    if (key->required)
        return kz_refuse_value(error, group, "`%s` is missing. %s", key->name, key->help);
    kz_value *value = kz_value_add(document, group, key->name, error);
    if (!value)
        return false;
    value->implied = true;
    return kz_value_assign(document, value, key->fallback, error) &&
           check_key(document, value, key, key->lists, error);
}

static bool check_group(kz_document *document, kz_value *group, const kz_topic *topic,
                        kz_error *error) {
    KZ_EACH_VALUE (member, group) {
        if (member->borrowed)
            continue;
        const kz_key *key = key_for(member, topic, error);
        if (!key || !check_key(document, member, key, key->lists, error))
            return false;
    }
    for (const kz_key *key = topic->keys; key->name; key++)
        if (!add_default(document, group, key, error))
            return false;
    return true;
}

static bool names_layer(const kz_document *document, const kz_value *value) {
    const kz_value *layers = kz_value_find(document->root, "layers");
    return layers && layers->form == KZ_GROUP && kz_value_find(layers, value->text);
}

static bool check_key(kz_document *document, kz_value *value, const kz_key *key, int lists,
                      kz_error *error) {
    bool product = key->type == KZ_KEY_QUANTITY && value->form == KZ_LIST;
    bool lone = key->stays_lone && value->form != KZ_LIST;
    if ((lists > 0 && !lone) || product) {
        if (value->form != KZ_LIST && key->lists > 1)
            return refuse_type(value, key, error);
        if (value->form != KZ_LIST && !kz_value_wrap(document, value, NULL, error))
            return false;
        if (value->count == 0 && key->type != KZ_KEY_GROUP)
            return kz_refuse_value(error, value, "the list is empty");
        KZ_EACH_VALUE (entry, value)
            if (!check_key(document, entry, key, lists - 1, error))
                return false;
        return true;
    }
    const kz_topic *topic = key->type == KZ_KEY_QUANTITY ? &kz_quantity_topic : key->topic;
    if (topic && topic->first_suffices && value->form == KZ_STRING &&
        !kz_value_wrap(document, value, topic->keys[0].name, error))
        return false;
    if (topic && value->form == KZ_GROUP)
        return check_group(document, value, topic, error);
    if (!value->text || key->type == KZ_KEY_GROUP)
        return refuse_type(value, key, error);
    char whole[KZ_NUMBER_TEXT];
    if (value->computed && key->type == KZ_KEY_WHOLE)
        value->text =
            kz_document_text(document, kz_number_text(round(value->number), whole), error);
    if (!value->text)
        return false;
    bool is_sound = interpret(value, key);
    /* In place of a number, a layer's name is short for a group whose first key it is. */
    if (!is_sound && key->topic && names_layer(document, value))
        return kz_value_wrap(document, value, topic->keys[0].name, error) &&
               check_group(document, value, topic, error);
    if (!is_sound)
        return key->choices ? refuse_choice(value, key, error) : refuse_type(value, key, error);
    return key->type != KZ_KEY_PATH || find_file(document, value, error);
}

bool kz_schema_check(kz_document *document, kz_error *error) {
    return check_group(document, document->root, &kz_scenario_topic, error);
}

bool kz_schema_imply(kz_document *document, kz_value *group, const char *name, kz_form form,
                     const char *text, kz_error *error) {
    if (kz_value_find(group, name))
        return true;
    kz_value *value = kz_value_add(document, group, name, error);
    if (!value)
        return false;
    value->form = form;
    value->implied = true;
    value->text = kz_document_text(document, text, error);
    if (form == KZ_WORD)
        kz_parse_number(text, &value->number);
    return value->text != NULL;
}
