#include "ensemble/same_run.h"

#include <math.h>

/* The next line of a scenario as run, without its indent, that bears on the datasets. */
static const char *next_line(const char **text, int *length) {
    static const char harmless[] = "checkpoint_every = ";
    const char *line;
    do {
        line = *text + strspn(*text, " \n");
        *length = (int)strcspn(line, "\n");
        *text = line + *length;
    } while (strncmp(line, harmless, strlen(harmless)) == 0);
    return line;
}

#define REMEDY "; undo the change, or start again with --overwrite in place of --resume"

static bool has_checksum(const kz_result_header *header, const char *sha256) {
    for (int i = 0; i < header->input_count; i++)
        if (strcmp(header->inputs[i].sha256, sha256) == 0)
            return true;
    return false;
}

/* Version 0.1 listed other files for some scenarios, such as none behind a nested VRT. */
static bool share_inputs(const kz_result_header *before, const kz_result_header *now,
                         const char *path, kz_error *error) {
    const kz_result_header *shorter = before->input_count < now->input_count ? before : now;
    for (int i = 0; i < shorter->input_count; i++)
        if (!has_checksum(shorter == now ? before : now, shorter->inputs[i].sha256))
            return kz_refuse(error, "an input file has changed since %s was written" REMEDY, path);
    return true;
}

bool kz_is_same_run(const kz_result_header *before, bool by_0_1, const kz_result_header *now,
                    const char *path, kz_error *error) {
    const char *texts[] = {before->scenario, now->scenario};
    while (*texts[0] || *texts[1]) {
        int old_length, new_length;
        const char *old = next_line(&texts[0], &old_length);
        const char *new = next_line(&texts[1], &new_length);
        if (old_length != new_length || strncmp(old, new, (size_t)old_length) != 0)
            return kz_refuse(
                error, "the scenario has changed since %s was written: `%.*s` is now `%.*s`" REMEDY,
                path, (int)fmin(old_length, 200), old, (int)fmin(new_length, 200), new);
    }
    if (by_0_1 && before->input_count != now->input_count)
        return share_inputs(before, now, path, error);
    for (int i = 0; i < now->input_count && i < before->input_count; i++)
        if (strcmp(before->inputs[i].sha256, now->inputs[i].sha256) != 0)
            return kz_refuse(error, "%s has changed since %s was written" REMEDY,
                             now->inputs[i].path, path);
    return before->input_count == now->input_count ||
           kz_refuse(error, "the inputs were %d files when %s was written, and are now %d" REMEDY,
                     before->input_count, path, now->input_count);
}
