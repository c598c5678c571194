#include "cli/flags.h"

#include <getopt.h>
#include <string.h>

enum { MOST_FLAGS = 64, OPERAND = 1, FIRST_FLAG = 256 };

const kudzu_option_help *kz_flag_of(const char *command, int index) {
    static const kudzu_option_help own[] = {{"help", NULL, "show this help"},
                                            {"version", NULL, "show the version"}};
    int count = 0;
    while (kudzu_describe_option(command, count))
        count++;
    if (index < count)
        return kudzu_describe_option(command, index);
    return index - count < 2 ? &own[index - count] : NULL;
}

/* Only a flag's whole name counts. getopt would take --over for --overwrite, which a later flag
 * could make ambiguous, and -output for -o utput. */
static const kudzu_option_help *flag_typed(const char *command, const char *typed) {
    typed = strcmp(typed, "-o") == 0 ? "--output" : strcmp(typed, "-h") == 0 ? "--help" : typed;
    const kudzu_option_help *flag;
    for (int i = 0; strncmp(typed, "--", 2) == 0 && (flag = kz_flag_of(command, i)); i++)
        if (strcspn(typed + 2, "=") == strlen(flag->name) &&
            strncmp(typed + 2, flag->name, strlen(flag->name)) == 0)
            return flag;
    return NULL;
}

static bool take_flag(kz_arguments *arguments, kudzu_run *run, const char *command,
                      const char *typed, int found, kz_error *error) {
    const kudzu_option_help *flag = flag_typed(command, typed);
    if (!flag)
        return kz_refuse(error, "%s takes no flag %s; see kudzu %s --help", command, typed,
                         command);
    if (found == '?')
        return kz_refuse(error, "--%s takes no value", flag->name);
    if (found == ':' || (flag->value && !strchr(typed, '=') && strncmp(optarg, "--", 2) == 0))
        return kz_refuse(error, "%s needs a value: %s %s", typed, typed, flag->value);
    if (strcmp(flag->name, "help") == 0)
        return arguments->help = true;
    if (strcmp(flag->name, "version") == 0)
        return arguments->version = true;
    return kudzu_option(run, flag->name, flag->value ? optarg : NULL) == KUDZU_OK ||
           kz_fail(error, "%s", kudzu_message(run));
}

bool kz_parse_arguments(kz_arguments *arguments, kudzu_run *run, int count, char **words,
                        kz_error *error) {
    struct option options[MOST_FLAGS + 1] = {0};
    const kudzu_option_help *flag;
    for (int i = 0; i < MOST_FLAGS && (flag = kz_flag_of(words[0], i)); i++)
        options[i] = (struct option){flag->name, flag->value ? required_argument : no_argument,
                                     NULL, FIRST_FLAG + i};
    *arguments = (kz_arguments){
        .operands = (const char **)kz_allocate((size_t)count, sizeof(const char *), error)};
    bool ok = arguments->operands;
    /* The leading "-" keeps the words in order, and the ":" keeps getopt from printing. */
    for (int at = 1, found; ok && (found = getopt_long(count, words, "-:o:h", options, NULL)) != -1;
         at = optind)
        if (found == OPERAND)
            arguments->operands[arguments->operand_count++] = optarg;
        else
            ok = take_flag(arguments, run, words[0], words[at], found, error);
    while (ok && optind < count)
        arguments->operands[arguments->operand_count++] = words[optind++];
    return ok;
}
