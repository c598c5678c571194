#include "io/draft.h"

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
static char *beside(const char *target, const char *word, kz_error *error) {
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

/* What a killed process left is held by no one, and so is reused. */
static bool claim_path(kz_draft *draft, const char *shown, kz_error *error) {
    char *path = beside(draft->target, "kudzu-partial-1", error);
    if (!path)
        return false;
    draft->claim = kz_disk_claim(path);
    if (draft->claim >= 0) {
        draft->path = path;
        return ftruncate(draft->claim, 0) == 0 ||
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
    bool ok = make_folders(draft->target, error) && claim_path(draft, target, error);
    draft->replaced = kz_disk_stamp(draft->target);
    return ok;
}

bool kz_draft_check_target(const kz_draft *draft, kz_file_stamp seen, kz_error *error) {
    return !kz_disk_was_written_since(draft->target, seen) ||
           kz_refuse(error, "%s was written after this command began; name another with -o",
                     draft->target);
}

static bool is_taken(const kz_draft *draft, const char *word) {
    char *path = beside(draft->target, word, &(kz_error){0});
    bool taken = path && access(path, F_OK) == 0;
    free(path);
    return taken;
}

bool kz_drafts_divert(kz_draft *const *drafts, int count, const char *word, kz_error *error) {
    char numbered[64];
    snprintf(numbered, sizeof numbered, "%s", word);
    for (int i = 0, number = 1; i < count;)
        if (is_taken(drafts[i++], numbered)) {
            snprintf(numbered, sizeof numbered, "%s-%d", word, ++number);
            i = 0;
        }
    for (int i = 0; i < count; i++) {
        char *target = beside(drafts[i]->target, numbered, error);
        if (!target)
            return false;
        free(drafts[i]->target);
        drafts[i]->target = target;
    }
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
    bool forestalled = kz_disk_was_written_since(draft->target, draft->replaced);
    if (forestalled && !kz_drafts_divert(&draft, 1, "new", error))
        return false;
    if ((draft->durable && !kz_disk_sync(draft->path)) || rename(draft->path, draft->target) != 0)
        return kz_fail(error, "cannot write %s: %s", draft->target, strerror(errno));
    let_go(draft);
    return !forestalled ||
           kz_fail(error, "another program has written the output meanwhile, so this one is in %s",
                   draft->target);
}

void kz_draft_free(kz_draft *draft) {
    if (draft->path) {
        unlink(draft->path);
        let_go(draft);
    }
    free(draft->target);
    *draft = (kz_draft){0};
}
