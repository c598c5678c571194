/* How the library reports: it never prints and never exits. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define KZ_PRINTF(string, first) __attribute__((format(printf, string, first)))

/* The values are the program's exit statuses. */
typedef enum { KZ_OK = 0, KZ_FAILED = 1, KZ_BAD_INPUT = 2 } kz_status;

typedef struct {
    kz_status status;
    char message[1024];
} kz_error;

void kz_error_set(kz_error *error, kz_status status, const char *format, ...) KZ_PRINTF(3, 4);

/* Puts "CONTEXT: " before the message. */
void kz_error_prefix(kz_error *error, const char *format, ...) KZ_PRINTF(2, 3);

/* Both are false, so that `return kz_refuse(...)` ends a function. They are macros so that the
 * static analyser knows it. */
#define kz_refuse(error, ...) (kz_error_set(error, KZ_BAD_INPUT, __VA_ARGS__), false)
#define kz_fail(error, ...) (kz_error_set(error, KZ_FAILED, __VA_ARGS__), false)

/* calloc that explains a failure. Asking for nothing gives a valid pointer. */
void *kz_allocate(size_t count, size_t size, kz_error *error);

typedef enum { KZ_NOTE, KZ_WARNING } kz_severity;

/* Receives remarks about input that is usable but not quite as given. */
typedef struct {
    void (*tell)(void *listener, kz_severity severity, const char *message);
    void *listener;
    bool lenient; /* for a run that was begun earlier, which must go on: see kz_refuse_doubtful */
} kz_notes;

/* `notes` may be NULL, and so may its `tell`. */
void kz_note(const kz_notes *notes, kz_severity severity, const char *format, ...) KZ_PRINTF(3, 4);

/* Refuses input that can be read, but is ambiguous or cannot mean what it says. That applies only
 * to a scenario as its user wrote it. If `notes` is NULL, as for a study's draw or a stored result,
 * it returns true and the caller goes on. If `notes` is lenient, it warns and returns true. */
bool kz_refuse_doubtful(const kz_notes *notes, kz_error *error, const char *format, ...)
    KZ_PRINTF(3, 4);
