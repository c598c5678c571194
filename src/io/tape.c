#include "io/tape.h"

#include "io/disk.h"

#include <errno.h>
#include <libdeflate.h>
#include <string.h>

bool kz_tape_failed(const kz_tape *tape, kz_error *error) {
    if (tape->reading)
        return kz_refuse(error, "%s is damaged; start again with --overwrite in place of --resume",
                         tape->path);
    return kz_fail(error, "cannot write %s: %s", tape->path, strerror(errno));
}

bool kz_tape_pass(kz_tape *tape, void *bytes, size_t size, kz_error *error) {
    if (!size)
        return true;
    bool ok = tape->reading ? size <= tape->end - tape->length && fread(bytes, size, 1, tape->file)
                            : fwrite(bytes, size, 1, tape->file) == 1;
    if (!ok)
        return kz_tape_failed(tape, error);
    tape->length += size;
    tape->checksum = libdeflate_crc32(tape->checksum, bytes, size);
    return true;
}

bool kz_tape_int(kz_tape *tape, int *value, int min, int max, kz_error *error) {
    return kz_tape_pass(tape, value, sizeof *value, error) &&
           (!tape->reading || (*value >= min && *value <= max) || kz_tape_failed(tape, error));
}

bool kz_tape_text(kz_tape *tape, char **text, kz_error *error) {
    uint64_t length = tape->reading ? 0 : strlen(*text);
    if (!KZ_TAPE_PASS(tape, length, error))
        return false;
    if (tape->reading && length > tape->end - tape->length)
        return kz_tape_failed(tape, error);
    if (tape->reading)
        *text = kz_allocate(length + 1, 1, error);
    return *text && kz_tape_pass(tape, *text, length, error);
}

bool kz_tape_verify(kz_tape *tape, uint32_t checksum, kz_error *error) {
    kz_tape trial = *tape;
    char piece[1 << 16];
    if (fseek(tape->file, 0, SEEK_SET) != 0)
        return kz_tape_failed(tape, error);
    for (uint64_t left; (left = trial.end - trial.length);)
        if (!kz_tape_pass(&trial, piece, left < sizeof piece ? left : sizeof piece, error))
            return false;
    return (trial.checksum == checksum && fseek(tape->file, 0, SEEK_SET) == 0) ||
           kz_tape_failed(tape, error);
}

bool kz_tape_sync(kz_tape *tape, kz_error *error) {
    return (fflush(tape->file) == 0 && kz_disk_sync(tape->path)) || kz_tape_failed(tape, error);
}
