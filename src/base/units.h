/* Numbers, distances, durations and directions as people write them. Each is false, and leaves its
 * result unspecified, unless the whole text is understood. */
#pragma once

#include "base/calendar.h"

/* A finite decimal number with a decimal point, whatever the locale. */
bool kz_parse_number(const char *text, double *number);

enum { KZ_NUMBER_TEXT = 32 };

/* Writes what kz_parse_number reads back exactly, and returns `text`. */
char *kz_number_text(double number, char text[KZ_NUMBER_TEXT]);

/* "800 m", "12km", "3 miles"; a bare number is metres. */
bool kz_parse_distance(const char *text, double *metres);

/* "1 month", "2 weeks", "year". It is positive. */
bool kz_parse_duration(const char *text, kz_duration *duration);

/* "NE", "north-east", "45": degrees clockwise from north. */
bool kz_parse_direction(const char *text, double *degrees);
