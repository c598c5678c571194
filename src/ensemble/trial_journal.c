/* The folder's state is the name of the format, and one group of named fields that says which study
 * it is. Its journal has a group for each round of trials. */
#include "ensemble/trial_journal.h"

#include "ensemble/checkpoint_folder.h"
#include "ensemble/checkpoint_timer.h"
#include "ensemble/run_identity.h"

#include <libdeflate.h>
#include <stdlib.h>

/* The command's name follows, as in "kudzu checkpoint 2 of sweep". */
#define FORMAT "kudzu checkpoint 2 of "
#define ANY_FORMAT "kudzu checkpoint "

static const kz_number_type UINT32 = {'u', 4}, UINT64 = {'u', 8}, INT64 = {'i', 8};

/* A round that is not saved yet. */
typedef struct entry {
    struct entry *next;
    int count;
    kz_number_type outcome_type;
    size_t outcome_length;
    uint64_t *word_ends; /* of each trial's among `words`; NULL if trials have none */
    uint32_t *words;
    uint32_t checksums[]; /* of each trial's values and replicate; the outcomes follow */
} entry;

struct kz_trial_journal {
    kz_checkpoint_folder folder;
    const char *command;
    kz_result_header opened;
    const kz_result_header *header;
    int replicates;
    const kz_notes *notes;
    kz_checkpoint_timer timer;
    int64_t saved, replayed; /* trials */
    kz_field_group group;    /* that is being replayed */
    int group_count, group_done;
    entry *unsaved, **unsaved_end;
};

kz_trial_journal *kz_trial_journal_find(const char *result, const char *command, kz_error *error) {
    kz_trial_journal *journal = kz_allocate(1, sizeof *journal, error);
    if (!journal || !kz_checkpoint_folder_find(&journal->folder, result, error)) {
        free(journal);
        return NULL;
    }
    journal->command = command;
    journal->unsaved_end = &journal->unsaved;
    return journal;
}

static void drop_unsaved(kz_trial_journal *journal) {
    while (journal->unsaved) {
        entry *first = journal->unsaved;
        journal->unsaved = first->next;
        free(first->word_ends);
        free(first->words);
        free(first);
    }
    journal->unsaved_end = &journal->unsaved;
}

void kz_trial_journal_close(kz_trial_journal *journal) {
    if (!journal)
        return;
    kz_checkpoint_folder_close(&journal->folder);
    kz_result_header_free(&journal->opened);
    kz_group_free(&journal->group);
    drop_unsaved(journal);
    free(journal);
}

bool kz_trial_journal_remove(kz_trial_journal *journal, kz_error *error) {
    return kz_checkpoint_folder_remove(&journal->folder, error);
}

void kz_checkpoint_command(const char *result, char command[KZ_COMMAND_NAME_SIZE]) {
    kz_checkpoint_folder folder;
    char format[KZ_FORMAT_NAME_BYTES + 1] = "";
    FILE *state = kz_checkpoint_folder_find(&folder, result, &(kz_error){0})
                      ? fopen(folder.state_path, "rb")
                      : NULL;
    bool known = state && fread(format, KZ_FORMAT_NAME_BYTES, 1, state) == 1 &&
                 strncmp(format, ANY_FORMAT, strlen(ANY_FORMAT)) == 0;
    if (state)
        fclose(state);
    const char *of = strstr(format, " of ");
    snprintf(command, KZ_COMMAND_NAME_SIZE, "%s", !known ? "" : of ? of + strlen(" of ") : "run");
}

static void name_format(const kz_trial_journal *journal, char format[KZ_FORMAT_NAME_BYTES]) {
    memset(format, 0, KZ_FORMAT_NAME_BYTES);
    snprintf(format, KZ_FORMAT_NAME_BYTES, FORMAT "%s", journal->command);
}

const kz_result_header *kz_trial_journal_open(kz_trial_journal *journal, kz_error *error) {
    kz_field_group fields = {.file = &journal->folder.state};
    char format[KZ_FORMAT_NAME_BYTES];
    name_format(journal, format);
    kz_result_header *header = &journal->opened;
    bool ok = kz_checkpoint_folder_read(&journal->folder, error) &&
              kz_identity_read(&fields, format, header, error) &&
              kz_group_read_int(&fields, "replicates", 0, INT32_MAX, &header->replicates, error) &&
              kz_group_read(&fields, "trials", INT64, 1, &journal->saved, error) &&
              kz_group_finish(&fields, error);
    kz_group_free(&fields);
    journal->group.file = &journal->folder.journal;
    return ok ? header : NULL;
}

int64_t kz_trial_journal_length(const kz_trial_journal *journal) {
    return journal->saved;
}

void kz_trial_journal_begin(kz_trial_journal *journal, const kz_result_header *header,
                            int replicates, double seconds, const kz_notes *notes) {
    journal->header = header;
    journal->replicates = replicates;
    journal->notes = notes;
    journal->timer = kz_checkpoint_timer_start(seconds);
}

static uint32_t checksum_of(kz_trial_span span, int trial) {
    uint32_t sum = libdeflate_crc32(0, &span.replicates[trial], sizeof *span.replicates);
    size_t keys = (size_t)span.key_count;
    return keys ? libdeflate_crc32(sum, span.values + trial * keys, keys * sizeof(double)) : sum;
}

static bool refuse_trials(const kz_trial_journal *journal, kz_error *error) {
    return kz_refuse(error,
                     "%s holds other runs than this study now asks for; resume with the kudzu and "
                     "on the kind of machine that began it, or start again with --overwrite in "
                     "place of --resume",
                     journal->folder.path);
}

static bool replay_words(kz_trial_journal *journal, kz_trial_words *words, int count,
                         kz_error *error) {
    kz_field_group *group = &journal->group;
    uint64_t trials = (uint64_t)journal->group_count;
    uint64_t *ends = kz_allocate(trials + 1, sizeof *ends, error);
    const kz_field_entry *all =
        ends && kz_group_read(group, "word_ends", UINT64, trials, ends + 1, error)
            ? kz_group_take(group, "words", UINT32, ends[trials], error)
            : NULL;
    bool ok = all;
    for (int i = 0; ok && i < count; i++) {
        const uint64_t *own = ends + journal->group_done + i;
        words[i].count = own[1] - own[0];
        ok = ((own[0] <= own[1] && own[1] <= ends[trials]) || refuse_trials(journal, error)) &&
             (words[i].words = kz_allocate(words[i].count, sizeof(uint32_t), error)) &&
             kz_group_read_part(group, all, own[0], words[i].count, words[i].words, error);
    }
    free(ends);
    return ok;
}

/* How many numbers the open group has for each outcome. A study may since have come to ask for more
 * measures, which follow the others. */
static size_t saved_length(kz_trial_journal *journal, kz_trial_span span) {
    const kz_field_entry *outcomes = kz_group_find(&journal->group, "outcomes");
    size_t length = outcomes ? outcomes->length / (uint64_t)journal->group_count : 0;
    bool may_lack = span.outcome_type.kind == 'f' && span.outcome_type.size == sizeof(double);
    return may_lack && length > 0 && length < span.outcome_length ? length : span.outcome_length;
}

/* The measures that were not saved are NaN. */
static void widen_outcomes(double *outcomes, size_t count, size_t saved, size_t length) {
    for (size_t i = count * length; i-- > 0;)
        outcomes[i] = i % length < saved ? outcomes[i / length * saved + i % length] : NAN;
}

/* From the open group to the span's trials from `first`. */
static bool replay_part(kz_trial_journal *journal, kz_trial_span span, int first, int count,
                        kz_error *error) {
    kz_field_group *group = &journal->group;
    uint64_t trials = (uint64_t)journal->group_count;
    uint64_t done = (uint64_t)journal->group_done;
    size_t length = saved_length(journal, span);
    const kz_field_entry *sums = kz_group_take(group, "trial_checksums", UINT32, trials, error);
    const kz_field_entry *outcomes =
        sums ? kz_group_take(group, "outcomes", span.outcome_type, trials * length, error) : NULL;
    uint32_t *saved = outcomes ? kz_allocate((size_t)count, sizeof *saved, error) : NULL;
    bool ok = saved && kz_group_read_part(group, sums, done, (uint64_t)count, saved, error);
    for (int i = 0; ok && i < count; i++)
        ok = saved[i] == checksum_of(span, first + i) || refuse_trials(journal, error);
    free(saved);
    void *into = (char *)span.outcomes + first * span.outcome_length * span.outcome_type.size;
    ok = ok && (!span.words || replay_words(journal, span.words + first, count, error)) &&
         kz_group_read_part(group, outcomes, done * length, count * length, into, error);
    if (ok && length < span.outcome_length)
        widen_outcomes(into, (size_t)count, length, span.outcome_length);
    return ok;
}

bool kz_trial_journal_replay(kz_trial_journal *journal, kz_trial_span span, int *replayed,
                             kz_error *error) {
    kz_field_group *group = &journal->group;
    for (*replayed = 0; *replayed < span.count && journal->replayed < journal->saved;) {
        int most = (int)fmin(INT32_MAX, (double)(journal->saved - journal->replayed));
        if (!journal->group_done &&
            !(kz_group_open(group, error) &&
              kz_group_read_int(group, "trials", 1, most, &journal->group_count, error)))
            return false;
        int count = (int)fmin(span.count - *replayed, journal->group_count - journal->group_done);
        if (!replay_part(journal, span, *replayed, count, error))
            return false;
        *replayed += count;
        journal->replayed += count;
        journal->group_done = (journal->group_done + count) % journal->group_count;
        if (!journal->group_done && !kz_group_finish(group, error))
            return false;
    }
    const kz_serialiser *file = &journal->folder.journal;
    return journal->replayed < journal->saved || !file->reading || file->length == file->end ||
           kz_serialiser_failed(file, error);
}

static bool copy_words(entry *round, const kz_trial_words *words, kz_error *error) {
    if (!(round->word_ends = kz_allocate((size_t)round->count, sizeof(uint64_t), error)))
        return false;
    uint64_t end = 0;
    for (int i = 0; i < round->count; i++)
        round->word_ends[i] = end += words[i].count;
    if (!(round->words = kz_allocate(end, sizeof(uint32_t), error)))
        return false;
    for (int i = 0; i < round->count; i++)
        if (words[i].count)
            memcpy(round->words + round->word_ends[i] - words[i].count, words[i].words,
                   words[i].count * sizeof(uint32_t));
    return true;
}

bool kz_trial_journal_add(kz_trial_journal *journal, kz_trial_span span, kz_error *error) {
    if (!span.count)
        return true;
    size_t count = (size_t)span.count;
    size_t bytes = count * span.outcome_length * span.outcome_type.size;
    entry *added = kz_allocate(1, sizeof *added + count * sizeof(uint32_t) + bytes, error);
    if (!added)
        return false;
    *added = (entry){.count = span.count, span.outcome_type, span.outcome_length};
    if (span.words && !copy_words(added, span.words, error)) {
        free(added->word_ends);
        free(added);
        return false;
    }
    for (int i = 0; i < span.count; i++)
        added->checksums[i] = checksum_of(span, i);
    memcpy(added->checksums + count, span.outcomes, bytes);
    *journal->unsaved_end = added;
    journal->unsaved_end = &added->next;
    if (kz_checkpoint_timer_is_due(&journal->timer))
        kz_trial_journal_save(journal);
    return true;
}

static bool write_entry(kz_serialiser *file, const entry *round, kz_error *error) {
    uint64_t count = (uint64_t)round->count;
    return kz_field_write_int(file, "trials", round->count, error) &&
           kz_field_write(file, "trial_checksums", UINT32, count, round->checksums, error) &&
           kz_field_write(file, "outcomes", round->outcome_type, count * round->outcome_length,
                          round->checksums + count, error) &&
           (!round->words ||
            (kz_field_write(file, "word_ends", UINT64, count, round->word_ends, error) &&
             kz_field_write(file, "words", UINT32, round->word_ends[count - 1], round->words,
                            error))) &&
           kz_group_end(file, error);
}

static bool write_unsaved(kz_trial_journal *journal, kz_error *error) {
    kz_checkpoint_folder *folder = &journal->folder;
    int64_t trials = journal->saved;
    bool ok = kz_checkpoint_folder_write(folder, error);
    for (const entry *round = journal->unsaved; ok && round; round = round->next) {
        ok = write_entry(&folder->journal, round, error);
        trials += round->count;
    }
    char format[KZ_FORMAT_NAME_BYTES];
    name_format(journal, format);
    ok = ok && kz_identity_write(&folder->state, format, journal->header, error) &&
         kz_field_write_int(&folder->state, "replicates", journal->replicates, error) &&
         kz_field_write(&folder->state, "trials", INT64, 1, &trials, error) &&
         kz_group_end(&folder->state, error) && kz_checkpoint_folder_commit(folder, error);
    if (ok)
        journal->replayed = journal->saved = trials;
    return ok;
}

void kz_trial_journal_save(kz_trial_journal *journal) {
    if (!journal->unsaved)
        return;
    double start = kz_seconds();
    kz_serialiser before = journal->folder.journal;
    kz_error failure;
    if (write_unsaved(journal, &failure)) {
        drop_unsaved(journal);
    } else {
        kz_checkpoint_folder_roll_back(&journal->folder, &before);
        kz_note(journal->notes, KZ_WARNING, "no checkpoint was saved: %s", failure.message);
    }
    kz_checkpoint_timer_restart(&journal->timer, start);
}
