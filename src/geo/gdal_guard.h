/* The netCDF library fetches addresses by itself, past GDAL's own file systems. */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

/* Registers a driver that keeps from it every name but a local file's, and refuses a VRT that
 * this GDAL would misread. GDAL tries drivers in the order of their registration, and stops at one
 * that reports a failure. */
void kz_gdal_register_guard(void);

#ifdef __cplusplus
}
#endif
