#include "io/temporary_file.h"

#include "base/path.h"

#include <errno.h>
#include <libdeflate.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool make_folders(char *path, kz_error *error) {
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        bool ok = access(path, F_OK) == 0 || mkdir(path, 0777) == 0 || errno == EEXIST ||
                  kz_refuse(error, "cannot make the folder %s: %s; choose another place with -o",
                            path, strerror(errno));
        *slash = '/';
        if (!ok)
            return false;
    }
    return true;
}

/* NAME.WORD.EXTENSION beside the target. A long name is cut short to make room, and its checksum
 * keeps it apart from others. */
static char *sibling_path(const char *target, const char *word, kz_error *error) {
    enum { LONGEST_NAME = 200 };
    const char *name = kz_file_name(target);
    const char *extension = target + kz_stem_length(target);
    const char *cut = extension - name > LONGEST_NAME ? name + LONGEST_NAME : extension;
    char checksum[16] = "";
    if (cut < extension)
        snprintf(checksum, sizeof checksum, "-%08x", libdeflate_crc32(0, name, strlen(name)));
    size_t size = strlen(target) + sizeof checksum + strlen(word) + 1;
    char *path = kz_allocate(size, 1, error);
    if (path)
        snprintf(path, size, "%.*s%s.%s%s", (int)(cut - target), target, checksum, word, extension);
    return path;
}

/* A killed process's file is no longer locked, and so is reused. */
static bool lock_path(kz_temporary_file *temporary, const char *shown, kz_error *error) {
    char *path = sibling_path(temporary->target, "kudzu-partial-1", error);
    if (!path)
        return false;
    temporary->lock = kz_disk_open_locked(path);
    if (temporary->lock >= 0) {
        temporary->path = path;
        return ftruncate(temporary->lock, 0) == 0 ||
               kz_fail(error, "cannot write %s: %s", shown, strerror(errno));
    }
    int reason = errno;
    free(path);
    if (reason == EBUSY)
        return kz_refuse(error, "another kudzu is writing %s; wait for it, or name another with -o",
                         shown);
    return kz_refuse(error, "cannot write %s: %s; choose another place with -o", shown,
                     strerror(reason));
}

bool kz_temporary_file_begin(kz_temporary_file *temporary, const char *target, kz_error *error) {
    struct stat old;
    bool exists = stat(target, &old) == 0;
    if (!*target || target[strlen(target) - 1] == '/' || (exists && !S_ISREG(old.st_mode)))
        return kz_refuse(error, "\"%s\" is not a plain file; name one with -o", target);
    if (exists && access(target, W_OK) != 0)
        return kz_refuse(error, "cannot replace %s: %s", target, strerror(errno));

    /* Through a link, it is the file at the far end that is replaced. */
    temporary->target = exists ? realpath(target, NULL) : strdup(target);
    if (!temporary->target)
        return kz_fail(error, "%s: %s", target, strerror(errno));
    temporary->durable = exists && old.st_size > 0;
    bool ok = make_folders(temporary->target, error) && lock_path(temporary, target, error);
    temporary->replaced = kz_disk_stamp(temporary->target);
    return ok;
}

bool kz_temporary_file_check_target(const kz_temporary_file *temporary, kz_file_stamp seen,
                                    kz_error *error) {
    return !kz_disk_was_written_since(temporary->target, seen) ||
           kz_refuse(error, "%s was written after this command began; name another with -o",
                     temporary->target);
}

static bool is_taken(const kz_temporary_file *temporary, const char *word) {
    char *path = sibling_path(temporary->target, word, &(kz_error){0});
    bool taken = path && access(path, F_OK) == 0;
    free(path);
    return taken;
}

bool kz_temporary_files_retarget(kz_temporary_file *const *temporaries, int count, const char *word,
                                 kz_error *error) {
    char numbered[64];
    snprintf(numbered, sizeof numbered, "%s", word);
    for (int i = 0, number = 1; i < count;)
        if (is_taken(temporaries[i++], numbered)) {
            snprintf(numbered, sizeof numbered, "%s-%d", word, ++number);
            i = 0;
        }
    for (int i = 0; i < count; i++) {
        char *target = sibling_path(temporaries[i]->target, numbered, error);
        if (!target)
            return false;
        free(temporaries[i]->target);
        temporaries[i]->target = target;
    }
    return true;
}

static void unlock(kz_temporary_file *temporary) {
    close(temporary->lock);
    free(temporary->path);
    temporary->path = NULL;
}

bool kz_close_written(FILE *file, const char *target, kz_error *error) {
    bool written = file && !ferror(file);
    return (file && fclose(file) == 0 && written) ||
           kz_fail(error, "cannot write %s: %s", target, strerror(errno));
}

bool kz_temporary_file_commit(kz_temporary_file *temporary, kz_error *error) {
    bool target_changed = kz_disk_was_written_since(temporary->target, temporary->replaced);
    if (target_changed && !kz_temporary_files_retarget(&temporary, 1, "new", error))
        return false;
    if ((temporary->durable && !kz_disk_sync(temporary->path)) ||
        rename(temporary->path, temporary->target) != 0)
        return kz_fail(error, "cannot write %s: %s", temporary->target, strerror(errno));
    unlock(temporary);
    return !target_changed ||
           kz_fail(error, "another program has written the output meanwhile, so this one is in %s",
                   temporary->target);
}

void kz_temporary_file_free(kz_temporary_file *temporary) {
    if (temporary->path) {
        unlink(temporary->path);
        unlock(temporary);
    }
    free(temporary->target);
    *temporary = (kz_temporary_file){0};
}
