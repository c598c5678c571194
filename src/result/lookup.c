/* Looking things up in an open result. */
#include "result/reader.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

void kz_result_header_free(kz_result_header *header) {
    kz_grid_free(&header->grid);
    free(header->name);
    free(header->scenario);
    free(header->backend);
    free(header->days);
    for (int i = 0; i < header->input_count; i++)
        free(header->inputs[i].path);
    free(header->inputs);
    for (int i = 0; i < header->source_count; i++)
        free(header->sources[i].path);
    free(header->sources);
    free(header->warnings);
    free(header->introductions);
    kz_polylines_free(&header->outlines);
}

static void list_name(kz_error *error, int index, const char *name) {
    size_t used = strlen(error->message);
    snprintf(error->message + used, sizeof error->message - used, "%s%s",
             index ? ", " : "; it has ", name);
}

const kz_result_map *kz_result_find_map(const kz_result *result, const char *name,
                                        kz_error *error) {
    for (int i = 0; i < result->map_count; i++)
        if (strcmp(result->maps[i].name, name) == 0)
            return &result->maps[i];
    if (!error)
        return NULL;
    kz_error_set(error, KZ_BAD_INPUT, "%s has no map \"%s\"%s", result->path, name,
                 result->map_count ? "" : "; run its scenario with output.maps = true");
    for (int i = 0; i < result->map_count; i++)
        list_name(error, i, result->maps[i].name);
    return NULL;
}

const kz_result_series *kz_result_find_series(const kz_result *result, const char *name,
                                              kz_error *error) {
    for (int i = 0; i < result->series_count; i++)
        if (strcmp(result->series[i].name, name) == 0)
            return &result->series[i];
    if (!error)
        return NULL;
    kz_error_set(error, KZ_BAD_INPUT, "%s has no series \"%s\"", result->path, name);
    for (int i = 0; i < result->series_count; i++)
        list_name(error, i, result->series[i].name);
    return NULL;
}

int kz_result_find_snapshot(const kz_result *result, int step, kz_error *error) {
    const int *steps = result->snapshot_steps;
    int count = result->snapshot_count;
    int next = 0;
    while (next < count && steps[next] < step)
        next++;
    if (next < count && steps[next] == step)
        return next;
    if (!count)
        kz_error_set(error, KZ_BAD_INPUT,
                     "%s has no snapshots; run its scenario with output.maps = true", result->path);
    else if (next == 0 || next == count)
        kz_error_set(error, KZ_BAD_INPUT, "%s has no snapshot of step %d; they run from %d to %d",
                     result->path, step, steps[0], steps[count - 1]);
    else
        kz_error_set(error, KZ_BAD_INPUT,
                     "%s has no snapshot of step %d; the nearest are steps %d and %d", result->path,
                     step, steps[next - 1], steps[next]);
    return -1;
}

bool kz_result_date(const kz_result *result, int step, char date[KZ_RESULT_DATE_SIZE]) {
    date[0] = '\0';
    if (!result->header.days || step < 0 || step > result->header.steps)
        return false;
    time_t noon = (time_t)result->header.days[step] * 86400 + 43200;
    struct tm day;
    return gmtime_r(&noon, &day) && strftime(date, KZ_RESULT_DATE_SIZE, "%F", &day);
}
