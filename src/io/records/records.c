#include "io/records/records.h"

#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>

void kz_records_describe(const kz_records *records, char *text, size_t size) {
    static const char *const REASONS[KZ_DROP_REASONS] = {
        [KZ_DROPPED_FILTER] = "by the filter",
        [KZ_DROPPED_SPECIES] = "of other species",
        [KZ_DROPPED_NO_PLACE] = "without coordinates",
        [KZ_DROPPED_CAPTIVE] = "captive or cultivated",
        [KZ_DROPPED_NO_STATUS] = "neither present nor absent",
        [KZ_DROPPED_NO_DATE] = "without a date",
        [KZ_DROPPED_NEVER] = "not yet found",
        [KZ_DROPPED_DATE] = "from other dates",
        [KZ_DROPPED_IMPRECISE_DATE] = "with imprecise dates",
        [KZ_DROPPED_OFF_MAP] = "off the map",
        [KZ_DROPPED_OUTSIDE] = "on cells without data",
        [KZ_DROPPED_IMPRECISE_PLACE] = "less precise than a cell",
        [KZ_DROPPED_ABSENT] = "absent",
    };
    size_t used = records->rows;
    for (int i = 0; i < KZ_DROP_REASONS; i++)
        used -= records->dropped[i];
    snprintf(text, size, "%zu of %zu records used", used, records->rows);
    const char *joint = "; dropped:";
    for (int i = 0; i < KZ_DROP_REASONS; i++)
        if (records->dropped[i]) {
            kz_append(text, size, "%s %zu %s", joint, records->dropped[i], REASONS[i]);
            joint = ",";
        }
}

bool kz_is_present_on(const kz_record *record, kz_date day) {
    return record->present && (record->gone == KZ_NO_DATE || record->gone > day);
}

void kz_records_free(kz_records *records) {
    free(records->records);
    free(records->crs);
    *records = (kz_records){0};
}
