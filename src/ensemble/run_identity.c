#include "ensemble/run_identity.h"

#include <stdlib.h>

enum { SHA256_DIGITS = 64 };

static const kz_number_type UINT64 = {'u', 8};

bool kz_identity_write_fields(kz_serialiser *state, const kz_result_header *header,
                              kz_error *error) {
    bool ok = kz_field_write(state, "seed", UINT64, 1, &header->seed, error) &&
              kz_field_write_text(state, "scenario", header->scenario, error) &&
              kz_field_begin(state, "input_checksums", KZ_TEXT_TYPE,
                             (uint64_t)header->input_count * SHA256_DIGITS, error);
    for (int i = 0; ok && i < header->input_count; i++)
        ok = kz_serialiser_pass(state, header->inputs[i].sha256, SHA256_DIGITS, error);
    return ok;
}

bool kz_identity_write(kz_serialiser *state, const char format[KZ_FORMAT_NAME_BYTES],
                       const kz_result_header *header, kz_error *error) {
    return kz_serialiser_pass(state, (void *)format, KZ_FORMAT_NAME_BYTES, error) &&
           kz_identity_write_fields(state, header, error);
}

static bool read_inputs(kz_field_group *fields, kz_result_header *header, kz_error *error) {
    uint64_t digits = 0;
    char *checksums = kz_group_load(fields, "input_checksums", KZ_TEXT_TYPE, &digits, error);
    size_t count = digits / SHA256_DIGITS;
    bool ok = checksums &&
              ((digits % SHA256_DIGITS == 0 && count <= INT32_MAX) ||
               kz_serialiser_failed(fields->file, error)) &&
              (header->inputs = kz_allocate(count, sizeof *header->inputs, error));
    for (size_t i = 0; ok && i < count; i++)
        memcpy(header->inputs[header->input_count++].sha256, checksums + i * SHA256_DIGITS,
               SHA256_DIGITS);
    free(checksums);
    return ok;
}

bool kz_identity_read_fields(kz_field_group *fields, kz_result_header *header, kz_error *error) {
    return kz_group_read(fields, "seed", UINT64, 1, &header->seed, error) &&
           (header->scenario = kz_group_load(fields, "scenario", KZ_TEXT_TYPE, NULL, error)) &&
           read_inputs(fields, header, error);
}

bool kz_identity_read(kz_field_group *fields, const char format[KZ_FORMAT_NAME_BYTES],
                      kz_result_header *header, kz_error *error) {
    char found[KZ_FORMAT_NAME_BYTES];
    if (!KZ_SERIALISER_PASS(fields->file, found, error))
        return false;
    if (memcmp(found, format, sizeof found) != 0)
        return kz_refuse(error,
                         "%s is from a later version (%.64s); resume with that one, or start again "
                         "with --overwrite in place of --resume",
                         fields->file->path, found);
    return kz_group_open(fields, error) && kz_identity_read_fields(fields, header, error);
}
