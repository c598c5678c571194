#include "io/draft.h"

#include "base/path.h"
#include "io/disk.h"

#include <errno.h>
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

/* NAME.WORD.EXTENSION beside the target, with a long name cut short to make room. */
static char *beside(const char *target, const char *word, kz_error *error) {
    enum { LONGEST_NAME = 200 };
    const char *name = kz_file_name(target);
    const char *dot = strrchr(name, '.');
    size_t length = dot ? (size_t)(dot - name) : strlen(name);
    length = (size_t)(name - target) + (length < LONGEST_NAME ? length : LONGEST_NAME);
    size_t size = strlen(target) + strlen(word) + 2;
    char *path = kz_allocate(size, 1, error);
    if (path)
        snprintf(path, size, "%.*s.%s%s", (int)length, target, word, dot ? dot : "");
    return path;
}

/* Takes the first name that no live process holds, and so reuses what a killed one left. */
static bool claim_path(kz_draft *draft, const char *shown, kz_error *error) {
    enum { TRIES = 1000 };
    int reason = EBUSY;
    for (int number = 1; reason == EBUSY && number <= TRIES; number++) {
        char word[32];
        snprintf(word, sizeof word, "kudzu-partial-%d", number);
        char *path = beside(draft->target, word, error);
        if (!path)
            return false;
        draft->claim = kz_disk_claim(path);
        if (draft->claim >= 0) {
            draft->path = path;
            return ftruncate(draft->claim, 0) == 0 ||
                   kz_fail(error, "cannot write %s: %s", shown, strerror(errno));
        }
        reason = errno;
        free(path);
    }
    return kz_refuse(error, "cannot write %s: %s; choose another place with -o", shown,
                     strerror(reason));
}

bool kz_draft_begin(kz_draft *draft, const char *target, kz_error *error) {
    struct stat old;
    bool exists = stat(target, &old) == 0;
    if (!*target || target[strlen(target) - 1] == '/' || (exists && !S_ISREG(old.st_mode)))
        return kz_refuse(error, "\"%s\" is not a plain file; name one with -o", target);
    if (exists && access(target, W_OK) != 0)
        return kz_refuse(error, "cannot replace %s: %s", target, strerror(errno));

    /* Through a link, it is the file at the far end that is replaced. */
    draft->target = exists ? realpath(target, NULL) : strdup(target);
    if (!draft->target)
        return kz_fail(error, "%s: %s", target, strerror(errno));
    draft->durable = exists && old.st_size > 0;
    return make_folders(draft->target, error) && claim_path(draft, target, error);
}

bool kz_draft_divert(kz_draft *draft, const char *word, kz_error *error) {
    char *target = beside(draft->target, word, error);
    if (!target)
        return false;
    free(draft->target);
    draft->target = target;
    return true;
}

static void let_go(kz_draft *draft) {
    close(draft->claim);
    free(draft->path);
    draft->path = NULL;
}

bool kz_close_written(FILE *file, const char *target, kz_error *error) {
    bool sound = file && !ferror(file);
    return (file && fclose(file) == 0 && sound) ||
           kz_fail(error, "cannot write %s: %s", target, strerror(errno));
}

bool kz_draft_commit(kz_draft *draft, kz_error *error) {
    if ((draft->durable && !kz_disk_sync(draft->path)) || rename(draft->path, draft->target) != 0)
        return kz_fail(error, "cannot write %s: %s", draft->target, strerror(errno));
    let_go(draft);
    return true;
}

void kz_draft_free(kz_draft *draft) {
    if (draft->path) {
        unlink(draft->path);
        let_go(draft);
    }
    free(draft->target);
    *draft = (kz_draft){0};
}
