/* Asks GDAL's drivers about a file without letting any of them open it. */
#pragma once

#include <gdal.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The name of the first driver of that kind that recognises the file, is not `allowed`, and is
 * tried before `last`, which may be NULL. NULL if there is none. */
const char *kz_gdal_other_format(const char *path, unsigned kind, const char *const *allowed,
                                 GDALDriverH last);

#ifdef __cplusplus
}
#endif
