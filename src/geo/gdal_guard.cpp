/* In C++, as GDAL has no C interface for making a driver. */
#include "geo/gdal_guard.h"

#include <cstring>
#include <gdal_priv.h>

/* The library overlooks prefixes, backslashes and control characters in an address, and does not
 * ask whether a file has that name. Every address has a colon, and none begins with a slash. */
static bool may_be_address(const char *name) {
    return strstr(name, name[0] == '/' ? "://" : ":") != nullptr;
}

static bool is_for_netcdf(GDALOpenInfo *wanted) {
    GDALDriver *netcdf = GetGDALDriverManager()->GetDriverByName("netCDF");
    return netcdf && (!netcdf->pfnIdentify || netcdf->pfnIdentify(wanted) == GDAL_IDENTIFY_TRUE);
}

/* An older GDAL passes over the element, and gives zeros. A VRT's text may stand for its name. */
static bool has_unknown_source(GDALOpenInfo *wanted) {
    if (GDAL_VERSION_NUM >= GDAL_COMPUTE_VERSION(3, 8, 0))
        return false;
    auto header = [&] { return reinterpret_cast<const char *>(wanted->pabyHeader); };
    bool in_file = header() && strstr(header(), "<VRTDataset") && wanted->TryToIngest(1 << 24);
    return strstr(in_file ? header() : wanted->pszFilename, "<ArraySource") != nullptr;
}

static GDALDataset *screen(GDALOpenInfo *wanted) {
    const char *name = wanted->pszFilename;
    /* vrt:// can choose the driver that opens the name within it, and so leave this one out. */
    if (STARTS_WITH_CI(name, "vrt://") || (may_be_address(name) && is_for_netcdf(wanted)))
        CPLError(CE_Failure, CPLE_OpenFailed, "%s is not the plain name of a local file", name);
    else if (has_unknown_source(wanted))
        CPLError(CE_Failure, CPLE_OpenFailed, "a VRT's ArraySource needs GDAL 3.8 or later");
    return nullptr;
}

void kz_gdal_register_guard() {
    auto *guard = new GDALDriver;
    guard->SetDescription("kudzu");
    for (const char *kind : {GDAL_DCAP_RASTER, GDAL_DCAP_MULTIDIM_RASTER, GDAL_DCAP_VECTOR})
        guard->SetMetadataItem(kind, "YES");
    guard->pfnOpen = screen;
    GetGDALDriverManager()->RegisterDriver(guard);
}
