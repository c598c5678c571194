/* Esri ASCII grids. GDAL's reader takes a first row that starts with nan for part of the header,
 * reads NA and a missing last value as 0, and ignores surplus values, so it is not used. */
#include "io/gdal.h"
#include "io/raster_file.h"

#include <cpl_conv.h>
#include <cpl_string.h>
#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { WORD = 128 };

typedef struct {
    FILE *stream;
    int rows, cols;
    double nodata;
    long *row_starts; /* where each row begins, as far as the file has been read */
    int known_rows;
} ascii_grid;

static bool next_word(FILE *stream, char word[WORD]) {
    int letter = ' ';
    while (isspace(letter) || letter == 0x1A)
        letter = getc_unlocked(stream);
    size_t length = 0;
    for (; letter != EOF && !isspace(letter); letter = getc_unlocked(stream))
        if (length + 1 < WORD)
            word[length++] = (char)letter;
    word[length] = '\0';
    return length > 0;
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

static bool read_row(ascii_grid *grid, int row, kz_window window, double *values, kz_error *error) {
    char word[WORD];
    for (int col = 0; col < grid->cols; col++) {
        if (!next_word(grid->stream, word))
            return kz_refuse(error,
                             "it ends at row %d, column %d, but its header promises %d rows "
                             "of %d values",
                             row, col, grid->rows, grid->cols);
        bool wanted = row >= window.row && col >= window.col && col < window.col + window.cols;
        if (wanted && !value_of(word, &values[(size_t)(row - window.row) * (size_t)window.cols +
                                              (size_t)(col - window.col)]))
            return kz_refuse(error,
                             "row %d, column %d holds \"%s\", which is not a number. Write "
                             "the NODATA_value where there are no data",
                             row, col, word);
    }
    if (row + 1 == grid->known_rows)
        grid->row_starts[grid->known_rows++] = ftell(grid->stream);
    return row + 1 < grid->rows || !next_word(grid->stream, word) ||
           kz_refuse(error, "it holds more values than the %d rows of %d that its header promises",
                     grid->rows, grid->cols);
}

static bool read_ascii(void *state, int band, kz_window window, double *values, kz_coding *coding,
                       kz_error *error) {
    (void)band;
    ascii_grid *grid = state;
    coding->nodata[0] = grid->nodata;
    int row = window.row < grid->known_rows ? window.row : grid->known_rows - 1;
    if (fseek(grid->stream, grid->row_starts[row], SEEK_SET) != 0)
        return kz_refuse(error, "%s", strerror(errno));
    for (; row < window.row + window.rows; row++)
        if (!read_row(grid, row, window, values, error))
            return false;
    return true;
}

static void close_ascii(void *state) {
    ascii_grid *grid = state;
    if (grid->stream)
        fclose(grid->stream);
    free(grid->row_starts);
    free(grid);
}

enum { NCOLS, NROWS, WEST, SOUTH, FIRST_X, FIRST_Y, CELLSIZE, DX, DY, NODATA, KEYS };

/* Leaves the stream at the first value. */
static bool read_header(FILE *stream, double header[KEYS], kz_error *error) {
    static const char *const keys[] = {"ncols",     "nrows",        "xllcorner", "yllcorner",
                                       "xllcenter", "yllcenter",    "cellsize",  "dx",
                                       "dy",        "nodata_value", NULL};
    for (int key = 0; key < KEYS; key++)
        header[key] = NAN;
    for (;;) {
        char word[WORD];
        long start = ftell(stream);
        next_word(stream, word);
        int key = CSLFindString((char **)keys, word + strspn(word, "\xEF\xBB\xBF"));
        if (key < 0)
            return fseek(stream, start, SEEK_SET) == 0 || kz_refuse(error, "%s", strerror(errno));
        if (!next_word(stream, word) || !value_of(word, &header[key]))
            return kz_refuse(error, "its header's %s is \"%s\", which is not a number", keys[key],
                             word);
    }
}

static bool read_crs(const char *path, kz_raster_file *file, kz_error *error) {
    char *quiet[] = {"EMIT_ERROR_IF_CANNOT_OPEN_FILE=NO", NULL};
    char **lines = CSLLoad2(CPLResetExtension(path, "prj"), 1000, 100000, quiet);
    if (!lines)
        lines = CSLLoad2(CPLResetExtension(path, "PRJ"), 1000, 100000, quiet);
    if (!lines)
        return kz_gdal_adopt_crs(&file->grid, NULL, error);
    OGRSpatialReferenceH crs = OSRNewSpatialReference(NULL);
    file->unit_known = true;
    bool ok = (OSRImportFromESRI(crs, lines) == OGRERR_NONE ||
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
                             .state = grid,
                             .read = read_ascii,
                             .close = close_ascii};
    grid->stream = fopen(source->path, "rb");
    if (!grid->stream)
        return kz_refuse(error, "%s", strerror(errno));
    double header[KEYS];
    if (!read_header(grid->stream, header, error))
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
    file->grid = (kz_grid){grid->rows, grid->cols, west, south + height * grid->rows,
                           width,      height,     1,    NULL};
    grid->row_starts = kz_allocate((size_t)grid->rows + 1, sizeof *grid->row_starts, error);
    if (!grid->row_starts)
        return false;
    grid->row_starts[grid->known_rows++] = ftell(grid->stream);
    return source->crs || read_crs(source->path, file, error);
}
