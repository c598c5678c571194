/* What a report's author adds to it. */
#pragma once

#include "base/json.h"
#include "result/reader.h"

/* Each may be NULL. A blank line ends a paragraph of the text. */
typedef struct {
    const char *title, *author, *text, *currency;
    const struct kz_overlay_options *overlay;
} kz_report_words;

/* {title, author, text, currency}: each as given, or else as in the `report` group of
 * the first result whose scenario has it. Refuses results in different currencies. */
json_t *kz_report_choose_words(const kz_report_words *given, kz_result *const *results, int count,
                               kz_error *error);

/* A file of plain text as UTF-8, which the caller frees. */
char *kz_report_read_text(const char *path, kz_error *error);
