#include "result/source_paths.h"

#include "base/path.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

/* With its last slash, and without links. */
static bool find_folder(const char *path, char folder[PATH_MAX + 1]) {
    char named[PATH_MAX];
    snprintf(named, sizeof named, "%.*s.", (int)(kz_file_name(path) - path), path);
    if (!realpath(named, folder))
        return false;
    size_t length = strlen(folder);
    if (length > 1)
        memcpy(folder + length, "/", sizeof "/");
    return true;
}

static void print_relative(FILE *lines, const char *folder, const char *path) {
    char whole[PATH_MAX];
    if (!realpath(path, whole)) {
        fputs(kz_file_name(path), lines);
        return;
    }
    size_t shared = 0;
    for (size_t i = 0; folder[i] && folder[i] == whole[i]; i++)
        shared = folder[i] == '/' ? i + 1 : shared;
    for (const char *letter = folder + shared; *letter; letter++)
        if (*letter == '/')
            fputs("../", lines);
    fputs(whole + shared, lines);
}

bool kz_sources_write(hid_t file, const char *path, const kz_result_header *header) {
    if (!header->source_count || !path)
        return true;
    char folder[PATH_MAX + 1];
    char *text = NULL;
    size_t size = 0;
    FILE *lines = find_folder(path, folder) ? open_memstream(&text, &size) : NULL;
    if (!lines)
        return false;
    for (int i = 0; i < header->source_count; i++) {
        fprintf(lines, "%s  ", header->sources[i].sha256);
        print_relative(lines, folder, header->sources[i].path);
        fputc('\n', lines);
    }
    bool ok = fclose(lines) == 0 && kz_h5_put_string(file, "source_files", text);
    free(text);
    return ok;
}

bool kz_sources_locate(kz_result_header *header, const char *result, kz_error *error) {
    char whole[PATH_MAX];
    const char *own = realpath(result, whole) ? whole : result;
    for (int i = 0; i < header->source_count; i++) {
        kz_input_file *source = &header->sources[i];
        size_t size = strlen(own) + strlen(source->path) + 1;
        char *path = kz_allocate(size, 1, error);
        if (!path)
            return false;
        snprintf(path, size, "%.*s%s", (int)(kz_file_name(own) - own), own, source->path);
        free(source->path);
        source->path = path;
    }
    return true;
}
