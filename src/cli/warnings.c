#include "cli/warnings.h"

#include "result/warnings.h"

#include <stdio.h>
#include <stdlib.h>

static json_t *given; /* an object, whose keys are the warnings in order */
static bool read_stopped_result;

bool kz_cli_keep_warning(const char *message) {
    char line[sizeof(kz_error)];
    snprintf(line, sizeof line, "%s", message);
    for (char *end = line; (end = strchr(end, '\n'));)
        *end = ' ';
    given = given ? given : json_object();
    json_t *text = kz_json_text(line);
    bool fresh = !json_object_get(given, json_string_value(text));
    json_object_set_new(given, json_string_value(text), text);
    return fresh;
}

void kz_cli_forget_warnings(void) {
    json_decref(given);
    given = NULL;
}

char *kz_cli_warning_lines(kz_error *error) {
    char *text = NULL;
    size_t size = 0;
    FILE *lines = open_memstream(&text, &size);
    for (void *at = json_object_iter(given); lines && at; at = json_object_iter_next(given, at))
        fprintf(lines, "%s\n", json_object_iter_key(at));
    if (lines && fclose(lines) == 0)
        return text;
    free(text);
    kz_error_set(error, KZ_FAILED, "out of memory");
    return NULL;
}

json_t *kz_cli_add_warnings(json_t *object) {
    const json_t *own = json_object_get(object, "warnings");
    if (!object || (!own && !given))
        return object;
    for (size_t i = 0; i < json_array_size(own); i++)
        kz_cli_keep_warning(json_string_value(json_array_get(own, i)));
    json_t *all = json_array();
    for (void *at = json_object_iter(given); at; at = json_object_iter_next(given, at))
        json_array_append(all, json_object_iter_value(at));
    json_t *whole = json_pack("{so}", "warnings", all);
    json_object_update_missing(whole, object);
    if (read_stopped_result && !json_object_get(whole, "stopped_early"))
        json_object_set_new(whole, "stopped_early", json_true());
    json_decref(object);
    return whole;
}

void kz_cli_warn_of_stopped_results(const kz_cli *cli) {
    const char *path;
    for (int next = 0; (path = kz_cli_next_input(cli, &next));) {
        kz_result *result = kz_result_open_if_any(path);
        if (result && result->stopped_early) {
            kz_result_warn_if_stopped(result, &cli->notes);
            read_stopped_result = true;
        }
        kz_result_close(result);
    }
}
