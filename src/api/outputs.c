/* Which files a call may write. */
#include "api/call.h"
#include "result/sources.h"

#include <sys/stat.h>
#include <unistd.h>

bool kz_call_spare_input(const char *output, const char *input, kz_error *error) {
    if (!input || access(output, F_OK) != 0)
        return true;
    if (kz_disk_same_file(output, input))
        return kz_refuse(error, "%s is also an input; name another file with -o", output);
    return !kz_was_made_from(input, output) ||
           kz_refuse(error,
                     "%s is an input of %s, which even --overwrite spares; write to another file",
                     output, input);
}

bool kz_call_spare_inputs(const kz_call *call, const char *output, kz_error *error) {
    const char *input;
    for (int next = 0; (input = kz_call_next_input(call, &next));)
        if (!kz_call_spare_input(output, input, error))
            return false;
    return true;
}

static bool may_replace(const kz_call *call, const char *path, kz_error *error) {
    struct stat old;
    return stat(path, &old) != 0 || !S_ISREG(old.st_mode) || kz_call_has(call, "overwrite") ||
           kz_refuse(error, "%s exists; replace it with --overwrite, or name another%s", path,
                     call->command->shared_options & KZ_OPTIONS_OUTPUT ? " with -o" : "");
}

bool kz_call_may_write(const kz_call *call, const char *path, kz_error *error) {
    return kz_call_spare_inputs(call, path, error) && may_replace(call, path, error);
}

bool kz_call_begin_temporary(const kz_call *call, kz_temporary_file *temporary, const char *path,
                             kz_error *error) {
    return kz_temporary_file_begin(temporary, path, error) && kz_call_may_write(call, path, error);
}

static const char *output_or(const kz_call *call, const char *fallback) {
    return kz_call_has(call, "output") ? kz_call_text(call, "output") : fallback;
}

kz_file_stamp kz_call_stamp_output(const kz_call *call, const char *fallback) {
    return kz_disk_stamp(output_or(call, fallback ? fallback : ""));
}

const char *kz_call_output(const kz_call *call, const char *fallback, kz_error *error) {
    const char *path = output_or(call, fallback);
    bool ok =
        path || kz_refuse(error, "%s needs a file to write: -o FILE", call->command->help.name);
    ok = ok && kz_call_spare_inputs(call, path, error) &&
         kz_check_file_kind(path, call->command->writes, error) && may_replace(call, path, error);
    return ok ? path : NULL;
}
