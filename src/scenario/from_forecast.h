/* A scenario whose `posterior` is a forecast's, which gives it a grid and a model. */
#pragma once

#include "scenario/reader.h"

/* Its `posterior.kind` says so, which keeps its text readable without the file. */
bool kz_is_from_forecast(const kz_document *document);

/* Whether it says itself where the cells lie. */
bool kz_gives_grid(const kz_document *document);

/* For such a scenario alone: refuses keys that the fitted model would override, once they are read.
 */
bool kz_read_from_forecast(kz_reader *reader, const kz_value *top);
