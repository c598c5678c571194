#include "support/inputs.h"

#include "base/text.h"
#include "support/testing.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char folder[] = "/tmp/kudzu test é XXXXXX";

int enter_scratch_folder(void **state) {
    (void)state;
    return mkdtemp(folder) ? chdir(folder) : -1;
}

static int remove_entry(const char *path, const struct stat *kind, int flag, struct FTW *walk) {
    (void)kind, (void)flag, (void)walk;
    return remove(path);
}

int leave_scratch_folder(void **state) {
    (void)state;
    return nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

const char *write_text(const char *path, const char *text) {
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
    return path;
}

static void hear(void *listener, kz_severity severity, const char *message) {
    remarks *heard = listener;
    kz_append(heard->text, sizeof heard->text, "%s: %s\n",
              severity == KZ_WARNING ? "warning" : "note", message);
}

const kz_notes *listen_to(remarks *heard) {
    *heard = (remarks){{.tell = hear, .listener = heard}, ""};
    return &heard->notes;
}

void check_contains(const char *text, const char *part, const char *file, int line) {
    if (strstr(text, part))
        return;
    print_error("`%s` is not in:\n%s\n", part, text);
    _fail(file, line);
}
