#include "cli/cli.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>

bool kz_cli_same_file(const char *a, const char *b) {
    struct stat first;
    struct stat second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

bool kz_cli_spare_input(const char *output, const char *input, kz_error *error) {
    return !kz_cli_same_file(output, input) ||
           kz_refuse(error, "%s is also an input; name another file with -o", output);
}

bool kz_cli_may_write(const kz_cli *cli, const char *path, kz_error *error) {
    bool ok = true;
    for (int i = 0; ok && i < cli->operand_count; i++)
        ok = kz_cli_spare_input(path, cli->operands[i], error);
    struct stat old;
    if (ok && stat(path, &old) == 0 && S_ISREG(old.st_mode) && !kz_cli_has(cli, "overwrite"))
        ok = kz_refuse(error, "%s exists; replace it with --overwrite, or name another with -o",
                       path);
    return ok;
}

bool kz_cli_check_result_name(const char *path, kz_error *error) {
    static const char *const exported[] = {".tif", ".tiff", ".asc", ".png", ".gif", ".csv"};
    const char *ending = strrchr(path, '.');
    for (size_t i = 0; ending && i < sizeof exported / sizeof *exported; i++)
        if (strcasecmp(ending, exported[i]) == 0)
            return kz_refuse(error,
                             "%s would hold HDF5; end it in .h5 or .nc. For a %s file from a run's "
                             "result, use kudzu export RESULT VARIABLE -o FILE",
                             path, ending);
    return true;
}

const char *kz_cli_output(const kz_cli *cli, const char *fallback, kz_error *error) {
    const char *path = kz_cli_has(cli, "output") ? kz_cli_text(cli, "output") : fallback;
    bool ok = path || kz_refuse(error, "%s needs a file to write: -o FILE", cli->command->name);
    return ok && kz_cli_may_write(cli, path, error) ? path : NULL;
}

static bool json_printed;

bool kz_cli_print_json(json_t *object, kz_error *error) {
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
