/* The key tables in words: for messages, and for the reference page. */
#include "scenario/schema/schema.h"

#include "base/text.h"

#include <math.h>
#include <string.h>

static const char *const TYPES[] = {
    [KZ_KEY_NUMBER] = "a number",
    [KZ_KEY_WHOLE] = "a whole number",
    [KZ_KEY_BOOLEAN] = "true or false",
    [KZ_KEY_TEXT] = "text",
    [KZ_KEY_PATH] = "a file's path",
    [KZ_KEY_CHOICE] = "one of",
    [KZ_KEY_DISTANCE] = "a distance (metres, or like \"12 km\")",
    [KZ_KEY_DIRECTION] = "a compass point like \"NE\", or degrees up to 360",
    [KZ_KEY_DATE] = "a date like \"2016-01-31\"",
    [KZ_KEY_MONTH] = "a month, 1 to 12",
    [KZ_KEY_DURATION] = "days, weeks, months or years, like \"1 month\"",
    [KZ_KEY_NUMBER_OR_DURATION] = "a time like \"24 days\", or a number",
    [KZ_KEY_SEED] = "a whole number below 2^64 in digits, or \"random\"",
    [KZ_KEY_QUANTITY] = "a quantity",
    [KZ_KEY_GROUP] = "a group { key = value; }",
};

void kz_key_expects(const kz_key *key, char *text, size_t size) {
    static const char *const LISTS[] = {"", "a list, each entry ",
                                        "a list of lists ((...), (...)), each entry "};
    snprintf(text, size, "%s%s", LISTS[key->lists], TYPES[key->type]);
    for (const char *rest = key->choices; rest && *rest; rest += *rest == '|') {
        int length = (int)strcspn(rest, "|");
        kz_append(text, size, "%s \"%.*s\"", rest == key->choices ? "" : ",", length, rest);
        rest += length;
    }
    kz_key_range range = key->range;
    if (range.max != 0)
        kz_append(text, size, " %s %.10g", range.above_min ? "above" : "from", range.min);
    if (range.max != 0 && isfinite(range.max))
        kz_append(text, size, " up to %.10g", range.max);
    if (key->topic && (key->type == KZ_KEY_NUMBER || key->type == KZ_KEY_DIRECTION))
        kz_append(text, size, ", or a layer's name or a group");
}

typedef struct {
    const kz_topic *topics[128];
    int count;
} topic_list;

static void gather(const kz_topic *topic, topic_list *list) {
    for (int i = 0; i < list->count; i++)
        if (list->topics[i] == topic)
            return;
    list->topics[list->count++] = topic;
    for (const kz_key *key = topic->keys; key->name; key++)
        if (key->topic)
            gather(key->topic, list);
}

static void describe_key(const kz_key *key, FILE *stream) {
    char expected[512];
    kz_key_expects(key, expected, sizeof expected);
    fprintf(stream, "| `%s` | %s | ", *key->name == '*' ? "NAME" : key->name, expected);
    if (key->fallback && !key->topic)
        fprintf(stream, "`%s`", key->fallback);
    fprintf(stream, "%s | %s |\n", key->required ? "required" : "", key->help);
}

void kz_schema_describe(FILE *stream) {
    topic_list list = {0};
    gather(&kz_scenario_topic, &list);
    gather(&kz_quantity_topic, &list);
    for (int i = 0; i < list.count; i++) {
        fprintf(stream, "\n### %s\n\n| key | value | default | meaning |\n|---|---|---|---|\n",
                list.topics[i]->title);
        for (const kz_key *key = list.topics[i]->keys; key->name; key++)
            describe_key(key, stream);
    }
}
