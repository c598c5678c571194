#include "result/warnings.h"

#include <stdlib.h>

json_t *kz_result_warnings(const kz_result *result) {
    json_t *warnings = json_array();
    char *lines = result->header.warnings ? strdup(result->header.warnings) : NULL;
    char *rest = NULL;
    for (char *line = lines ? strtok_r(lines, "\n", &rest) : NULL; line;
         line = strtok_r(NULL, "\n", &rest))
        json_array_append_new(warnings, kz_json_text(line));
    free(lines);
    return warnings;
}

void kz_result_warn_if_stopped(const kz_result *result, const kz_notes *notes) {
    const kz_result_header *header = &result->header;
    if (result->stopped_early && result->study)
        kz_note(notes, KZ_WARNING, "stopped early: %s holds an unfinished %.40s", result->path,
                result->study);
    else if (result->stopped_early)
        kz_note(notes, KZ_WARNING, "stopped early: %s holds steps 0 to %d of %d replicate%s",
                result->path, header->steps, header->replicates,
                header->replicates == 1 ? "" : "s");
}

void kz_result_pass_on_warnings(const kz_result *result, const kz_notes *notes) {
    kz_result_warn_if_stopped(result, notes);
    json_t *warnings = kz_result_warnings(result);
    for (size_t i = 0; i < json_array_size(warnings); i++)
        kz_note(notes, KZ_WARNING, "from %s: %s", result->path,
                json_string_value(json_array_get(warnings, i)));
    json_decref(warnings);
}

void kz_inputs_pass_on_warnings(const kz_input_file *files, int count, const kz_notes *notes) {
    for (int i = 0; notes && i < count; i++) {
        kz_result *result = files[i].in_memory ? NULL : kz_result_open_if_any(files[i].path);
        if (result)
            kz_result_pass_on_warnings(result, notes);
        kz_result_close(result);
    }
}
