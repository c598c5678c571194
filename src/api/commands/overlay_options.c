#include "api/commands/overlay_options.h"

#include <string.h>

bool kz_overlay_request_read(kz_overlay_request *request, const kz_call *call, kz_error *error) {
    kz_overlay_options *options = &request->options;
    options->plain = kz_call_has(call, "plain");
    options->notes = &call->notes;
    int sightings = 0;
    for (const kz_given_option *given = call->given; given < call->given + call->given_count;
         given++) {
        if (strcmp(given->name, "sightings") == 0 && sightings++)
            return kz_refuse(error, "--sightings can be given once; put the records in one table");
        if (strcmp(given->name, "outline") != 0)
            continue;
        if (options->outline_count == KZ_MAX_OUTLINES)
            return kz_refuse(error, "--outline can be given at most %d times", KZ_MAX_OUTLINES);
        options->outlines[options->outline_count++] = given->value;
    }
    if (!sightings)
        return kz_call_refuse_group(call, KZ_OPTIONS_RECORDS, "--sightings", error);
    options->sightings = &request->records.spec;
    request->records.spec.file = kz_call_text(call, "sightings");
    return kz_record_options_read(&request->records, call, error);
}

void kz_overlay_request_free(kz_overlay_request *request) {
    kz_record_options_free(&request->records);
}
