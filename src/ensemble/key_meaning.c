#include "ensemble/key_meaning.h"

#include "base/text.h"
#include "kernels/model/random/random.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool is_named(const kz_value *value, const char *names) {
    return value && value->name && kz_is_among(value->name, names);
}

static const kz_value *group_of(const kz_value *value) {
    return value->parent->form == KZ_GROUP ? value->parent : group_of(value->parent);
}

static bool is_in_entry_of(const kz_value *value, const char *lists) {
    return is_named(group_of(value)->parent, lists);
}

/* The value at GROUP.NAME, or NULL. */
static const kz_value *find_from_top(const kz_value *any, const char *group, const char *name) {
    while (any->parent)
        any = any->parent;
    const kz_value *found = kz_value_find(any, group);
    return found && name ? kz_value_find(found, name) : found;
}

const kz_value *kz_unwrap_value(const kz_value *value, const kz_key *key) {
    while (value->count == 1 &&
           (value->form == KZ_LIST
                ? key->type == KZ_KEY_QUANTITY || key->stays_lone
                : key->type == KZ_KEY_QUANTITY && is_named(value->first, "value")))
        value = value->first;
    return value;
}

/* A year or a month stands for its first day, its last, or all of it. */
static bool is_same_date(const kz_value *a, const kz_value *b, const kz_key *key) {
    bool first = a->period.first == b->period.first;
    bool last = a->period.last == b->period.last;
    if (kz_value_find(group_of(a), "year_starts") ||
        (strcmp(key->name, "date") == 0 && is_in_entry_of(a, "observations")))
        return first && last;
    if (kz_is_among(key->name, "end|until"))
        return last;
    return first && (last || kz_is_among(key->name, "start|from|date|dates"));
}

bool kz_is_same_scalar(const kz_value *a, const kz_value *b, const kz_key *key) {
    if (strcmp(a->text, b->text) == 0)
        return true;
    switch (key->type) {
    case KZ_KEY_NUMBER:
    case KZ_KEY_WHOLE:
    case KZ_KEY_BOOLEAN:
    case KZ_KEY_DISTANCE:
    case KZ_KEY_MONTH:
        return a->number == b->number;
    case KZ_KEY_CHOICE:
        return a->number == b->number ||
               (kz_is_among(a->text, "centre|center") && kz_is_among(b->text, "centre|center"));
    case KZ_KEY_QUANTITY:
        return a->form == KZ_WORD && b->form == KZ_WORD && a->number == b->number;
    case KZ_KEY_DIRECTION:
        return fmod(a->number + 360, 360) == fmod(b->number + 360, 360);
    case KZ_KEY_DATE:
        return is_same_date(a, b, key);
    case KZ_KEY_DURATION:
    case KZ_KEY_NUMBER_OR_DURATION:
        return a->number == b->number && a->duration.days == b->duration.days &&
               a->duration.months == b->duration.months;
    case KZ_KEY_SEED:
        return strtoull(a->text, NULL, 10) == strtoull(b->text, NULL, 10);
    default:
        return false;
    }
}

static int count_in(const kz_value *list, const kz_value *wanted, const kz_key *key) {
    int count = 0;
    KZ_EACH_VALUE (entry, list)
        count += entry->text && kz_is_same_scalar(entry, wanted, key);
    return count;
}

bool kz_is_same_set(const kz_value *a, const kz_value *b, const kz_key *key) {
    if (!kz_is_among(key->name, "months|stages|by_stages|hosts|at_steps|except") ||
        a->count != b->count)
        return false;
    KZ_EACH_VALUE (entry, a)
        if (!entry->text || count_in(a, entry, key) != count_in(b, entry, key))
            return false;
    return true;
}

static bool lists_every_stage(const kz_value *list, const kz_key *key) {
    if (is_in_entry_of(list, "observations")) {
        const kz_value *analysed = find_from_top(list, "analysis", "stages");
        if (analysed)
            return kz_is_same_set(list, analysed, key);
    }
    KZ_EACH_VALUE (stage, find_from_top(list, "population", "stages"))
        if (!count_in(list, kz_value_find(stage, "name"), key))
            return false;
    return true;
}

static bool is_rest_of_shares(const kz_value *share) {
    const kz_value *list = share->parent->parent;
    double others = 0;
    double all = 0;
    KZ_EACH_VALUE (entry, list) {
        const kz_value *each = kz_value_find(entry, "share");
        others += each && each != share ? each->number : 0;
        all += each && each->form == KZ_WORD ? each->number : NAN;
    }
    return is_named(list, "dispersal") && all == 1 && share->number == 1 - others;
}

static bool has_word(const kz_value *value, const char *word) {
    KZ_EACH_VALUE (part, value)
        if (has_word(part, word))
            return true;
    return value->text && strcmp(value->text, word) == 0;
}

static bool is_text(const kz_value *value, const kz_value *other) {
    return value->text && other && other->text && strcmp(value->text, other->text) == 0;
}

bool kz_is_as_if_left_out(const kz_value *value, const kz_key *key) {
    const kz_value *group = value->parent;
    const kz_value *restart = find_from_top(value, "time", "restart_yearly");
    /* A layer's may follow that of `time`. */
    if (is_named(value, "restart_yearly") && restart && restart != value && restart->number != 0)
        return false;
    if (key->type == KZ_KEY_BOOLEAN || is_named(value, "radius|buffer|concentration|from_step"))
        return value->text && value->number == 0 && strcmp(key->name, "*") != 0;
    if (strcmp(key->name, "*") == 0)
        return false;
    if (is_named(value, "burn|year_starts"))
        return value->number == 1;
    if (is_named(value, "until_step"))
        return value->number == KZ_MAX_STEPS;
    if (is_named(value, "observations"))
        return value->count == 0;
    if (is_named(value, "north")) {
        const kz_value *of_grid = find_from_top(value, "grid", "north");
        return value->number == (of_grid && of_grid != value ? of_grid->number : 0);
    }
    if (is_named(value, "crowding"))
        return value->number == 0;
    /* Stages are compared with those of the top-level population. */
    if (kz_value_find(group, "species") || is_in_entry_of(value, "interactions") ||
        (is_in_entry_of(value, "introductions") && group->parent->parent->parent))
        return false;
    if (is_named(value, "stage")) {
        const kz_value *first = find_from_top(value, "population", "stages")->first;
        return first && is_text(value, kz_value_find(first, "name"));
    }
    if (is_named(value, "stages") && key->type == KZ_KEY_TEXT)
        return lists_every_stage(value, key);
    if (is_named(value, "share"))
        return is_rest_of_shares(value);
    if (is_named(value, "priority"))
        return value->text &&
               has_word(value,
                        has_word(kz_value_find(group, "where"), "detected") ? "found" : "random");
    if (is_named(value, "minimise"))
        return kz_is_among(value->text,
                           find_from_top(value, "impacts", NULL)->count ? "damage" : "area");
    return false;
}
