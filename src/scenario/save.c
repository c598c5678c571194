#include "scenario/save.h"

#include "base/path.h"
#include "scenario/schema/document.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool find_folder(kz_document *document, const char *file, struct stat *folder,
                        kz_error *error) {
    char *path =
        kz_document_format(document, error, "%.*s.", (int)(kz_file_name(file) - file), file);
    return path && stat(path, folder) == 0;
}

static bool share_folder(kz_document *document, const char *one, const char *other,
                         kz_error *error) {
    struct stat a;
    struct stat b;
    return find_folder(document, one, &a, error) && find_folder(document, other, &b, error) &&
           a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

/* Swaps each path's text with its absolute form, so that a second call undoes it. */
static void swap_paths(kz_value *value) {
    if (value->path) {
        char *text = value->text;
        value->text = value->path;
        value->path = text;
    }
    KZ_EACH_VALUE (child, value)
        swap_paths(child);
}

static bool make_absolute(kz_document *document, kz_value *value, const char *folder,
                          kz_error *error) {
    if (value->path && *value->path != '/' && !kz_memory_find(document->memory, value->path) &&
        !(value->path = kz_document_format(document, error, "%s/%s", folder, value->path)))
        return false;
    KZ_EACH_VALUE (child, value)
        if (!make_absolute(document, child, folder, error))
            return false;
    return true;
}

bool kz_scenario_write(kz_scenario *scenario, const char *comment,
                       const kz_temporary_file *temporary, kz_error *error) {
    kz_document *document = scenario->document;
    bool moved = !share_folder(document, document->path, temporary->target, error);
    char folder[4096];
    if (moved && !getcwd(folder, sizeof folder))
        return kz_fail(error, "no working directory: %s", strerror(errno));
    if (moved && !make_absolute(document, document->root, folder, error))
        return false;
    FILE *file = fopen(temporary->path, "w");
    if (!file)
        return kz_fail(error, "cannot write %s: %s", temporary->target, strerror(errno));
    fprintf(file, "# %s\n\n", comment);
    if (moved)
        swap_paths(document->root);
    kz_value_print(document->root, file);
    if (moved)
        swap_paths(document->root);
    return kz_close_written(file, temporary->target, error);
}

bool kz_scenario_save(kz_scenario *scenario, const char *comment, const char *path,
                      kz_error *error) {
    kz_temporary_file temporary = {0};
    bool ok = kz_temporary_file_begin(&temporary, path, error) &&
              kz_scenario_write(scenario, comment, &temporary, error) &&
              kz_temporary_file_commit(&temporary, error);
    kz_temporary_file_free(&temporary);
    return ok;
}
