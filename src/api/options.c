/* The options of a call: which there are, and their values. */
#include "api/call.h"

#include <stdlib.h>

static const struct {
    unsigned group; /* 0: every command */
    kudzu_option_help option;
} shared_options[] = {
    {KZ_OPTIONS_OVERLAY,
     {"outline", "FILE", "draw a vector file's lines on the maps; may be repeated"}},
    {KZ_OPTIONS_OVERLAY, {"sightings", "FILE", "mark the cells of these records on the maps"}},
    {KZ_OPTIONS_OVERLAY, {"plain", NULL, "no coasts, borders, zones, names or coordinates"}},
    {KZ_OPTIONS_RECORDS, {"from", "DATE", "records: the first day"}},
    {KZ_OPTIONS_RECORDS, {"until", "DATE", "records: the last day"}},
    {KZ_OPTIONS_RECORDS,
     {"filter", "COLUMN=VALUE",
      "records: keep such rows, or give bounds with <= and >=; may be repeated"}},
    {KZ_OPTIONS_RECORDS, {"species", "NAME", "records: keep this species"}},
    {KZ_OPTIONS_RECORDS,
     {"synonym", "NAME", "records: count this as the species; may be repeated"}},
    {KZ_OPTIONS_RECORDS, {"distinct", "VALUE", "records: this is no misspelling; may be repeated"}},
    {KZ_OPTIONS_RECORDS,
     {"present", "WORD", "records: this status is a presence; may be repeated"}},
    {KZ_OPTIONS_RECORDS, {"absent", "WORD", "records: this status is an absence; may be repeated"}},
    {KZ_OPTIONS_RECORDS,
     {"eradicated", "WORD", "records: this status ends a presence; may be repeated"}},
    {KZ_OPTIONS_RECORDS, {"captive", NULL, "records: keep captive and cultivated ones"}},
    {KZ_OPTIONS_RECORDS,
     {"private-coordinates", NULL, "records: use iNaturalist's private places"}},
    {KZ_OPTIONS_RECORDS,
     {"column", "ROLE=NAME", "records: lon, lat, date, present, count, species or uncertainty"}},
    {KZ_OPTIONS_RECORDS, {"date-format", "FORMAT", "records: such as %d/%m/%y"}},
    {KZ_OPTIONS_RECORDS,
     {"year-starts", "MONTH", "records: the month in which a bare year begins"}},
    {KZ_OPTIONS_RECORDS, {"table", "NAME", "records: the sheet, layer or zipped file"}},
    {KZ_OPTIONS_RECORDS, {"crs", "CRS", "records: that of their coordinates"}},
    {KZ_OPTIONS_OUTPUT, {"output", "FILE", "where to write"}},
    {KZ_OPTIONS_OUTPUT, {"overwrite", NULL, "replace the file if it exists"}},
    {KZ_OPTIONS_SCENARIO, {"set", "KEY=VALUE", "change a key, as in dispersal.[0].scale=120"}},
    {KZ_OPTIONS_SCENARIO, {"seed", "N", "the seed, or \"random\""}},
    {KZ_OPTIONS_SCENARIO, {"replicates", "N", "how many times to run the scenario"}},
    {0, {"backend", "NAME", "auto (the default), cpu or cuda"}},
    {0, {"device", "N", "which GPU, from 0"}},
    {0, {"threads", "N", "CPU threads (default: every core)"}},
    {0, {"json", NULL, "print one JSON object and nothing else"}},
    {0, {"quiet", NULL, "no progress and no notes; warnings remain"}},
};

const kudzu_option_help *kz_command_option(const kz_command *command, int index) {
    for (const kudzu_option_help *own = command->options; own && own->name; own++)
        if (index-- == 0)
            return own;
    for (size_t i = 0; i < sizeof shared_options / sizeof *shared_options; i++)
        if ((!shared_options[i].group || (shared_options[i].group & command->shared_options)) &&
            index-- == 0)
            return &shared_options[i].option;
    return NULL;
}

static bool check_option(const kz_command *command, const kz_given_option *given, kz_error *error) {
    const char *name = command->help.name;
    const kudzu_option_help *option;
    for (int i = 0; (option = kz_command_option(command, i)); i++)
        if (strcmp(option->name, given->name) == 0)
            break;
    if (!option)
        return kz_refuse(error, "%s takes no flag --%.200s; see kudzu %s --help", name, given->name,
                         name);
    if (given->value && !option->value)
        return kz_refuse(error, "--%s takes no value", option->name);
    return given->value || !option->value ||
           kz_refuse(error, "--%s needs a value: --%s %s", option->name, option->name,
                     option->value);
}

bool kz_call_check_options(const kz_call *call, kz_error *error) {
    for (int i = 0; i < call->given_count; i++)
        if (!check_option(call->command, &call->given[i], error))
            return false;
    return true;
}

const char *kz_call_text(const kz_call *call, const char *option) {
    for (int i = call->given_count - 1; i >= 0; i--)
        if (strcmp(call->given[i].name, option) == 0)
            return call->given[i].value ? call->given[i].value : "";
    return NULL;
}

bool kz_call_has(const kz_call *call, const char *option) {
    return kz_call_text(call, option) != NULL;
}

const char *kz_call_next_input(const kz_call *call, int *next) {
    while (*next < call->operand_count + call->given_count) {
        int place = (*next)++ - call->operand_count;
        const char *option = place < 0 ? "" : call->given[place].name;
        const char *word = place < 0 ? call->operands[*next - 1] : call->given[place].value;
        if (word && strcmp(option, "output") != 0 && strcmp(option, "screenshot") != 0 &&
            !kz_inputs_have(&call->run->inputs, word))
            return word;
    }
    return NULL;
}

bool kz_call_check_use(const kz_call *call, const char *option, bool useful, const char *need,
                       kz_error *error) {
    return useful || !kz_call_has(call, option) || kz_refuse(error, "--%s needs %s", option, need);
}

bool kz_call_refuse_group(const kz_call *call, unsigned group, const char *need, kz_error *error) {
    for (size_t i = 0; i < sizeof shared_options / sizeof *shared_options; i++)
        if (!kz_call_check_use(call, shared_options[i].option.name,
                               !(shared_options[i].group & group), need, error))
            return false;
    return true;
}

bool kz_call_integer(const kz_call *call, const char *option, int min, int max, int *value,
                     kz_error *error) {
    const char *text = kz_call_text(call, option);
    if (!text)
        return true;
    char *end = NULL;
    long long number = strtoll(text, &end, 10);
    if (end == text || *end || number < min || number > max)
        return kz_refuse(error, "--%s is \"%s\", but must be a whole number from %d to %d", option,
                         text, min, max);
    *value = (int)number;
    return true;
}

bool kz_call_number(const kz_call *call, const char *option, double min, double max, double *value,
                    kz_error *error) {
    const char *text = kz_call_text(call, option);
    if (!text)
        return true;
    char *end = NULL;
    double number = strtod(text, &end);
    if (end == text || *end || !isfinite(number) || number < min || number > max)
        return kz_refuse(error, "--%s is \"%s\", but must be a number from %g to %g", option, text,
                         min, max);
    *value = number;
    return true;
}

bool kz_call_numbers(const kz_call *call, const char *option, size_t room, double *values,
                     size_t *count, kz_error *error) {
    const char *text = kz_call_text(call, option);
    *count = 0;
    for (const char *next = text; next;) {
        char *end = NULL;
        double number = strtod(next, &end);
        if (end == next || (*end && *end != ',') || !isfinite(number))
            return kz_refuse(error, "--%s is \"%s\", but must be numbers with commas between",
                             option, text);
        if (*count == room)
            return kz_refuse(error, "--%s takes at most %zu numbers", option, room);
        values[(*count)++] = number;
        next = *end ? end + 1 : NULL;
    }
    return true;
}
