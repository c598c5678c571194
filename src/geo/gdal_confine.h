/* Keeps a colleague's files from reaching a server or running code through GDAL, and leaves GDAL as
 * it is for the program that kudzu is part of. gdal_open.h covers what a thread's options cannot.
 */
#pragma once

#include <stdbool.h>

#define KZ_TRUST "KUDZU_TRUST_FILES"
#define KZ_TRUST_REMEDY "If you trust the scenario and its files, set " KZ_TRUST "=1"

/* Whether the user has lifted the limits, by setting KZ_TRUST to 1 in the environment. */
bool kz_gdal_trusting(void);

/* Between these GDAL prints nothing on this thread and keeps its last message, and the thread has
 * options that close the network. They nest, and the outermost puts back the thread's options and
 * last error. */
void kz_gdal_enter(void);
void kz_gdal_leave(void);

/* Registers GDAL's drivers, unless the host program has chosen some. */
void kz_gdal_start(void);
