#include "io/table/table_text.h"

#include <errno.h>
#include <iconv.h>
#include <limits.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static const char *scratch_folder(void) {
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

static bool fail_scratch(kz_error *error) {
    return kz_fail(error, "cannot unpack a table in %s: %s. Set TMPDIR to a folder with room",
                   scratch_folder(), strerror(errno));
}

FILE *kz_scratch_open(kz_error *error) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/kudzu-XXXXXX", scratch_folder());
    int file = mkstemp(path);
    FILE *scratch = file >= 0 && unlink(path) == 0 ? fdopen(file, "w+") : NULL;
    if (!scratch)
        fail_scratch(error);
    if (!scratch && file >= 0)
        close(file);
    return scratch;
}

bool kz_scratch_map(FILE *scratch, kz_mapped_text *text, kz_error *error) {
    off_t size = fflush(scratch) == 0 && !ferror(scratch) ? ftello(scratch) : -1;
    char *bytes = size > 0 ? mmap(NULL, (size_t)size, PROT_READ, MAP_PRIVATE, fileno(scratch), 0)
                           : MAP_FAILED;
    *text = bytes == MAP_FAILED ? (kz_mapped_text){0} : (kz_mapped_text){bytes, bytes + size};
    bool ok = text->start || size == 0 || fail_scratch(error);
    fclose(scratch);
    return ok;
}

/* 0 if all the text is in the converter's encoding, or else iconv's errno. `copy`, unless it is
 * NULL, gets it in UTF-8. */
static int convert(iconv_t converter, kz_mapped_text text, FILE *copy) {
    char *next = (char *)text.start;
    size_t left = (size_t)(text.end - text.start);
    int stop;
    do {
        char piece[1 << 16];
        char *end = piece;
        size_t room = sizeof piece;
        stop = iconv(converter, &next, &left, &end, &room) == (size_t)-1 ? errno : 0;
        if (copy)
            fwrite(piece, 1, (size_t)(end - piece), copy);
    } while (stop == E2BIG);
    return stop;
}

/* Line by line, as files that were joined may mix the two. Lines of other code pages stay as they
 * are: their numbers and English words can still be read. */
static void copy_windows_lines(iconv_t utf8, iconv_t windows, kz_mapped_text text, FILE *copy) {
    for (kz_mapped_text line = text; line.start < text.end; line.start = line.end) {
        const char *end = memchr(line.start, '\n', (size_t)(text.end - line.start));
        line.end = end ? end + 1 : text.end;
        if (convert(utf8, line, NULL) != 0 && convert(windows, line, NULL) == 0)
            convert(windows, line, copy);
        else
            fwrite(line.start, 1, (size_t)(line.end - line.start), copy);
    }
}

/* NULL unless it is UTF-16, which some programs write without its mark. */
static const char *wide_encoding(const kz_mapped_text *text) {
    const char *start = text->start;
    if (text->end - start < 4)
        return NULL;
    if (memcmp(start, "\xFF\xFE", 2) == 0 || memcmp(start, "\xFE\xFF", 2) == 0)
        return "UTF-16";
    if (start[0] && !start[1] && start[2] && !start[3])
        return "UTF-16LE";
    return !start[0] && start[1] && !start[2] && start[3] ? "UTF-16BE" : NULL;
}

static bool open_converter(iconv_t *converter, const char *encoding, kz_error *error) {
    *converter = iconv_open("UTF-8", encoding);
    return (intptr_t)*converter != -1 ||
           kz_fail(error, "this system cannot decode %s: %s", encoding, strerror(errno));
}

static bool replace(kz_mapped_text *text, iconv_t utf8, bool whole, const char *path,
                    kz_error *error) {
    const char *wide = wide_encoding(text);
    iconv_t converter;
    if (!open_converter(&converter, wide ? wide : "WINDOWS-1252", error))
        return false;
    FILE *copy = kz_scratch_open(error);
    int stop = copy && wide ? convert(converter, *text, copy) : 0;
    if (copy && !wide)
        copy_windows_lines(utf8, converter, *text, copy);
    iconv_close(converter);
    kz_text_unmap(text);
    *text = (kz_mapped_text){0};
    return copy && kz_scratch_map(copy, text, error) &&
           (stop == 0 || (stop == EINVAL && !whole) ||
            kz_refuse(error, "%s starts as UTF-16, but is damaged or incomplete; save it again",
                      path));
}

bool kz_text_decode(kz_mapped_text *text, bool whole, const char *path, kz_error *error) {
    iconv_t utf8;
    if (!open_converter(&utf8, "UTF-8", error))
        return false;
    bool ok = (!wide_encoding(text) && convert(utf8, *text, NULL) == 0) ||
              replace(text, utf8, whole, path, error);
    iconv_close(utf8);
    return ok;
}
