#include "io/raster/stated_length.h"

#include <cpl_vsi.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* Positions are doubles, which no product of a damaged header overflows. */
typedef struct {
    VSILFILE *stream;
    double size, at;
    double needed; /* the end of the furthest thing that was named so far */
    double taken;  /* bytes read. More than the size means that the headers go round in a circle */
    bool low_byte_first;
} cursor;

static bool goes_on(const cursor *file) {
    return file->needed <= file->size && file->taken <= 2 * file->size;
}

static void need(cursor *file, double end) {
    file->needed = fmax(file->needed, end);
}

static size_t peek(const cursor *file, void *bytes, size_t count) {
    if (file->at >= file->size || VSIFSeekL(file->stream, (vsi_l_offset)file->at, SEEK_SET) != 0)
        return 0;
    return VSIFReadL(bytes, 1, count, file->stream);
}

/* An unsigned number of up to 8 bytes. Those beyond the file's end are 0. */
static double take(cursor *file, int width) {
    unsigned char bytes[8] = {0};
    peek(file, bytes, (size_t)width);
    file->at += width;
    file->taken += width;
    need(file, file->at);
    double number = 0;
    for (int i = 0; i < width; i++)
        number = number * 256 + bytes[file->low_byte_first ? width - 1 - i : i];
    return number;
}

static double take_at(cursor *file, double at, int width) {
    file->at = at;
    return take(file, width);
}

/* A count of things in the file, so never more than its size. */
static size_t take_count(cursor *file, int width) {
    double count = take(file, width);
    need(file, count);
    return goes_on(file) ? (size_t)count : 0;
}

typedef struct {
    double at, count;
    int width;
} tiff_list;

enum { STRIP_OFFSETS = 273, STRIP_BYTES = 279, TILE_OFFSETS = 324, TILE_BYTES = 325 };

static void need_last_block(cursor *file, tiff_list offsets, tiff_list lengths) {
    double start = 0;
    double last = 0;
    file->at = offsets.at;
    for (size_t i = 0; (double)i < fmin(offsets.count, lengths.count) && goes_on(file); i++) {
        double offset = take(file, offsets.width);
        last = offset > start ? (double)i : last;
        start = fmax(start, offset);
    }
    if (start > 0)
        need(file, start + take_at(file, lengths.at + last * lengths.width, lengths.width));
}

/* Gives where the next directory lies: that of a mask, an overview or another page. */
static double read_tiff_directory(cursor *file, int word) {
    static const int widths[] = {0, 1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8, 4, 0, 0, 8, 8, 8};
    tiff_list offsets = {0};
    tiff_list lengths = {0};
    for (size_t left = take_count(file, word == 8 ? 8 : 2); left > 0 && goes_on(file); left--) {
        int tag = (int)take(file, 2);
        size_t type = (size_t)take(file, 2);
        tiff_list list = {.count = take(file, word),
                          .width = type < sizeof widths / sizeof *widths ? widths[type] : 0};
        list.at = file->at;
        double elsewhere = take(file, word);
        list.at = list.count * list.width > word ? elsewhere : list.at;
        need(file, list.at + list.count * list.width);
        if (list.width && (tag == STRIP_OFFSETS || tag == TILE_OFFSETS))
            offsets = list;
        if (list.width && (tag == STRIP_BYTES || tag == TILE_BYTES))
            lengths = list;
    }
    double next = take(file, word);
    need_last_block(file, offsets, lengths);
    return next;
}

static void read_tiff(cursor *file, bool low_byte_first) {
    file->low_byte_first = low_byte_first;
    int word = take_at(file, 2, 2) == 43 ? 8 : 4;
    file->at = take_at(file, word, word);
    while (file->at > 0 && goes_on(file))
        file->at = read_tiff_directory(file, word);
}

static double padded(double bytes) {
    return 4 * ceil(bytes / 4);
}

static int take_netcdf_width(cursor *file) {
    static const int widths[] = {0, 1, 1, 2, 4, 4, 8, 1, 2, 4, 8, 8};
    size_t type = (size_t)take(file, 4);
    return type < sizeof widths / sizeof *widths ? widths[type] : 0;
}

static void skip_netcdf_values(cursor *file, int word, int width) {
    double count = take(file, word);
    file->at += padded(count * width);
}

static size_t begin_netcdf_list(cursor *file, int word) {
    file->at += 4;
    return take_count(file, word);
}

static void skip_netcdf_attributes(cursor *file, int word) {
    for (size_t left = begin_netcdf_list(file, word); left > 0 && goes_on(file); left--) {
        skip_netcdf_values(file, word, 1);
        skip_netcdf_values(file, word, take_netcdf_width(file));
    }
}

/* A record holds one slice of each variable along the unlimited dimension, whose length is 0. */
static void read_classic_netcdf(cursor *file, int version) {
    int word = version == 5 ? 8 : 4;
    double records = take_at(file, 4, word);
    size_t dimension_count = begin_netcdf_list(file, word);
    double *lengths = calloc(dimension_count + 1, sizeof *lengths);
    if (!lengths)
        return;
    for (size_t i = 0; i < dimension_count && goes_on(file); i++) {
        skip_netcdf_values(file, word, 1);
        lengths[i] = take(file, word);
    }
    skip_netcdf_attributes(file, word);
    double record_bytes = 0;
    double first_record_end = 0;
    for (size_t left = begin_netcdf_list(file, word); left > 0 && goes_on(file); left--) {
        skip_netcdf_values(file, word, 1);
        double bytes = 1;
        bool in_records = false;
        for (size_t rank = take_count(file, word); rank > 0 && goes_on(file); rank--) {
            double length = lengths[(size_t)fmin(take(file, word), (double)dimension_count)];
            in_records |= length == 0;
            bytes *= fmax(length, 1);
        }
        skip_netcdf_attributes(file, word);
        bytes *= take_netcdf_width(file);
        file->at += word;
        double end = take(file, version == 1 ? 4 : 8) + bytes;
        if (!in_records) {
            need(file, end);
            continue;
        }
        /* A record of one variable alone is not padded. */
        record_bytes = record_bytes == 0 ? bytes : padded(record_bytes) + padded(bytes);
        first_record_end = fmax(first_record_end, end);
    }
    free(lengths);
    /* A file that was streamed has all ones there. */
    if (records > 0 && records < ldexp(1, 8 * word) - 1)
        need(file, first_record_end + (records - 1) * record_bytes);
}

static void read_hdf5(cursor *file) {
    file->low_byte_first = true;
    double version = take_at(file, 8, 1);
    double word = take_at(file, version < 2 ? 13 : 9, 1);
    if (word <= 8)
        need(file, take_at(file, (version < 2 ? 24 + 4 * version : 12) + 2 * word, (int)word));
}

/* Of a GeoPackage. The count of pages is stale if the two counts of changes differ. */
static void read_sqlite(cursor *file) {
    double page = take_at(file, 16, 2);
    double changes = take_at(file, 24, 4);
    if (take_at(file, 92, 4) == changes)
        need(file, (page == 1 ? 65536 : page) * take_at(file, 28, 4));
}

/* Moves to the next message and gives its edition, or 0. Padding or a bulletin's heading may lie
 * before it. */
static int find_grib_message(cursor *file) {
    unsigned char bytes[1024];
    size_t count = peek(file, bytes, sizeof bytes);
    for (size_t i = 0; i + 8 <= count; i++)
        if (memcmp(bytes + i, "GRIB", 4) == 0 && (bytes[i + 7] == 1 || bytes[i + 7] == 2)) {
            file->at += (double)i;
            return bytes[i + 7];
        }
    return 0;
}

static void read_grib(cursor *file) {
    enum { LARGE = 1 << 23, END_MARK = 0x37373737 };
    for (int edition; goes_on(file) && (edition = find_grib_message(file));) {
        double start = file->at;
        double length = edition == 1 ? take_at(file, start + 4, 3) : take_at(file, start + 8, 8);
        /* ECMWF counts a large message of edition 1 in 120 bytes, rounded up. */
        if (edition == 1 && length > LARGE &&
            (start + length > file->size || take_at(file, start + length - 4, 4) != END_MARK))
            length = (length - LARGE - 1) * 120;
        file->at = start + fmax(length, 8);
        need(file, file->at);
    }
}

/* Each node has five links, to the next, the last, its parent, a child and its data, and then the
 * size of that data. */
static void read_erdas_nodes(cursor *file, double node, int depth) {
    while (node > 0 && depth < 32 && goes_on(file)) {
        double child = take_at(file, node + 12, 4);
        double data = take(file, 4);
        need(file, data + take(file, 4));
        read_erdas_nodes(file, child, depth + 1);
        node = take_at(file, node, 4);
    }
}

static bool starts(const char *bytes, const char *mark) {
    return memcmp(bytes, mark, 4) == 0;
}

static cursor open_cursor(const char *path) {
    cursor file = {.stream = VSIFOpenL(path, "rb"), .size = NAN};
    if (file.stream && VSIFSeekL(file.stream, 0, SEEK_END) == 0)
        file.size = (double)VSIFTellL(file.stream);
    return file;
}

double kz_real_length(const char *path) {
    cursor file = open_cursor(path);
    if (file.stream)
        VSIFCloseL(file.stream);
    return file.size;
}

double kz_stated_length(const char *path) {
    cursor file = open_cursor(path);
    if (!file.stream)
        return 0;
    char start[4] = {0};
    peek(&file, start, sizeof start);
    if (starts(start, "II*\0") || starts(start, "II+\0") || starts(start, "MM\0*") ||
        starts(start, "MM\0+"))
        read_tiff(&file, *start == 'I');
    else if (starts(start, "CDF\1") || starts(start, "CDF\2") || starts(start, "CDF\5"))
        read_classic_netcdf(&file, start[3]);
    else if (starts(start, "\x89HDF"))
        read_hdf5(&file);
    else if (starts(start, "SQLi"))
        read_sqlite(&file);
    else
        read_grib(&file);
    VSIFCloseL(file.stream);
    return file.needed;
}

double kz_stated_erdas_length(const char *path) {
    cursor file = open_cursor(path);
    if (!file.stream)
        return 0;
    file.low_byte_first = true;
    read_erdas_nodes(&file, take_at(&file, take_at(&file, 16, 4) + 8, 4), 0);
    VSIFCloseL(file.stream);
    return file.needed;
}
