#include "cli/manual.h"

#include "cli/flags.h"

#include <string.h>

void kz_print_commands(FILE *stream) {
    fputs("kudzu simulates the spread of invasive species.\n\n"
          "usage: kudzu COMMAND ARGUMENT... [FLAG...]\n\n",
          stream);
    const kudzu_command_help *command;
    for (int i = 0; (command = kudzu_describe_command(i)); i++)
        fprintf(stream, "  %-9s %s\n", command->name, command->summary);
    fputs(
        "\nkudzu COMMAND --help lists a command's flags, and kudzu --version shows the version.\n",
        stream);
}

void kz_print_help(const kudzu_command_help *command) {
    printf("usage: kudzu %s %s%s[FLAG...]\n\n%s\n\n", command->name, command->operands,
           *command->operands ? " " : "", command->summary);
    const kudzu_option_help *flag;
    for (int i = 0; (flag = kz_flag_of(command->name, i)); i++) {
        int width = printf("  %s--%s %s", strcmp(flag->name, "output") ? "" : "-o, ", flag->name,
                           flag->value ? flag->value : "");
        printf("%*s%s\n", width < 24 ? 24 - width : 1, "", flag->help);
    }
}

static bool is_universal(const kudzu_option_help *flag) {
    for (int i = 0; kz_flag_of(NULL, i); i++)
        if (kz_flag_of(NULL, i) == flag)
            return true;
    return false;
}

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

static void describe_command(const kudzu_command_help *command) {
    printf(".SS \"kudzu %s ", command->name);
    put_roff(command->operands);
    puts("\"");
    put_roff(command->summary);
    putchar('\n');
    const kudzu_option_help *flag;
    for (int i = 0; (flag = kz_flag_of(command->name, i)); i++) {
        if (is_universal(flag))
            continue;
        printf(".TP\n\\fB%s\\-\\-", strcmp(flag->name, "output") ? "" : "\\-o, ");
        put_roff(flag->name);
        fputs("\\fR \\fI", stdout);
        put_roff(flag->value ? flag->value : "");
        puts("\\fR");
        put_roff(flag->help);
        putchar('\n');
    }
}

void kz_print_manual(void) {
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
    const kudzu_option_help *flag;
    for (int i = 0; (flag = kz_flag_of(NULL, i)); i++) {
        printf(".TP\n\\fB\\-\\-%s\\fR \\fI%s\\fR\n", flag->name, flag->value ? flag->value : "");
        put_roff(flag->help);
        putchar('\n');
    }
    puts(".SH COMMANDS");
    for (int i = 0; kudzu_describe_command(i); i++)
        describe_command(kudzu_describe_command(i));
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
static void list_flags(const kudzu_command_help *command, bool with_value) {
    const kudzu_option_help *flag;
    for (int i = 0; (flag = kz_flag_of(command->name, i)); i++)
        if (flag->value || !with_value)
            printf(" --%s", flag->name);
}

void kz_print_bash_completion(void) {
    fputs(
        "# Completion of kudzu's commands and flags. Where it offers nothing, bash offers files.\n"
        "_kudzu() {\n"
        "  local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]}\n"
        "  local flags='' valued='' words=''\n"
        "  case ${COMP_WORDS[1]} in\n",
        stdout);
    const kudzu_command_help *command;
    for (int i = 0; (command = kudzu_describe_command(i)); i++) {
        printf("    %s)\n      flags='", command->name);
        list_flags(command, false);
        fputs("'\n      valued='", stdout);
        list_flags(command, true);
        puts("' ;;");
    }
    fputs("  esac\n  if ((COMP_CWORD == 1)); then\n    words='--help --version", stdout);
    for (int i = 0; (command = kudzu_describe_command(i)); i++)
        printf(" %s", command->name);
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
