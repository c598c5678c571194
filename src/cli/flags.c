#include "cli/cli.h"
#include "cli/warnings.h"

#include <stdio.h>
#include <stdlib.h>

static const struct {
    unsigned group; /* 0: every command */
    kz_flag flag;
} shared_flags[] = {
    {KZ_FLAGS_RECORDS, {"from", "DATE", "records: the first day"}},
    {KZ_FLAGS_RECORDS, {"until", "DATE", "records: the last day"}},
    {KZ_FLAGS_RECORDS,
     {"filter", "COLUMN=VALUE",
      "records: keep such rows, or give bounds with <= and >=; may be repeated"}},
    {KZ_FLAGS_RECORDS, {"species", "NAME", "records: keep this species"}},
    {KZ_FLAGS_RECORDS, {"synonym", "NAME", "records: count this as the species; may be repeated"}},
    {KZ_FLAGS_RECORDS, {"distinct", "VALUE", "records: this is no misspelling; may be repeated"}},
    {KZ_FLAGS_RECORDS, {"present", "WORD", "records: this status is a presence; may be repeated"}},
    {KZ_FLAGS_RECORDS, {"absent", "WORD", "records: this status is an absence; may be repeated"}},
    {KZ_FLAGS_RECORDS,
     {"eradicated", "WORD", "records: this status ends a presence; may be repeated"}},
    {KZ_FLAGS_RECORDS, {"captive", NULL, "records: keep captive and cultivated ones"}},
    {KZ_FLAGS_RECORDS, {"private-coordinates", NULL, "records: use iNaturalist's private places"}},
    {KZ_FLAGS_RECORDS,
     {"column", "ROLE=NAME", "records: lon, lat, date, present, count, species or uncertainty"}},
    {KZ_FLAGS_RECORDS, {"date-format", "FORMAT", "records: such as %d/%m/%y"}},
    {KZ_FLAGS_RECORDS, {"year-starts", "MONTH", "records: the month in which a bare year begins"}},
    {KZ_FLAGS_RECORDS, {"table", "NAME", "records: the sheet, layer or zipped file"}},
    {KZ_FLAGS_RECORDS, {"crs", "CRS", "records: that of their coordinates"}},
    {KZ_FLAGS_OUTPUT, {"output", "FILE", "where to write"}},
    {KZ_FLAGS_OUTPUT, {"overwrite", NULL, "replace the file if it exists"}},
    {KZ_FLAGS_SCENARIO, {"set", "KEY=VALUE", "change a key, as in dispersal.[0].scale=120"}},
    {KZ_FLAGS_SCENARIO, {"seed", "N", "the seed, or \"random\""}},
    {KZ_FLAGS_SCENARIO, {"replicates", "N", "how many times to run the scenario"}},
    {0, {"backend", "NAME", "auto (the default), cpu or cuda"}},
    {0, {"device", "N", "which GPU, from 0"}},
    {0, {"threads", "N", "CPU threads (default: every core)"}},
    {0, {"json", NULL, "print one JSON object and nothing else"}},
    {0, {"quiet", NULL, "no progress and no notes; warnings remain"}},
    {0, {"help", NULL, "show this help"}},
    {0, {"version", NULL, "show the version"}},
};

int kz_cli_list_flags(const kz_command *command, const kz_flag *flags[KZ_MAX_FLAGS]) {
    int count = 0;
    for (const kz_flag *own = command->flags; own && own->name; own++)
        flags[count++] = own;
    for (size_t i = 0; i < sizeof shared_flags / sizeof *shared_flags; i++)
        if (!shared_flags[i].group || (shared_flags[i].group & command->shared_flags))
            flags[count++] = &shared_flags[i].flag;
    return count;
}

bool kz_cli_is_universal(const kz_flag *flag) {
    for (size_t i = 0; i < sizeof shared_flags / sizeof *shared_flags; i++)
        if (flag == &shared_flags[i].flag)
            return !shared_flags[i].group;
    return false;
}

void kz_cli_print_help(const kz_command *command) {
    printf("usage: kudzu %s %s%s[FLAG...]\n\n%s\n\n", command->name, command->operands,
           *command->operands ? " " : "", command->summary);
    const kz_flag *flags[KZ_MAX_FLAGS];
    int count = kz_cli_list_flags(command, flags);
    for (int i = 0; i < count; i++) {
        int width = printf("  %s--%s %s", strcmp(flags[i]->name, "output") ? "" : "-o, ",
                           flags[i]->name, flags[i]->value ? flags[i]->value : "");
        printf("%*s%s\n", width < 24 ? 24 - width : 1, "", flags[i]->help);
    }
}

static const kz_flag *find_flag(const kz_command *command, const char *spelling, size_t length) {
    const kz_flag *flags[KZ_MAX_FLAGS];
    int count = kz_cli_list_flags(command, flags);
    for (int i = 0; i < count; i++)
        if (length == strlen(flags[i]->name) + 2 && strncmp(spelling, "--", 2) == 0 &&
            strncmp(spelling + 2, flags[i]->name, length - 2) == 0)
            return flags[i];
    return NULL;
}

/* Takes the flag at `*next`, and its value from "--flag=VALUE" or the argument after. */
static bool take_flag(kz_cli *cli, int count, char **arguments, int *next, kz_error *error) {
    const char *typed = arguments[(*next)++];
    const char *spelling = strcmp(typed, "-o") == 0 ? "--output" : typed;
    spelling = strcmp(typed, "-h") == 0 ? "--help" : spelling;
    size_t length = strcspn(spelling, "=");
    const kz_flag *flag = find_flag(cli->command, spelling, length);
    if (!flag)
        return kz_refuse(error, "%s takes no flag %s; see kudzu %s --help", cli->command->name,
                         typed, cli->command->name);
    const char *value = spelling[length] ? spelling + length + 1 : NULL;
    if (value && !flag->value)
        return kz_refuse(error, "--%s takes no value", flag->name);
    if (!value && flag->value) {
        if (*next == count || strncmp(arguments[*next], "--", 2) == 0)
            return kz_refuse(error, "%s needs a value: %s %s", typed, typed, flag->value);
        value = arguments[(*next)++];
    }
    cli->given[cli->given_count++] = (kz_given_flag){flag, value ? value : ""};
    return true;
}

static void tell(void *listener, kz_severity severity, const char *message) {
    const kz_cli *cli = listener;
    if (cli->ranks->rank == 0 &&
        (severity == KZ_WARNING ? kz_cli_keep_warning(message) : !cli->quiet))
        fprintf(stderr, "%s: %s\n", severity == KZ_WARNING ? "warning" : "note", message);
}

static bool check_operands(const kz_cli *cli, kz_error *error) {
    const kz_command *command = cli->command;
    if (cli->operand_count < command->min_operands)
        return kz_refuse(error, "too few arguments; usage: kudzu %s %s [FLAG...]", command->name,
                         command->operands);
    return cli->operand_count <= command->max_operands ||
           kz_refuse(error, "\"%s\" is one argument too many; usage: kudzu %s %s [FLAG...]",
                     cli->operands[command->max_operands], command->name, command->operands);
}

bool kz_cli_parse(kz_cli *cli, const kz_command *command, kz_ranks *ranks, int count,
                  char **arguments, kz_error *error) {
    *cli = (kz_cli){.command = command, .notes = {.tell = tell, .listener = cli}, .ranks = ranks};
    cli->operands = (const char **)kz_allocate((size_t)count, sizeof *cli->operands, error);
    cli->given = kz_allocate((size_t)count, sizeof *cli->given, error);
    bool ok = cli->operands && cli->given;
    bool flags_ended = false;
    for (int next = 0; ok && next < count;) {
        const char *argument = arguments[next];
        if (flags_ended || argument[0] != '-') {
            cli->operands[cli->operand_count++] = arguments[next++];
        } else if (strcmp(argument, "--") == 0) {
            flags_ended = true;
            next++;
        } else {
            ok = take_flag(cli, count, arguments, &next, error);
        }
    }
    cli->quiet = kz_cli_has(cli, "quiet");
    cli->json = kz_cli_has(cli, "json");
    return ok &&
           (kz_cli_has(cli, "help") || kz_cli_has(cli, "version") || check_operands(cli, error));
}

void kz_cli_free(kz_cli *cli) {
    free((void *)cli->operands);
    free(cli->given);
}

const char *kz_cli_text(const kz_cli *cli, const char *flag) {
    for (int i = cli->given_count - 1; i >= 0; i--)
        if (strcmp(cli->given[i].flag->name, flag) == 0)
            return cli->given[i].value;
    return NULL;
}

bool kz_cli_has(const kz_cli *cli, const char *flag) {
    return kz_cli_text(cli, flag) != NULL;
}

const char *kz_cli_next_input(const kz_cli *cli, int *next) {
    if (*next < cli->operand_count)
        return cli->operands[(*next)++];
    while (*next < cli->operand_count + cli->given_count) {
        const kz_given_flag *given = &cli->given[(*next)++ - cli->operand_count];
        if (strcmp(given->flag->name, "output") != 0 &&
            strcmp(given->flag->name, "screenshot") != 0)
            return given->value;
    }
    return NULL;
}

bool kz_cli_check_use(const kz_cli *cli, const char *flag, bool useful, const char *need,
                      kz_error *error) {
    return useful || !kz_cli_has(cli, flag) || kz_refuse(error, "--%s needs %s", flag, need);
}

bool kz_cli_refuse_group(const kz_cli *cli, unsigned group, const char *need, kz_error *error) {
    for (size_t i = 0; i < sizeof shared_flags / sizeof *shared_flags; i++)
        if (!kz_cli_check_use(cli, shared_flags[i].flag.name, shared_flags[i].group != group, need,
                              error))
            return false;
    return true;
}

bool kz_cli_integer(const kz_cli *cli, const char *flag, int min, int max, int *value,
                    kz_error *error) {
    const char *text = kz_cli_text(cli, flag);
    if (!text)
        return true;
    char *end = NULL;
    long long number = strtoll(text, &end, 10);
    if (end == text || *end || number < min || number > max)
        return kz_refuse(error, "--%s is \"%s\", but must be a whole number from %d to %d", flag,
                         text, min, max);
    *value = (int)number;
    return true;
}

bool kz_cli_number(const kz_cli *cli, const char *flag, double min, double max, double *value,
                   kz_error *error) {
    const char *text = kz_cli_text(cli, flag);
    if (!text)
        return true;
    char *end = NULL;
    double number = strtod(text, &end);
    if (end == text || *end || !isfinite(number) || number < min || number > max)
        return kz_refuse(error, "--%s is \"%s\", but must be a number from %g to %g", flag, text,
                         min, max);
    *value = number;
    return true;
}

bool kz_cli_numbers(const kz_cli *cli, const char *flag, size_t room, double *values, size_t *count,
                    kz_error *error) {
    const char *text = kz_cli_text(cli, flag);
    *count = 0;
    for (const char *next = text; next;) {
        char *end = NULL;
        double number = strtod(next, &end);
        if (end == next || (*end && *end != ',') || !isfinite(number))
            return kz_refuse(error, "--%s is \"%s\", but must be numbers with commas between", flag,
                             text);
        if (*count == room)
            return kz_refuse(error, "--%s takes at most %zu numbers", flag, room);
        values[(*count)++] = number;
        next = *end ? end + 1 : NULL;
    }
    return true;
}
