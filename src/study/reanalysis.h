/* New window statistics and levels for a stored result. */
#pragma once

#include "engine/analysis.h"
#include "io/disk.h"
#include "result/reader.h"

/* Gives a copy of `result` in which the maps that `analysis` asks for are made afresh, a snapshot
 * at a time. With a new window, the series of the old one's maxima are left out. It is written to
 * `path`, or kept in memory if that is NULL. `seen` is what the caller found there. */
kz_result *kz_reanalyse(kz_result *result, const kz_analysis *analysis, kz_backend *backend,
                        int threads, const char *path, kz_file_stamp seen, kz_error *error);
