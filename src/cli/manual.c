#include "cli/manual.h"

#include <stdio.h>

static void put_roff(const char *text) {
    fputs("\\&", stdout);
    for (; *text; text++)
        if (*text == '-')
            fputs("\\-", stdout);
        else if (*text == '\\')
            fputs("\\e", stdout);
        else
            putchar(*text);
}

static void describe_command(const kz_command *command) {
    printf(".SS \"kudzu %s ", command->name);
    put_roff(command->operands);
    puts("\"");
    put_roff(command->summary);
    putchar('\n');
    const kz_flag *flags[KZ_MAX_FLAGS];
    int count = kz_cli_list_flags(command, flags);
    for (int i = 0; i < count; i++) {
        if (kz_cli_is_universal(flags[i]))
            continue;
        printf(".TP\n\\fB%s\\-\\-", strcmp(flags[i]->name, "output") ? "" : "\\-o, ");
        put_roff(flags[i]->name);
        fputs("\\fR \\fI", stdout);
        put_roff(flags[i]->value ? flags[i]->value : "");
        puts("\\fR");
        put_roff(flags[i]->help);
        putchar('\n');
    }
}

void kz_print_manual(const kz_command *const *commands) {
    puts(".TH KUDZU 1 \"\" \"kudzu " KUDZU_VERSION "\" \"User Commands\"\n"
         ".nh\n.ad l\n"
         ".SH NAME\nkudzu \\- simulate the spread of invasive species\n"
         ".SH SYNOPSIS\n.B kudzu\n.I COMMAND ARGUMENT...\n.RI [ FLAG... ]\n"
         ".br\n.B kudzu \\-\\-manual\n.br\n.B kudzu \\-\\-completion bash\n"
         ".SH DESCRIPTION\n"
         "A scenario file describes a landscape, a species and where it starts. kudzu simulates\n"
         "it on the CPU or an NVIDIA GPU, with the same outcome, and writes one HDF5 file.\n"
         "Results go to stdout; progress, notes and warnings go to stderr.\n"
         ".PP\nEvery command takes these flags:");
    const kz_flag *flags[KZ_MAX_FLAGS];
    int count = kz_cli_list_flags(&(kz_command){0}, flags);
    for (int i = 0; i < count; i++) {
        printf(".TP\n\\fB\\-\\-%s\\fR \\fI%s\\fR\n", flags[i]->name,
               flags[i]->value ? flags[i]->value : "");
        put_roff(flags[i]->help);
        putchar('\n');
    }
    puts(".SH COMMANDS");
    for (; *commands; commands++)
        describe_command(*commands);
    puts(".SH EXIT STATUS\n"
         "0 when done, 1 after a failure while running, 2 for bad usage or input, and 128 + n\n"
         "after signal n.\n"
         ".SH ENVIRONMENT\n.TP\n.B KUDZU_TRUST_FILES\n"
         "Set to 1, it lets a scenario's maps name network addresses and GDAL's rarer formats.\n"
         ".SH EXAMPLES\n.EX\n"
         "kudzu init \\-\\-habitat hosts.tif \\-\\-records sightings.csv \\-o pest.cfg\n"
         "kudzu run pest.cfg \\-\\-view\n"
         "kudzu report output/pest.h5 \\-o pest.html\n.EE\n"
         ".SH SEE ALSO\n"
         "Under the installation's prefix, the full manual is in\n.IR share/doc/kudzu ,\n"
         "and commented scenarios are in\n.IR share/kudzu/examples .");
}

/* Prints " --name" for each flag, or for each that takes a value. */
static void list_flags(const kz_command *command, bool with_value) {
    const kz_flag *flags[KZ_MAX_FLAGS];
    int count = kz_cli_list_flags(command, flags);
    for (int i = 0; i < count; i++)
        if (flags[i]->value || !with_value)
            printf(" --%s", flags[i]->name);
}

void kz_print_bash_completion(const kz_command *const *commands) {
    fputs(
        "# Completion of kudzu's commands and flags. Where it offers nothing, bash offers files.\n"
        "_kudzu() {\n"
        "  local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]}\n"
        "  local flags='' valued='' words=''\n"
        "  case ${COMP_WORDS[1]} in\n",
        stdout);
    for (const kz_command *const *command = commands; *command; command++) {
        printf("    %s)\n      flags='", (*command)->name);
        list_flags(*command, false);
        fputs("'\n      valued='", stdout);
        list_flags(*command, true);
        puts("' ;;");
    }
    fputs("  esac\n  if ((COMP_CWORD == 1)); then\n    words='--help --version", stdout);
    for (; *commands; commands++)
        printf(" %s", (*commands)->name);
    puts("'\n"
         "  elif [[ $before == --backend ]]; then\n"
         "    words='auto cpu cuda'\n"
         "  elif [[ $word == -* && \"$valued -o \" != *\" $before \"* ]]; then\n"
         "    words=$flags\n"
         "  fi\n"
         "  mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\")\n"
         "}\n"
         "complete -o default -F _kudzu kudzu");
}
