#include "ensemble/checkpoint_folder.h"

#include "io/disk.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The last bytes of a state. */
typedef struct {
    uint64_t journal_length;
    uint32_t journal_checksum, state_checksum;
} trailer;

static bool join(char path[PATH_MAX], const char *start, const char *end) {
    return snprintf(path, PATH_MAX, "%s%s", start, end) < PATH_MAX;
}

bool kz_checkpoint_folder_find(kz_checkpoint_folder *folder, const char *result, kz_error *error) {
    *folder = (kz_checkpoint_folder){.journal.path = folder->journal_path};
    return (join(folder->path, result, ".checkpoint") &&
            join(folder->state_path, folder->path, "/state") &&
            join(folder->next_path, folder->path, "/state.partial") &&
            join(folder->journal_path, folder->path, "/journal")) ||
           kz_refuse(error, "the result's path is too long; choose another with -o");
}

bool kz_checkpoint_folder_is_filled(const kz_checkpoint_folder *folder) {
    return access(folder->state_path, F_OK) == 0;
}

bool kz_checkpoint_folder_make(const kz_checkpoint_folder *folder, kz_error *error) {
    if (mkdir(folder->path, 0777) != 0)
        return errno == EEXIST ||
               kz_fail(error, "cannot make the folder %s: %s", folder->path, strerror(errno));
    /* Its own name must outlive a power cut too. A folder that cannot be read cannot be synced. */
    char parent[PATH_MAX];
    if (join(parent, folder->path, "/.."))
        kz_disk_sync(parent);
    return true;
}

#define REPLICATE_PREFIX "replicate-"

static bool find_replicate(const char *path, int replicate, kz_checkpoint_folder *own,
                           kz_error *error) {
    char stem[PATH_MAX + 32];
    snprintf(stem, sizeof stem, "%s/" REPLICATE_PREFIX "%d", path, replicate);
    return kz_checkpoint_folder_find(own, stem, error);
}

bool kz_checkpoint_folder_of_replicate(const kz_checkpoint_folder *folder, int replicate,
                                       kz_checkpoint_folder *own, kz_error *error) {
    return find_replicate(folder->path, replicate, own, error);
}

static int *list_replicates(const char *path, size_t *count) {
    int *replicates = NULL;
    *count = 0;
    DIR *folder = opendir(path);
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        if (strncmp(entry->d_name, REPLICATE_PREFIX, strlen(REPLICATE_PREFIX)) != 0)
            continue;
        int *longer = realloc(replicates, (*count + 1) * sizeof *longer);
        if (!longer)
            break;
        replicates = longer;
        replicates[(*count)++] = (int)strtol(entry->d_name + strlen(REPLICATE_PREFIX), NULL, 10);
    }
    if (folder)
        closedir(folder);
    return replicates;
}

int *kz_checkpoint_folder_replicates(const kz_checkpoint_folder *folder, size_t *count) {
    return list_replicates(folder->path, count);
}

void kz_checkpoint_folder_remove_replicates(const char *path, int end) {
    size_t count;
    int *replicates = list_replicates(path, &count);
    for (size_t i = 0; i < count; i++) {
        kz_checkpoint_folder own;
        kz_error ignored;
        if (replicates[i] < end && find_replicate(path, replicates[i], &own, &ignored)) {
            kz_checkpoint_folder_remove(&own, &ignored);
            kz_checkpoint_folder_close(&own);
        }
    }
    free(replicates);
}

static void close_serialiser(kz_serialiser *serialiser) {
    if (serialiser->file)
        fclose(serialiser->file);
    *serialiser = (kz_serialiser){.path = serialiser->path};
}

/* Whoever holds the journal owns the folder. */
static bool claim(kz_checkpoint_folder *folder, kz_status status, kz_error *error) {
    if (folder->journal.file)
        return true;
    int file = kz_disk_open_locked(folder->journal_path);
    if (file >= 0 && !(folder->journal.file = fdopen(file, "r+b")))
        close(file);
    if (folder->journal.file)
        return true;
    if (errno == EBUSY)
        kz_error_set(error, status,
                     "another kudzu is using %s; wait for it, or write elsewhere with -o",
                     folder->path);
    else
        kz_error_set(error, status, "cannot open %s: %s", folder->journal_path, strerror(errno));
    return false;
}

bool kz_checkpoint_folder_read(kz_checkpoint_folder *folder, kz_error *error) {
    if (!claim(folder, KZ_BAD_INPUT, error))
        return false;
    kz_serialiser *state = &folder->state;
    *state = (kz_serialiser){fopen(folder->state_path, "rb"), folder->state_path, .reading = true};
    if (!state->file)
        return kz_refuse(error, "cannot read %s: %s", state->path, strerror(errno));
    trailer last;
    if (fseek(state->file, -(long)sizeof last, SEEK_END) != 0 ||
        fread(&last, sizeof last, 1, state->file) != 1)
        return kz_serialiser_failed(state, error);
    state->end = (uint64_t)ftell(state->file) - sizeof last;
    folder->journal.reading = true;
    folder->journal.end = last.journal_length;
    return kz_serialiser_verify(state, last.state_checksum, error) &&
           kz_serialiser_verify(&folder->journal, last.journal_checksum, error);
}

bool kz_checkpoint_folder_write(kz_checkpoint_folder *folder, kz_error *error) {
    if (!kz_checkpoint_folder_make(folder, error) || !claim(folder, KZ_FAILED, error))
        return false;
    kz_serialiser *journal = &folder->journal;
    journal->reading = false;
    /* A state that is there before the first entry belongs to another journal. */
    struct stat old;
    if (!journal->length && (fstat(fileno(journal->file), &old) != 0 || old.st_size > 0))
        unlink(folder->state_path);
    if (fseek(journal->file, (long)journal->length, SEEK_SET) != 0 ||
        ftruncate(fileno(journal->file), (off_t)journal->length) != 0)
        return kz_serialiser_failed(journal, error);
    close_serialiser(&folder->state);
    folder->state =
        (kz_serialiser){.file = fopen(folder->next_path, "wb"), .path = folder->next_path};
    return folder->state.file || kz_serialiser_failed(&folder->state, error);
}

bool kz_checkpoint_folder_commit(kz_checkpoint_folder *folder, kz_error *error) {
    kz_serialiser *state = &folder->state;
    trailer last = {folder->journal.length, folder->journal.checksum, state->checksum};
    if (!kz_serialiser_sync(&folder->journal, error) || !KZ_SERIALISER_PASS(state, last, error) ||
        !kz_serialiser_sync(state, error))
        return false;
    close_serialiser(state);
    if (rename(folder->next_path, folder->state_path) != 0)
        return kz_serialiser_failed(state, error);
    /* It is committed even if this fails: a power cut then leaves the one before. */
    kz_disk_sync(folder->path);
    return true;
}

void kz_checkpoint_folder_roll_back(kz_checkpoint_folder *folder, const kz_serialiser *before) {
    kz_serialiser *journal = &folder->journal;
    if (journal->file && before->length) {
        fflush(journal->file);
        (void)!ftruncate(fileno(journal->file), (off_t)before->length);
    }
    kz_checkpoint_folder_close(folder);
    if (!kz_checkpoint_folder_is_filled(folder))
        return;
    journal->length = before->length;
    journal->checksum = before->checksum;
}

bool kz_checkpoint_folder_remove(kz_checkpoint_folder *folder, kz_error *error) {
    struct stat status;
    if (stat(folder->path, &status) != 0 || !S_ISDIR(status.st_mode))
        return true;
    if (!claim(folder, KZ_BAD_INPUT, error))
        return false;
    kz_checkpoint_folder_remove_replicates(folder->path, INT_MAX);
    if (unlink(folder->state_path) != 0 && errno != ENOENT)
        return kz_refuse(error, "cannot delete %s: %s", folder->state_path, strerror(errno));
    kz_checkpoint_folder_close(folder);
    return true;
}

void kz_checkpoint_folder_close(kz_checkpoint_folder *folder) {
    close_serialiser(&folder->state);
    if (!folder->journal.file)
        return;
    bool empty = !kz_checkpoint_folder_is_filled(folder);
    unlink(folder->next_path);
    if (empty)
        unlink(folder->journal_path);
    close_serialiser(&folder->journal);
    if (empty)
        rmdir(folder->path);
}
