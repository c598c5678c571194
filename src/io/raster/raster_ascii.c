/* Esri's and GRASS's ASCII grids. GDAL's reader takes a first row that starts with nan for part of
 * the header, reads NA, * and a missing last value as 0, and ignores surplus values, so it is not
 * used. */
#include "base/numerics.h"
#include "base/text.h"
#include "base/vectorised.h"
#include "geo/gdal.h"
#include "io/mapped_text.h"
#include "io/raster/raster_file.h"

#include <cpl_conv.h>
#include <cpl_minixml.h>
#include <cpl_string.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { WORD = 128, STRETCH = 256, PARALLEL_CELLS = 1 << 16, HELD_BYTES = 16 << 20 };

typedef struct {
    kz_mapped_text text;
    int rows, cols;
    double nodata, scale;
    const char **row_starts; /* the gap before each row, as far as the file has been read */
    int known_rows;
} ascii_grid;

static bool is_gap(char letter) {
    return (unsigned char)letter <= ' ';
}

static const char *skip_gap(const char *at, const char *end) {
    while (at < end && is_gap(*at))
        at++;
    return at;
}

/* Returns what follows the word, which is empty at the file's end. */
static const char *next_word(const char *at, const char *end, char word[WORD]) {
    size_t length = 0;
    for (at = skip_gap(at, end); at < end && !is_gap(*at); at++)
        if (length + 1 < WORD)
            word[length++] = *at;
    word[length] = '\0';
    return at;
}

/* `at` is not within a word. Leaves in `words` how many the text lacks. */
KZ_VECTORISED
static const char *skip_words(const char *at, const char *end, int *words) {
    for (; *words > STRETCH / 2 && end - at > STRETCH; at += STRETCH) {
        unsigned char ends = 0;
        for (int i = 0; i < STRETCH; i++)
            ends += !is_gap(at[i]) & is_gap(at[i + 1]);
        *words -= ends;
    }
    for (; *words > 0 && at < end; at++)
        *words -= !is_gap(*at) && (at + 1 == end || is_gap(at[1]));
    return at;
}

static bool value_of(const char *word, double *value) {
    static const char *const blanks[] = {"nan",     "-nan",     "na",      "null",   "*",
                                         "1.#qnan", "-1.#qnan", "-1.#ind", "1.#inf", "-1.#inf",
                                         "inf",     "-inf",     NULL};
    char *end = NULL;
    *value = CPLStrtodDelim(word, &end, strchr(word, ',') ? ',' : '.');
    if (*end == '\0' && isfinite(*value))
        return true;
    *value = NAN;
    return CSLFindString((char **)blanks, word) >= 0;
}

/* Rows are told by counting values, as lines may break anywhere. Only the count at the file's end
 * shows that no row has slipped, so all are found, however few are read. */
static bool find_rows(ascii_grid *grid, kz_error *error) {
    const char *end = grid->text.end;
    const char *released = grid->text.start;
    for (; grid->known_rows <= grid->rows; grid->known_rows++) {
        int row = grid->known_rows - 1;
        int lacking = grid->cols;
        const char *next = skip_words(grid->row_starts[row], end, &lacking);
        if (lacking)
            return kz_refuse(error,
                             "it ends at row %d, column %d, but its header promises %d rows "
                             "of %d values",
                             row, grid->cols - lacking, grid->rows, grid->cols);
        if (row + 1 == grid->rows && skip_gap(next, end) < end)
            return kz_refuse(error,
                             "it holds more values than the %d rows of %d that its header promises",
                             grid->rows, grid->cols);
        grid->row_starts[row + 1] = next;
        if (next - released > HELD_BYTES) {
            kz_text_release(&grid->text);
            released = next;
        }
    }
    return true;
}

static bool read_row(const ascii_grid *grid, int row, kz_raster_window window, double *values,
                     kz_error *error) {
    const char *end = grid->text.end;
    const char *at = skip_words(grid->row_starts[row], end, &(int){window.col});
    values += (size_t)(row - window.row) * (size_t)window.cols;
    for (int col = 0; col < window.cols; col++) {
        const char *start = skip_gap(at, end);
        at = kz_read_decimal(start, end, &values[col]);
        if (at && (at == end || is_gap(*at)) && isfinite(values[col]))
            continue;
        char word[WORD];
        at = next_word(start, end, word);
        if (!value_of(word, &values[col]))
            return kz_refuse(error,
                             "row %d, column %d holds \"%s\", which is not a number. Write "
                             "the NODATA_value where there are no data",
                             row, window.col + col, word);
    }
    return true;
}

static bool read_ascii(void *state, int band, kz_raster_window window, double *values,
                       kz_coding *coding, kz_error *error) {
    (void)band;
    ascii_grid *grid = state;
    coding->nodata[0] = grid->nodata;
    coding->scale = grid->scale;
    int end = window.row + window.rows;
    if (!find_rows(grid, error))
        return false;
    int bad = end;
    // clang-format off
#pragma omp parallel for reduction(min : bad) if ((double)window.rows * window.cols > PARALLEL_CELLS)
    // clang-format on
    for (int row = window.row; row < end; row++) {
        kz_error ignored;
        if (row < bad && !read_row(grid, row, window, values, &ignored))
            bad = row;
    }
    kz_text_release(&grid->text);
    return bad == end || read_row(grid, bad, window, values, error);
}

static void close_ascii(void *state) {
    ascii_grid *grid = state;
    kz_text_unmap(&grid->text);
    free((void *)grid->row_starts);
    free(grid);
}

// clang-format off
enum { NCOLS, NROWS, WEST, SOUTH, FIRST_X, FIRST_Y, CELLSIZE, DX, DY, NODATA, EAST, NORTH,
       MULTIPLIER, TYPE, KEYS };

/* Those with a colon are GRASS's. */
static const char *const KEY_NAMES[KEYS] = {
    "ncols|cols:", "nrows|rows:", "xllcorner|west:", "yllcorner|south:", "xllcenter|xllcentre",
    "yllcenter|yllcentre", "cellsize", "dx", "dy", "nodata_value|nodata|null:", "east:", "north:",
    "multiplier:", "type:"};
// clang-format on

/* Moves `at` past the key, or gives -1 if none comes next. */
static int read_key(const char **at, const char *end, char word[WORD]) {
    const char *start = *at;
    if (end - start >= 3 && memcmp(start, "\xEF\xBB\xBF", 3) == 0)
        start += 3;
    start = skip_gap(start, end);
    next_word(start, end, word);
    char *colon = strchr(word, ':');
    if (colon)
        colon[1] = '\0';
    for (int key = 0; key < KEYS; key++)
        if (kz_is_among(word, KEY_NAMES[key])) {
            *at = start + strlen(word);
            return key;
        }
    return -1;
}

bool kz_starts_ascii_grid(const char *text) {
    char word[WORD];
    return read_key(&text, text + strlen(text), word) >= 0;
}

/* Moves `at` past it. */
static bool read_header(const char **at, const char *end, double header[KEYS], kz_error *error) {
    for (int key = 0; key < KEYS; key++)
        header[key] = NAN;
    header[NODATA] = -9999; /* as Esri's format has it */
    header[MULTIPLIER] = 1;
    char name[WORD];
    for (int key; (key = read_key(at, end, name)) >= 0;) {
        char word[WORD];
        *at = next_word(*at, end, word);
        if (key != TYPE && (!*word || !value_of(word, &header[key])))
            return kz_refuse(error, "its header's %s is \"%s\", which is not a number", name, word);
    }
    if (isnan(header[CELLSIZE]) && !isnan(header[EAST] + header[NORTH])) {
        header[DX] = (header[EAST] - header[WEST]) / header[NCOLS];
        header[DY] = (header[NORTH] - header[SOUTH]) / header[NROWS];
    }
    return true;
}

/* Programs other than Esri's also write a BOM, or the newer WKT. */
static bool import_prj(OGRSpatialReferenceH crs, char **lines) {
    size_t mark = strspn(*lines, "\xEF\xBB\xBF");
    memmove(*lines, *lines + mark, strlen(*lines + mark) + 1);
    if (OSRImportFromESRI(crs, lines) == OGRERR_NONE)
        return true;
    char text[1 << 14] = "";
    for (; *lines; lines++)
        kz_append(text, sizeof text, "%s", *lines);
    return OSRImportFromWkt(crs, &(char *){text}) == OGRERR_NONE;
}

/* Where ArcGIS and QGIS note a CRS that was assigned later. */
static bool read_assigned_crs(const char *path, kz_raster_file *file, kz_error *error) {
    CPLXMLNode *notes = CPLParseXMLFile(CPLSPrintf("%s.aux.xml", path));
    const char *text = CPLGetXMLValue(notes, "=PAMDataset.SRS", "");
    file->unit_known = *text;
    bool ok = *text ? kz_grid_set_crs(&file->grid, text, error)
                    : kz_gdal_adopt_crs(&file->grid, NULL, error);
    CPLDestroyXMLNode(notes);
    return ok;
}

static bool read_crs(const char *path, kz_raster_file *file, kz_error *error) {
    char *quiet[] = {"EMIT_ERROR_IF_CANNOT_OPEN_FILE=NO", NULL};
    char **lines = CSLLoad2(CPLResetExtension(path, "prj"), 1000, 100000, quiet);
    if (!lines)
        lines = CSLLoad2(CPLResetExtension(path, "PRJ"), 1000, 100000, quiet);
    if (!lines)
        return read_assigned_crs(path, file, error);
    OGRSpatialReferenceH crs = OSRNewSpatialReference(NULL);
    file->unit_known = true;
    bool ok = (import_prj(crs, lines) ||
               kz_refuse(error, "the .prj file beside it holds no CRS. Give the layer a crs")) &&
              kz_gdal_adopt_crs(&file->grid, crs, error);
    OSRRelease(crs);
    CSLDestroy(lines);
    return ok;
}

static bool is_side(double cells) {
    return cells >= 1 && cells <= 1e8 && cells == floor(cells);
}

bool kz_open_ascii(const kz_raster_source *source, kz_raster_file *file, kz_error *error) {
    ascii_grid *grid = kz_allocate(1, sizeof *grid, error);
    if (!grid)
        return false;
    *file = (kz_raster_file){.placed = true,
                             .bands = 1,
                             .block_rows = 1,
                             .finds_own_cut = true,
                             .state = grid,
                             .read = read_ascii,
                             .close = close_ascii};
    if (!kz_text_map(&grid->text, source->path, error))
        return false;
    const char *body = grid->text.start;
    double header[KEYS];
    if (!read_header(&body, grid->text.end, header, error))
        return false;
    double width = isnan(header[DX]) ? header[CELLSIZE] : header[DX];
    double height = isnan(header[DY]) ? header[CELLSIZE] : header[DY];
    double west = isnan(header[WEST]) ? header[FIRST_X] - width / 2 : header[WEST];
    double south = isnan(header[SOUTH]) ? header[FIRST_Y] - height / 2 : header[SOUTH];
    if (!is_side(header[NROWS]) || !is_side(header[NCOLS]) || !(width > 0 && height > 0) ||
        isnan(west + south))
        return kz_refuse(error, "its header needs ncols, nrows and cellsize above 0, and xllcorner "
                                "and yllcorner");
    grid->rows = (int)header[NROWS];
    grid->cols = (int)header[NCOLS];
    grid->nodata = header[NODATA];
    grid->scale = header[MULTIPLIER];
    file->grid = (kz_grid){grid->rows, grid->cols, west, south + height * grid->rows,
                           width,      height,     1,    NULL};
    grid->row_starts =
        (const char **)kz_allocate((size_t)grid->rows + 1, sizeof *grid->row_starts, error);
    if (!grid->row_starts)
        return false;
    grid->row_starts[grid->known_rows++] = body;
    return source->crs || read_crs(source->path, file, error);
}
