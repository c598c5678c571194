#include "result/memory.h"

const kz_result *kz_memory_find_result(const kz_memory_input *memory, const char *name) {
    const kz_memory_input *input = kz_memory_find(memory, name);
    return input ? input->result : NULL;
}

kz_result *kz_result_or_study_open_among(const kz_memory_input *memory, const char *path,
                                         kz_error *error) {
    if (!kz_memory_find(memory, path))
        return kz_result_or_study_open(path, error);
    const kz_result *given = kz_memory_find_result(memory, path);
    if (given)
        return kz_result_reopen(given, path, error);
    kz_error_set(error, KZ_BAD_INPUT, "%s is a layer or a table, and a result is needed here",
                 path);
    return NULL;
}

kz_result *kz_result_open_among(const kz_memory_input *memory, const char *path, kz_error *error) {
    return kz_result_unless_study(kz_result_or_study_open_among(memory, path, error), error);
}
