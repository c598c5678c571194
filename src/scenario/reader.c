#include "scenario/reader.h"

#include "base/path.h"
#include "base/text.h"

#include <ctype.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>

bool kz_given(const kz_value *group, const char *name) {
    const kz_value *value = kz_value_find(group, name);
    return value && !value->implied;
}

kz_value *kz_ask(const kz_value *group, const char *name) {
    kz_value *value = kz_value_find(group, name);
    if (value)
        value->used = true;
    return value;
}

double kz_ask_number(const kz_value *group, const char *name, double otherwise) {
    const kz_value *value = kz_ask(group, name);
    return value ? value->number : otherwise;
}

char *kz_ask_text(const kz_value *group, const char *name) {
    const kz_value *value = kz_ask(group, name);
    return value ? value->text : NULL;
}

/* Only counts them while there is no room. */
static void collect(const kz_value *value, kz_numbers *numbers) {
    if (value->text && numbers->values)
        numbers->values[numbers->count] = value->number;
    numbers->count += value->text != NULL;
    KZ_EACH_VALUE (entry, value)
        collect(entry, numbers);
}

bool kz_ask_numbers(kz_reader *reader, const kz_value *group, const char *name,
                    kz_numbers *numbers) {
    *numbers = (kz_numbers){0};
    const kz_value *list = kz_ask(group, name);
    if (!list)
        return true;
    collect(list, numbers);
    *numbers = (kz_numbers){
        kz_document_allocate(reader->document, numbers->count, sizeof(double), reader->error), 0};
    collect(list, numbers);
    return numbers->values != NULL;
}

bool kz_at_most_one(kz_reader *reader, kz_value *group, const char *names) {
    kz_value *kept = NULL;
    KZ_EACH_VALUE (member, group) {
        if (member->implied || !kz_is_among(member->name, names))
            continue;
        if (kept && !kept->file == !member->file)
            return kz_refuse_value(reader->error, member, "give `%s` or `%s`, not both", kept->name,
                                   member->name);
        if (kept)
            kz_value_remove(kept->file ? kept : member);
        if (!kept || kept->file)
            kept = member;
    }
    return true;
}

bool kz_needs(kz_reader *reader, const kz_value *group, const char *name, const char *partner) {
    return !kz_given(group, name) || kz_given(group, partner) ||
           kz_refuse_value(reader->error, kz_value_find(group, name), "needs `%s` beside it",
                           partner);
}

bool kz_needs_calendar(kz_reader *reader, const kz_value *value) {
    return reader->scenario->calendar.given ||
           kz_refuse_value(reader->error, value,
                           "needs a calendar: give `time` a `start` and a `step_length`");
}

bool kz_is_time_overridden(const kz_reader *reader) {
    KZ_EACH_VALUE (key, kz_value_find(reader->document->root, "time"))
        if (!key->file)
            return true;
    return false;
}

bool kz_all_asked(kz_reader *reader, const kz_value *group, const char *what) {
    KZ_EACH_VALUE (member, group)
        if (!member->used && !member->implied)
            return kz_refuse_value(reader->error, member, "does not apply to %s; remove it", what);
    return true;
}

void *kz_allocate_entries(kz_reader *reader, const kz_value *list, int most, size_t size) {
    if (list->count <= most)
        return kz_document_allocate(reader->document, (size_t)list->count, size, reader->error);
    kz_value_error(reader->error, list, "has %d entries, and the limit is %d", list->count, most);
    return NULL;
}

bool kz_refuse_doubtful_value(const kz_reader *reader, const kz_value *value, const char *format,
                              ...) {
    char source[256];
    char cause[sizeof reader->error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    kz_value_source(value, source, sizeof source);
    return kz_refuse_doubtful(reader->notes, reader->error, "%s: %s", source, cause);
}

void kz_warn(const kz_reader *reader, const kz_value *value, const char *remark) {
    char source[256];
    kz_value_source(value, source, sizeof source);
    kz_note(reader->notes, KZ_WARNING, "%s: %s", source, remark);
}

static bool offer(kz_suggestion *guess, const char *name) {
    if (name)
        kz_suggestion_offer(guess, name);
    return name && strcmp(name, guess->typed) == 0;
}

int kz_path_as_layer(const kz_scenario *scenario, kz_value *value) {
    size_t folder = value->file ? (size_t)(kz_file_name(value->file) - value->file) : 0;
    if (folder && strncmp(value->path, value->file, folder) != 0)
        return KZ_NO_LAYER;
    for (int i = 0; i < scenario->layer_count; i++)
        if (strcmp(scenario->layers[i].name, value->path + folder) == 0) {
            value->text = scenario->layers[i].name;
            value->path = NULL;
            return i;
        }
    return KZ_NO_LAYER;
}

bool kz_find_layer(kz_reader *reader, const kz_value *value, int *layer) {
    kz_suggestion guess = {.typed = value->text};
    for (*layer = 0; *layer < reader->scenario->layer_count; ++*layer)
        if (offer(&guess, reader->scenario->layers[*layer].name))
            return !reader->scenario->layers[*layer].degree_days.given ||
                   kz_refuse_value(reader->error, value,
                                   "is a sum of degree-days in each step, which serves only "
                                   "quantities; name a layer that has a file");
    for (int i = 0; i < reader->scenario->random_layer_count; i++)
        if (offer(&guess, reader->scenario->random_layers[i].keys->name))
            return kz_refuse_value(reader->error, value,
                                   "is a random layer, but this key needs a map that is the same "
                                   "in every replicate");
    if (strspn(value->text, "0123456789."))
        return kz_refuse_value(reader->error, value,
                               "no layer has this name; a number takes a point and no quotes");
    return kz_refuse_value(reader->error, value, "no layer has this name in `layers`; %s",
                           kz_suggestion_advice(&guess));
}

const kz_random_layer *kz_find_random_layer(const kz_scenario *scenario, const char *name) {
    for (int i = 0; i < scenario->random_layer_count; i++)
        if (strcmp(scenario->random_layers[i].keys->name, name) == 0)
            return &scenario->random_layers[i];
    return NULL;
}

bool kz_find_stage(kz_reader *reader, const kz_population *population, const kz_value *value,
                   int *stage) {
    kz_suggestion guess = {.typed = value->text};
    for (*stage = 0; *stage < population->stage_count; ++*stage)
        if (offer(&guess, population->stages[*stage].name))
            return true;
    return kz_refuse_value(reader->error, value, "no stage%s%s has this name; %s",
                           population->name ? " of " : "", population->name ? population->name : "",
                           kz_suggestion_advice(&guess));
}

bool kz_find_population(kz_reader *reader, const kz_value *value, bool is_host_kind, int *index) {
    if (!value)
        return true;
    kz_suggestion guess = {.typed = value->text};
    KZ_EACH_POPULATION (population, reader->scenario)
        if (population->is_host_kind == is_host_kind && offer(&guess, population->name)) {
            *index = population->index;
            return true;
        }
    return kz_refuse_value(
        reader->error, value, "`%s` has none of this name; %s%s",
        is_host_kind ? "population.hosts" : "species", kz_suggestion_advice(&guess),
        is_host_kind ? "" : " (for the top-level population, leave the key out)");
}

bool kz_find_stages(kz_reader *reader, const kz_population *population, const kz_value *names,
                    uint32_t *stages) {
    *stages = names ? 0 : *stages;
    for (const kz_value *name = names ? names->first : NULL; name; name = name->next) {
        int stage;
        if (!kz_find_stage(reader, population, name, &stage))
            return false;
        *stages |= 1U << stage;
    }
    return true;
}

bool kz_ask_stages(kz_reader *reader, const kz_value *group, uint32_t otherwise, uint32_t *stages) {
    *stages = otherwise;
    return kz_find_stages(reader, &reader->scenario->population, kz_ask(group, "stages"), stages);
}

bool kz_check_dataset_name(kz_reader *reader, const kz_value *value, const char *name) {
    bool plain = *name && strlen(name) <= 48;
    for (const char *c = name; *c; c++)
        plain = plain && (isalnum((unsigned char)*c) || *c == '_' || *c == '-');
    if (!plain)
        return kz_refuse_value(reader->error, value,
                               "it names datasets, so use up to 48 letters, digits, _ and -");
    return (strcmp(name, "mean") != 0 && strcmp(name, "variance") != 0) ||
           kz_refuse_value(reader->error, value, "results have another abundance_%s; rename it",
                           name);
}

bool kz_read_pairs(kz_reader *reader, const kz_value *group, const char *name, kz_numbers *pairs) {
    const kz_value *list = kz_ask(group, name);
    if (!list)
        return true;
    if (list->count > KZ_MAX_PAIRS)
        return kz_refuse_value(reader->error, list, "has more than %d pairs", KZ_MAX_PAIRS);
    KZ_EACH_VALUE (pair, list)
        if (pair->count != 2)
            return kz_refuse_value(reader->error, pair, "must be a pair of numbers, like (1, 0.5)");
    return kz_ask_numbers(reader, group, name, pairs);
}

bool kz_read_curve(kz_reader *reader, const kz_value *group, kz_numbers *curve) {
    if (!kz_read_pairs(reader, group, "curve", curve))
        return false;
    for (const kz_value *pair = curve->count ? kz_ask(group, "curve")->first : NULL;
         pair && pair->next; pair = pair->next)
        if (pair->next->first->number <= pair->first->number)
            return kz_refuse_value(reader->error, pair->next->first,
                                   "x must rise from each point to the next");
    return true;
}

unsigned kz_months_of(const kz_value *list) {
    unsigned months = 0;
    KZ_EACH_VALUE (month, list)
        months |= 1U << ((int)month->number - 1);
    return months;
}

bool kz_read_interval(kz_reader *reader, const kz_value *value, kz_duration *interval) {
    *interval = value->duration;
    return fmod(interval->days + interval->months, 1) == 0 ||
           kz_refuse_value(reader->error, value, "must come to whole days or whole months");
}

bool kz_read_steps(kz_reader *reader, const kz_value *group, kz_calendar *calendar) {
    if (!kz_read_interval(reader, kz_ask(group, "step_length"), &calendar->step_length))
        return false;
    const kz_calendar *run = &reader->scenario->calendar;
    double days = calendar->step_length.days;
    bool follows_run = run->restart_yearly && days == run->step_length.days;
    calendar->restart_yearly = kz_ask_number(group, "restart_yearly", follows_run) != 0;
    if (!calendar->restart_yearly || (days > 1 && 2 * days < 365))
        return true;
    return kz_refuse_value(reader->error, kz_ask(group, "restart_yearly"),
                           "needs a `step_length` of 2 to 182 days. %s",
                           days > 1 ? "For one step a year, remove it and use \"1 year\""
                                    : "Single days and whole months leave no days to spare, so "
                                      "remove it");
}
