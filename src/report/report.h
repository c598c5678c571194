/* One web page that shows results side by side and needs no other file. */
#pragma once

#include "base/json.h"
#include "io/temporary_file.h"
#include "report/report_words.h"
#include "result/reader.h"

enum { KZ_MAX_REPORTED = 12 };

/* Writes and commits the temporary file. Runs, forecasts and other studies may come in any order.
 * `words` may be NULL, which leaves them to the results' scenarios. */
bool kz_report(kz_result *const *results, int count, const kz_report_words *words,
               kz_temporary_file *temporary, kz_error *error);

/* A part adds keys to the page's data, for a section in page/ to show. `entries` has an object for
 * each result. report.c lists the parts. */
typedef bool kz_report_part(kz_result *const *results, int count, json_t *entries, kz_error *error);
kz_report_part kz_report_plans, kz_report_series, kz_report_sites, kz_report_spread;

kz_report_part kz_report_findings, kz_report_headlines;

/* The same for the maps, with what the author draws over them. */
bool kz_report_maps(kz_result *const *results, int count, const struct kz_overlay_options *overlay,
                    json_t *entries, kz_error *error);

/* Makes the entries of calibrations, sweeps and searches. */
kz_report_part kz_report_studies;

/* {step, day}; the day is null without a calendar. */
json_t *kz_report_moment(const kz_result *result, int step);

/* The i-th of `picked` indices spread evenly over `count`, both ends included. */
int kz_report_pick(int i, int picked, int count);
