/* Keeps a colleague's files from reaching a server or running code through GDAL. */
#pragma once

#include <stdbool.h>

#define KZ_TRUST "KUDZU_TRUST_FILES"
#define KZ_TRUST_REMEDY "If you trust the scenario and its files, set " KZ_TRUST "=1"

/* Whether the user has lifted the limits, by setting KZ_TRUST to 1 in the environment. */
bool kz_gdal_trusting(void);

/* Starts GDAL, once, with local formats alone and no way to the network. This holds for the whole
 * process. Checking a scenario's own paths would not do: a map's side files can name other maps. */
void kz_gdal_start(void);
