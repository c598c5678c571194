/* The maxima that are found around the live tiles are those of the whole maps of windows. */
#include "support/testing.h"

#include "kernels/model/observe/window.h"
#include "support/sparse_maps.h"

enum { CASES = 240 };

static void find_maxima(sent_memory *sent, kz_window pass, float maxima[2]) {
    kz_backend *backend = sent->backend;
    pass.maxima = send_memory(sent, NULL, 2 * sizeof *maxima);
    backend->window(backend, &pass);
    backend->download(backend, maxima, 0, pass.maxima, 0, 2 * sizeof *maxima, 1);
}

static void sparse_maxima_are_those_of_the_whole_map(void **state) {
    static const int reaches[] = {0, 1, 2, 3, 4, 4, 7, 17, 32, 33, 70};
    static sparse_map map;
    for (int number = 0; number < CASES; number++) {
        draw_sparse_map(&map, number);
        sent_memory sent = {.backend = *state};
        kz_window pass = {map.shape, map.counts, .reach = reaches[number % 11]};
        pass.counts.cells = send_memory(&sent, map.cells, sizeof map.cells);
        pass.scratch = send_memory(&sent, NULL, kz_window_scratch_bytes(&pass.shape, pass.reach));
        float expected[2];
        float found[2];
        find_maxima(&sent, pass, expected);
        pass.live = send_memory(&sent, map.live, sizeof map.live);
        find_maxima(&sent, pass, found);
        release_sent(&sent);
        assert_true(expected[0] > 0);
        assert_memory_equal(found, expected, sizeof found);
    }
}

int main(void) {
    return test_on_each_backend(
        (struct CMUnitTest)cmocka_unit_test(sparse_maxima_are_those_of_the_whole_map));
}
