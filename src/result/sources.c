#include "result/sources.h"

#include "io/disk.h"
#include "result/reader.h"

#include <unistd.h>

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
