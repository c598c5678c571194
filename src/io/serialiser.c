#include "io/serialiser.h"

#include "io/disk.h"

#include <errno.h>
#include <libdeflate.h>
#include <string.h>

bool kz_serialiser_failed(const kz_serialiser *serialiser, kz_error *error) {
    if (serialiser->reading)
        return kz_refuse(error, "%s is damaged; start again with --overwrite in place of --resume",
                         serialiser->path);
    return kz_fail(error, "cannot write %s: %s", serialiser->path, strerror(errno));
}

bool kz_serialiser_pass(kz_serialiser *serialiser, void *bytes, size_t size, kz_error *error) {
    if (!size)
        return true;
    bool ok = serialiser->reading ? size <= serialiser->end - serialiser->length &&
                                        fread(bytes, size, 1, serialiser->file)
                                  : fwrite(bytes, size, 1, serialiser->file) == 1;
    if (!ok)
        return kz_serialiser_failed(serialiser, error);
    serialiser->length += size;
    serialiser->checksum = libdeflate_crc32(serialiser->checksum, bytes, size);
    return true;
}

bool kz_serialiser_int(kz_serialiser *serialiser, int *value, int min, int max, kz_error *error) {
    return kz_serialiser_pass(serialiser, value, sizeof *value, error) &&
           (!serialiser->reading || (*value >= min && *value <= max) ||
            kz_serialiser_failed(serialiser, error));
}

bool kz_serialiser_verify(kz_serialiser *serialiser, uint32_t checksum, kz_error *error) {
    kz_serialiser trial = *serialiser;
    char piece[1 << 16];
    if (fseek(serialiser->file, 0, SEEK_SET) != 0)
        return kz_serialiser_failed(serialiser, error);
    for (uint64_t left; (left = trial.end - trial.length);)
        if (!kz_serialiser_pass(&trial, piece, left < sizeof piece ? left : sizeof piece, error))
            return false;
    serialiser->end_checksum = checksum;
    return (trial.checksum == checksum && fseek(serialiser->file, 0, SEEK_SET) == 0) ||
           kz_serialiser_failed(serialiser, error);
}

bool kz_serialiser_seek(kz_serialiser *serialiser, uint64_t position, kz_error *error) {
    if (position > serialiser->end || (position != serialiser->length &&
                                       fseeko(serialiser->file, (off_t)position, SEEK_SET) != 0))
        return kz_serialiser_failed(serialiser, error);
    serialiser->length = position;
    if (position == serialiser->end)
        serialiser->checksum = serialiser->end_checksum;
    return true;
}

bool kz_serialiser_sync(kz_serialiser *serialiser, kz_error *error) {
    return (fflush(serialiser->file) == 0 && kz_disk_sync(serialiser->path)) ||
           kz_serialiser_failed(serialiser, error);
}
