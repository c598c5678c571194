#include "result/sources.h"

#include "base/path.h"
#include "io/checksum.h"
#include "io/disk.h"
#include "io/hdf5/hdf5.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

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
    if (!header->source_count)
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

bool kz_sources_locate(kz_result *result, kz_error *error) {
    char whole[PATH_MAX];
    const char *own = realpath(result->path, whole) ? whole : result->path;
    for (int i = 0; i < result->header.source_count; i++) {
        kz_input_file *source = &result->header.sources[i];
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

/* The results that led to one. Renamed files can make a result its own source. */
typedef struct descent {
    const char *path;
    const struct descent *child;
} descent;

static bool is_repeated(const descent *line) {
    for (const descent *each = line->child; each; each = each->child)
        if (kz_disk_same_file(each->path, line->path))
            return true;
    return false;
}

static bool has_checksum(kz_input_file *file, const char *sha256) {
    kz_error ignored;
    return (*file->sha256 ||
            kz_checksums_end(kz_checksums_begin(file, 1, &ignored), true, &ignored)) &&
           strcmp(file->sha256, sha256) == 0;
}

static bool descends_from(const descent *line, kz_input_file *file) {
    kz_result *result = is_repeated(line) ? NULL : kz_result_open_if_any(line->path);
    if (!result)
        return false;
    const kz_result_header *header = &result->header;
    bool placed = header->source_count > 0;
    const kz_input_file *sources = placed ? header->sources : header->inputs;
    bool found = false;
    for (int i = 0; !found && i < (placed ? header->source_count : header->input_count); i++) {
        const char *path = sources[i].path;
        found = kz_disk_same_file(file->path, path) ||
                ((!placed || access(path, F_OK) != 0) && has_checksum(file, sources[i].sha256)) ||
                descends_from(&(descent){path, line}, file);
    }
    kz_result_close(result);
    return found;
}

bool kz_was_made_from(const char *made, const char *path) {
    return descends_from(&(descent){made, NULL}, &(kz_input_file){.path = (char *)path});
}
