/* In C++, as GDALIdentifyDriver opens a file with each driver that has no other way to tell. */
#include "geo/gdal_identify.h"

#include <gdal_priv.h>

static bool recognises(GDALDriver *driver, GDALOpenInfo *file) {
    if (driver->pfnIdentifyEx)
        return driver->pfnIdentifyEx(driver, file) > 0;
    if (driver->pfnIdentify)
        return driver->pfnIdentify(file) > 0;
    /* Of the drivers that cannot be asked, this one follows the names in a file. */
    const char *extension = strrchr(file->pszFilename, '.');
    return EQUAL(driver->GetDescription(), "ILWIS") && extension &&
           (EQUAL(extension, ".mpl") || EQUAL(extension, ".mpr"));
}

const char *kz_gdal_other_format(const char *path, unsigned kind, const char *const *allowed,
                                 GDALDriverH last) {
    GDALOpenInfo file(path, static_cast<int>(kind));
    const char *capability = kind == GDAL_OF_RASTER ? GDAL_DCAP_RASTER : GDAL_DCAP_MULTIDIM_RASTER;
    for (int i = 0; i < GDALGetDriverCount() && GDALGetDriver(i) != last; i++) {
        GDALDriver *driver = GDALDriver::FromHandle(GDALGetDriver(i));
        if (CSLFindString(allowed, driver->GetDescription()) < 0 &&
            driver->GetMetadataItem(capability) && recognises(driver, &file))
            return driver->GetDescription();
    }
    return nullptr;
}
