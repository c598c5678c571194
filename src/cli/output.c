#include "cli/cli.h"
#include "cli/warnings.h"
#include "result/sources.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

bool kz_cli_spare_input(const char *output, const char *input, kz_error *error) {
    if (!input || access(output, F_OK) != 0)
        return true;
    if (kz_disk_same_file(output, input))
        return kz_refuse(error, "%s is also an input; name another file with -o", output);
    return !kz_was_made_from(input, output) ||
           kz_refuse(error,
                     "%s is an input of %s, which even --overwrite spares; write to another file",
                     output, input);
}

bool kz_cli_spare_inputs(const kz_cli *cli, const char *output, kz_error *error) {
    const char *input;
    for (int next = 0; (input = kz_cli_next_input(cli, &next));)
        if (!kz_cli_spare_input(output, input, error))
            return false;
    return true;
}

static bool may_replace(const kz_cli *cli, const char *path, kz_error *error) {
    struct stat old;
    return stat(path, &old) != 0 || !S_ISREG(old.st_mode) || kz_cli_has(cli, "overwrite") ||
           kz_refuse(error, "%s exists; replace it with --overwrite, or name another%s", path,
                     cli->command->shared_flags & KZ_FLAGS_OUTPUT ? " with -o" : "");
}

bool kz_cli_may_write(const kz_cli *cli, const char *path, kz_error *error) {
    return kz_cli_spare_inputs(cli, path, error) && may_replace(cli, path, error);
}

bool kz_cli_begin_temporary(const kz_cli *cli, kz_temporary_file *temporary, const char *path,
                            kz_error *error) {
    return kz_temporary_file_begin(temporary, path, error) && kz_cli_may_write(cli, path, error);
}

static const char *output_or(const kz_cli *cli, const char *fallback) {
    return kz_cli_has(cli, "output") ? kz_cli_text(cli, "output") : fallback;
}

kz_file_stamp kz_cli_stamp_output(const kz_cli *cli, const char *fallback) {
    return kz_disk_stamp(output_or(cli, fallback ? fallback : ""));
}

const char *kz_cli_output(const kz_cli *cli, const char *fallback, kz_error *error) {
    const char *path = output_or(cli, fallback);
    bool ok = path || kz_refuse(error, "%s needs a file to write: -o FILE", cli->command->name);
    ok = ok && kz_cli_spare_inputs(cli, path, error) &&
         kz_check_file_kind(path, cli->command->writes, error) && may_replace(cli, path, error);
    return ok ? path : NULL;
}

static bool json_printed;

bool kz_cli_print_json(json_t *object, kz_error *error) {
    object = kz_cli_add_warnings(object);
    /* Whole or not at all, so that an error's object can take its place. */
    char *text = json_dumps(object, JSON_INDENT(2));
    json_printed = json_printed || text;
    bool ok = text && puts(text) != EOF;
    free(text);
    json_decref(object);
    return ok || kz_fail(error, "cannot print the JSON");
}

void kz_cli_print_json_error(const char *message, int status) {
    kz_error unprinted;
    if (!json_printed)
        kz_cli_print_json(json_pack("{so si}", "error", kz_json_text(message), "status", status),
                          &unprinted);
    fflush(stdout);
}

bool kz_cli_wrote(const kz_cli *cli, const char *path, kz_error *error) {
    if (cli->json)
        return kz_cli_print_json(json_pack("{so}", "file", kz_json_text(path)), error);
    kz_note(&cli->notes, KZ_NOTE, "wrote %s", path);
    return true;
}
