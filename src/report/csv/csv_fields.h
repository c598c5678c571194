/* One field of a CSV file, without its comma. */
#pragma once

#include <stdio.h>

/* As few digits as give the same double back; nothing for NaN. */
void kz_csv_number(FILE *file, double number);

/* A spreadsheet would take text that begins with =, +, - or @ for a formula, so that gets an
 * apostrophe first. */
void kz_csv_text(FILE *file, const char *text);
