/* kudzu.h's calls on results. */
#include "api/file_kinds.h"
#include "api/handle.h"
#include "api/host.h"
#include "base/text.h"
#include "io/temporary_file.h"
#include "result/datasets.h"

#include <stdlib.h>
#include <unistd.h>

void kudzu_result_free(kudzu_result *result) {
    if (!result)
        return;
    kz_host_settings host = kz_host_save();
    kz_result_close(result->stored);
    kz_host_restore(&host);
    json_decref(result->names);
    json_decref(result->texts);
    free(result);
}

kudzu_result *kz_wrap_result(kz_result *stored, kz_error *error) {
    kudzu_result *result = stored ? kz_allocate(1, sizeof *result, error) : NULL;
    if (!result) {
        kz_result_close(stored);
        return NULL;
    }
    *result = (kudzu_result){stored, json_array(), json_object()};
    bool ok = true;
    char name[KZ_RESULT_NAME_SIZE];
    for (int i = 0; ok && kz_dataset_name(stored, i, name); i++)
        ok = kz_json_append(result->names, json_string_nocheck(name), error);
    if (ok)
        return result;
    kudzu_result_free(result);
    return NULL;
}

kudzu_status kudzu_result_open(kudzu_run *run, const char *path, kudzu_result **result) {
    if (result)
        *result = NULL;
    if (!kz_is_given(run, path, "path") || !kz_is_given(run, (void *)result, "result") || !result)
        return kz_status_of(run, false);
    kz_host_settings host = kz_host_save();
    *result = kz_wrap_result(kz_result_or_study_open(path, &run->error), &run->error);
    kz_host_restore(&host);
    return kz_status_of(run, *result);
}

static bool save(const kz_result *stored, const char *path, kz_error *error) {
    kz_temporary_file temporary = {0};
    size_t size = 0;
    void *image = NULL;
    bool ok = kz_temporary_file_begin(&temporary, path, error) &&
              (access(path, F_OK) != 0 ||
               kz_refuse(error, "%s exists; delete it, or name another", path)) &&
              (image = kz_result_image(stored, &size, error));
    FILE *file = ok ? fopen(temporary.path, "w") : NULL;
    if (file)
        fwrite(image, 1, size, file);
    ok = ok && kz_close_written(file, path, error) && kz_temporary_file_commit(&temporary, error);
    free(image);
    kz_temporary_file_free(&temporary);
    return ok;
}

kudzu_status kudzu_result_save(kudzu_run *run, kudzu_result *result, const char *path) {
    if (!kz_is_given(run, result, "result") || !kz_is_given(run, path, "path"))
        return kz_status_of(run, false);
    kz_host_settings host = kz_host_save();
    bool ok = kz_check_file_kind(path, KZ_FILE_RESULT, &run->error) &&
              save(result->stored, path, &run->error);
    kz_host_restore(&host);
    return kz_status_of(run, ok);
}

const char *kudzu_array_name(const kudzu_result *result, int index) {
    return result && index >= 0 ? json_string_value(json_array_get(result->names, (size_t)index))
                                : NULL;
}

static bool check_name(const kudzu_result *result, const char *name, kz_error *error) {
    kz_suggestion guess = {.typed = name};
    const char *each;
    for (int i = 0; (each = kudzu_array_name(result, i)); i++)
        if (strcmp(each, name) == 0)
            return true;
    for (int i = 0; (each = kudzu_array_name(result, i)); i++)
        kz_suggestion_offer(&guess, each);
    return kz_refuse(error, "%s has no array \"%.200s\"; %s", result->stored->path, name,
                     kz_suggestion_advice(&guess));
}

static bool describe(const kudzu_result *result, const char *name, kudzu_array *array,
                     kz_error *error) {
    kz_dataset_layout layout;
    if (!check_name(result, name, error) ||
        !kz_dataset_describe(result->stored, name, &layout, error))
        return false;
    *array = (kudzu_array){.type = (kudzu_type)layout.type, .rank = layout.rank, .count = 1};
    char *description = kz_attribute_text(result->stored, name, "long_name");
    snprintf(array->name, sizeof array->name, "%s", name);
    snprintf(array->description, sizeof array->description, "%s", description ? description : "");
    free(description);
    memcpy(array->axes, layout.axes, sizeof array->axes);
    for (int axis = 0; axis < layout.rank; axis++)
        array->count *= array->shape[axis] = layout.shape[axis];
    return true;
}

kudzu_status kudzu_describe_array(kudzu_run *run, kudzu_result *result, const char *name,
                                  kudzu_array *array) {
    if (!kz_is_given(run, result, "result") || !kz_is_given(run, name, "name") ||
        !kz_is_given(run, array, "array"))
        return kz_status_of(run, false);
    kz_host_settings host = kz_host_save();
    bool ok = describe(result, name, array, &run->error);
    kz_host_restore(&host);
    return kz_status_of(run, ok);
}

typedef struct {
    bool whole;
    size_t first, count;
    kudzu_type type;
    size_t room; /* in values */
} slice;

static bool read_texts(const kz_result *stored, const char *name, slice wanted, const char **texts,
                       kz_error *error) {
    const kz_array *array = kz_arrays_find(&stored->arrays, name);
    if (!array || !array->texts)
        return kz_refuse(error, "%s is no array that kudzu wrote", name);
    for (size_t i = 0; i < wanted.count; i++)
        texts[i] = array->texts[wanted.first + i];
    return true;
}

static bool read_slice(const kudzu_result *result, const char *name, slice wanted, void *values,
                       kz_error *error) {
    kudzu_array array;
    if (!describe(result, name, &array, error))
        return false;
    size_t length = array.rank ? array.shape[0] : 1;
    wanted.count = wanted.whole ? length : wanted.count;
    if (wanted.first > length || wanted.count > length - wanted.first)
        return kz_refuse(error, "%s has %zu places along its first axis, not %zu from %zu", name,
                         length, wanted.count, wanted.first);
    if (array.type == KUDZU_TEXT && wanted.type != KUDZU_TEXT)
        return kz_refuse(error, "%s holds texts; read them with kudzu_read_slice", name);
    if (wanted.type != array.type && wanted.type != KUDZU_DOUBLE)
        return kz_refuse(error, "%s can be read as KUDZU_DOUBLE, or in its own type", name);
    size_t count = length ? array.count / length * wanted.count : 0;
    if (count > wanted.room)
        return kz_refuse(error, "that takes %zu values of %s, and there is room for %zu", count,
                         name, wanted.room);
    if (wanted.type == KUDZU_TEXT)
        return read_texts(result->stored, name, wanted, (const char **)values, error);
    return !count || kz_dataset_read(result->stored, name, wanted.first, wanted.count,
                                     (kz_value_type)wanted.type, values, error);
}

static kudzu_status read_values(kudzu_run *run, const kudzu_result *result, const char *name,
                                slice wanted, void *values) {
    if (!kz_is_given(run, result, "result") || !kz_is_given(run, name, "name") ||
        !kz_is_given(run, values, "values"))
        return kz_status_of(run, false);
    kz_host_settings host = kz_host_save();
    bool ok = read_slice(result, name, wanted, values, &run->error);
    kz_host_restore(&host);
    return kz_status_of(run, ok);
}

kudzu_status kudzu_read_array(kudzu_run *run, kudzu_result *result, const char *name,
                              double *values, size_t room) {
    return read_values(run, result, name, (slice){true, .type = KUDZU_DOUBLE, .room = room},
                       values);
}

kudzu_status kudzu_read_slice(kudzu_run *run, kudzu_result *result, const char *name, size_t first,
                              size_t count, kudzu_type type, void *values, size_t room) {
    size_t size = (unsigned)type <= KUDZU_TEXT ? kz_value_size((kz_value_type)type) : 1;
    return read_values(run, result, name, (slice){false, first, count, type, room / size}, values);
}

const char *kudzu_attribute(kudzu_result *result, const char *array, const char *name) {
    if (!result || !name)
        return NULL;
    char key[2 * KZ_RESULT_NAME_SIZE];
    snprintf(key, sizeof key, "%s/%s", array ? array : "", name);
    if (!json_object_get(result->texts, key)) {
        kz_host_settings host = kz_host_save();
        char *text = kz_attribute_text(result->stored, array, name);
        kz_host_restore(&host);
        json_object_set_new_nocheck(result->texts, key, json_string_nocheck(text));
        free(text);
    }
    return json_string_value(json_object_get(result->texts, key));
}
