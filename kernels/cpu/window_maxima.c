/* The largest window statistics, tile by tile, within the rectangle around each one's occupants. */
#include "kernels/model/observe/window_maxima.h"

#include "kernels/cpu/cpu.h"
#include "kernels/cpu/window_maxima.h"

enum { COLUMNS = KZ_TILE_COLS + 2 * KZ_TILE_WINDOW_REACH + 1, GROUP = 16 };

/* Of GROUP cells. Adding 1 turns both 0 and the mark of an outside cell into less than 2. */
KZ_RULE bool group_holds_anyone(kz_plane counts, size_t cell) {
    uint8_t narrow = 0;
    uint32_t wide = 0;
    for (int i = 0; i < GROUP; i++)
        if (counts.type == KZ_UINT8)
            narrow |= (uint8_t)(kz_count_at(counts, cell + i) + 1);
        else
            wide |= (kz_count_at(counts, cell + i) + 1) & kz_outside(counts.type);
    return (narrow | wide) > 1;
}

/* The cells of a tile whose windows may hold anyone. It may have no rows. */
KZ_RULE kz_rectangle near_occupants(const kz_window *window, kz_plane counts, kz_tile tile) {
    kz_shape shape = window->shape;
    shape.wrap = false;
    kz_rectangle found = {INT32_MAX / 2, INT32_MAX / 2, INT32_MIN / 2, INT32_MIN / 2};
    for (int neighbour = 0; neighbour < KZ_NEIGHBOURS; neighbour++) {
        if (!kz_neighbour_flagged(window->live, &shape, tile, neighbour))
            continue;
        kz_rectangle part = kz_margin_in(&shape, tile, neighbour, window->reach,
                                         (window->reach + GROUP - 1) / GROUP * GROUP);
        for (int row = part.top; row < part.bottom; row++)
            for (int col = part.west; col < part.east; col += GROUP)
                if (group_holds_anyone(counts, kz_cell(&shape, row, col)))
                    found = (kz_rectangle){row < found.top ? row : found.top,
                                           col < found.west ? col : found.west,
                                           row < found.bottom ? found.bottom : row + 1,
                                           col < found.east ? found.east : col + GROUP};
    }
    return kz_overlap(kz_widened(found, window->reach, window->reach),
                      kz_cells_of_neighbour(&shape, tile, KZ_ITSELF));
}

/* The moments of the columns from the one before a rectangle's first window. */
typedef struct {
    uint64_t words[KZ_WIDE_WORDS][COLUMNS];
    int first, west, east; /* in the map: the column of the first, and those that are summed */
} column_moments;

KZ_RULE int words_for(kz_type type) {
    return type == KZ_UINT8 ? KZ_NARROW_WORDS : KZ_WIDE_WORDS;
}

/* Adds a row, or with a `sign` of -1 takes it away. */
KZ_RULE void slide_row(const kz_shape *shape, kz_plane counts, int row, int sign,
                       column_moments *restrict columns) {
    if (row < 0 || row >= shape->rows)
        return;
    size_t start = kz_cell(shape, row, columns->west);
    int count = columns->east - columns->west;
    for (int word = 0; word < words_for(counts.type); word++) {
        uint64_t *restrict sums = columns->words[word] + (columns->west - columns->first);
        for (int i = 0; i < count; i++)
            sums[i] += (uint64_t)sign *
                       kz_packed_moments(kz_count_at(counts, start + i), counts.type, word);
    }
}

KZ_RULE void raise_by_row(const kz_window *window, kz_plane counts, size_t first, int cols,
                          const column_moments *columns, kz_window_maxima *maxima) {
    int words = words_for(counts.type);
    int side = 2 * window->reach + 1;
    uint32_t whole = kz_whole_window(window);
    uint64_t packed[KZ_WIDE_WORDS] = {0};
    for (int word = 0; word < words; word++)
        for (int col = 0; col < side; col++)
            packed[word] += columns->words[word][col];
    for (int col = 0; col < cols; col++) {
        for (int word = 0; word < words; word++)
            packed[word] += columns->words[word][col + side] - columns->words[word][col];
        /* The centre of a whole window is inside. */
        if (packed[0] >> KZ_CELLS_BIT == whole ||
            (kz_holds_anyone(packed[0]) && kz_is_inside(counts, first + col)))
            kz_raise_maxima(maxima, packed, words, whole);
    }
}

/* `type` repeats that of the counts, so that a caller can make it a constant. */
KZ_RULE kz_window_statistics largest_in(const kz_window *window, kz_type type, kz_tile tile) {
    const kz_shape *shape = &window->shape;
    kz_plane counts = {window->counts.cells, type};
    int reach = window->reach;
    kz_rectangle cells = near_occupants(window, counts, tile);
    if (cells.top >= cells.bottom)
        return (kz_window_statistics){0, 0};
    column_moments columns = {.first = cells.west - reach - 1,
                              .west = kz_held_within(cells.west - reach, 0, shape->pitch),
                              .east = kz_held_within(cells.east + reach, 0, shape->pitch)};
    kz_window_maxima maxima = {0};
    for (int row = cells.top - reach; row < cells.top + reach; row++)
        slide_row(shape, counts, row, 1, &columns);
    for (int row = cells.top; row < cells.bottom; row++) {
        slide_row(shape, counts, row + reach, 1, &columns);
        raise_by_row(window, counts, kz_cell(shape, row, cells.west), cells.east - cells.west,
                     &columns, &maxima);
        slide_row(shape, counts, row - reach, -1, &columns);
    }
    return kz_largest_statistics(&maxima, kz_whole_window(window));
}

static kz_window_statistics largest_in_tile(const kz_window *window, kz_tile tile) {
    if (window->counts.type == KZ_UINT8)
        return largest_in(window, KZ_UINT8, tile);
    return window->counts.type == KZ_UINT16 ? largest_in(window, KZ_UINT16, tile)
                                            : largest_in(window, KZ_UINT32, tile);
}

void kz_cpu_window_maxima(const kz_backend *backend, const kz_window *window) {
    const kz_shape *shape = &window->shape;
    int across = kz_tiles_across(shape);
    int count = kz_tile_count(shape);
    float mean = window->maxima[0];
    float variance = window->maxima[1];
#pragma omp parallel for schedule(dynamic, 4) num_threads(kz_cpu_threads(backend, shape))          \
    reduction(max                                                                                  \
              : mean, variance)
    for (int index = 0; index < count; index++) {
        kz_window_statistics largest =
            largest_in_tile(window, kz_tile_at(shape, index / across, index % across));
        mean = largest.mean > mean ? largest.mean : mean;
        variance = largest.variance > variance ? largest.variance : variance;
    }
    window->maxima[0] = mean;
    window->maxima[1] = variance;
}
