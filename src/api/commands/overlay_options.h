/* The options of KZ_OPTIONS_OVERLAY: what is drawn over maps. */
#pragma once

#include "api/commands/record_options.h"
#include "report/overlay/overlay.h"

typedef struct {
    kz_overlay_options options;
    kz_record_options records; /* of the sightings */
} kz_overlay_request;

/* For a command that also has KZ_OPTIONS_RECORDS. `request` starts zeroed, must stay where it is,
 * and is to be freed even after a failure. */
bool kz_overlay_request_read(kz_overlay_request *request, const kz_call *call, kz_error *error);
void kz_overlay_request_free(kz_overlay_request *request);
