#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void kz_error_set(kz_error *error, kz_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    error->status = status;
}

void kz_error_prefix(kz_error *error, const char *format, ...) {
    kz_error context;
    kz_error cause = *error;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(context.message, sizeof context.message, format, arguments);
    va_end(arguments);
    kz_error_set(error, cause.status, "%s: %s", context.message, cause.message);
}

void *kz_allocate(size_t count, size_t size, kz_error *error) {
    void *memory = calloc(count ? count : 1, size ? size : 1);
    if (!memory)
        kz_error_set(error, KZ_FAILED, "out of memory: %.3g GB more were needed",
                     (double)count * (double)size / 1e9);
    return memory;
}

void kz_note(const kz_notes *notes, kz_severity severity, const char *format, ...) {
    if (!notes || !notes->tell)
        return;
    kz_error remark;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(remark.message, sizeof remark.message, format, arguments);
    va_end(arguments);
    notes->tell(notes->listener, severity, remark.message);
}

bool kz_refuse_doubtful(const kz_notes *notes, kz_error *error, const char *format, ...) {
    if (!notes)
        return true;
    kz_error doubt;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(doubt.message, sizeof doubt.message, format, arguments);
    va_end(arguments);
    if (!notes->lenient)
        return kz_refuse(error, "%s", doubt.message);
    kz_note(notes, KZ_WARNING, "%s", doubt.message);
    return true;
}
