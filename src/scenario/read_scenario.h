/* kz_scenario_parse in its two halves, for whoever adds keys between them. */
#pragma once

#include "scenario/scenario.h"
#include "scenario/schema/document.h"

/* The keys as given, and not yet checked. With a NULL `text`, it reads the file. */
kz_document *kz_document_read(const char *text, const char *path, const kz_overrides *overrides,
                              kz_error *error);

/* Takes over the document, or NULL. */
kz_scenario *kz_scenario_of(kz_document *document, const kz_notes *notes, kz_error *error);
