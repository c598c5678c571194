/* How a build without GDAL says so. */
#pragma once

#include "base/error.h"

/* `what` is a literal that reads as the subject of "needs GDAL". */
#define kz_needs_gdal(error, what)                                                                 \
    kz_refuse(error, what " needs GDAL, and this kudzu was built without it; install libgdal-dev " \
                          "and build it again")
