#include "support/testing.h"

#include "kernels/cpu/downsample.h"
#include "report/picture/map_renderer.h"

#include <stdlib.h>

enum { SIDE = 8000, WIDTH = 960, HEIGHT = 700 };

/* CIE L* of a colour, after a matrix on linear RGB that mimics a kind of sight. */
static double lightness(kz_colour colour, const double sight[3][3]) {
    static const double luminance_of[3] = {0.2126, 0.7152, 0.0722};
    double luminance = 0;
    for (int from = 0; from < 3; from++) {
        double level = (colour >> (16 - 8 * from) & 255) / 255.0;
        level = level <= 0.04045 ? level / 12.92 : pow((level + 0.055) / 1.055, 2.4);
        for (int to = 0; to < 3; to++)
            luminance += luminance_of[to] * sight[to][from] * level;
    }
    return 116 * cbrt(luminance) - 16;
}

static void ramps_are_told_apart_by_lightness_in_any_sight(void **state) {
    (void)state;
    /* Usual sight, then protanopia, deuteranopia and tritanopia (Machado et al., 2009). */
    static const double sights[][3][3] = {
        {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}},
        {{0.152, 1.053, -0.205}, {0.115, 0.786, 0.099}, {-0.004, -0.048, 1.052}},
        {{0.367, 0.861, -0.228}, {0.280, 0.673, 0.047}, {-0.012, 0.043, 0.969}},
        {{1.256, -0.077, -0.179}, {-0.078, 0.931, 0.148}, {0.005, 0.691, 0.304}},
    };
    for (int sight = 0; sight < 4; sight++)
        for (kz_ramp ramp = 0; ramp < KZ_RAMP_COUNT; ramp++) {
            double direction = ramp == KZ_RAMP_ARRIVAL || ramp == KZ_RAMP_YEARS ? -1 : 1, shades[9];
            for (int i = 0; i < 9; i++)
                shades[i] = lightness(kz_ramp_colour(ramp, i / 8.0), sights[sight]);
            /* Steps are nearly even to usual sight, and never vanish or turn back to any. */
            double even = fabs(shades[8] - shades[0]) / 8;
            for (int i = 0; i < 8; i++)
                assert_near(direction * (shades[i + 1] - shades[i]), even,
                            even * (sight == 0 ? 0.25 : 0.75));
            if (ramp != KZ_RAMP_HABITAT && ramp != KZ_RAMP_LAYER)
                assert_true(fmin(shades[0], shades[8]) >
                            lightness(kz_ramp_colour(KZ_RAMP_HABITAT, 1), sights[sight]));
        }
}

/* The cell must show within two pixels of its place, on at least 2 x 2 of them, and nowhere else.
 */
static void check_lone_cell(const kz_canvas *canvas, const kz_viewport *view, kz_colour colour,
                            int row, int col) {
    int pixels = 0;
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++)
            if ((canvas->pixels[y * WIDTH + x] & 0xffffff) == colour) {
                pixels++;
                assert_near(x + 0.5, (col + 0.5 - view->col) * view->zoom_x, 2.5);
                assert_near(y + 0.5, (row + 0.5 - view->row) * view->zoom_y, 2.5);
            }
    assert_in_range(pixels, 4, 16);
}

static void a_lone_cell_of_64_million_shows_where_it_is(void **state) {
    (void)state;
    static const int places[][2] = {{0, 0}, {7999, 7999}, {4001, 3989}, {3137, 4724}};
    kz_error error = {0};
    kz_result_header header = {.grid = {SIDE, SIDE, .cell_width = 1, .cell_height = 1}};
    kz_result_map map = {"abundance", .type = KZ_UINT8};
    kz_scene scene = {.header = &header, .maps = &map, .map_count = 1};
    kz_scale scale = kz_scale_for(&scene, &map, (kz_range){0, 100}, 0);
    kz_canvas *canvas = kz_canvas_create(WIDTH, HEIGHT, &error);
    kz_map_renderer *renderer =
        kz_map_renderer_create(&scene, (kz_picture_box){0, 0, WIDTH, HEIGHT}, &error);
    uint8_t *cells = calloc(SIDE, SIDE);
    assert_true(canvas && renderer && cells);
    kz_viewport view = kz_viewport_fit(&header.grid, WIDTH, HEIGHT);
    kz_samples samples = {0};
    for (int i = 0; i < 4; i++) {
        if (i >= 2)
            kz_viewport_zoom(&view, &header.grid, 1.7, WIDTH / 2.0, HEIGHT / 2.0);
        uint8_t *cell = &cells[places[i][0] * SIDE + places[i][1]];
        *cell = 1;
        assert_true(kz_samples_resize(&samples, kz_viewport_down(&view, &header.grid),
                                      kz_viewport_across(&view, &header.grid), &error));
        kz_downsample pass = kz_samples_pass(&samples, &map, (kz_plane){cells, KZ_UINT8}, SIDE);
        kz_downsample_on_host(&pass, 1);
        assert_true(kz_map_renderer_draw(renderer, canvas, &view, &samples, &scale, &error));
        check_lone_cell(canvas, &view, kz_ramp_colour(KZ_RAMP_ABUNDANCE, 0), places[i][0],
                        places[i][1]);
        *cell = 0;
    }
    kz_samples_free(&samples);
    kz_map_renderer_free(renderer);
    kz_canvas_free(canvas);
    free(cells);
}

/* An edited result may hold any number where an index belongs. */
static void only_the_index_of_a_level_is_looked_up(void **state) {
    (void)state;
    double levels[] = {0, 5, 20};
    kz_result_map map = {"level", .type = KZ_INT32};
    kz_scene scene = {.levels = {levels, 3}};
    kz_scale scale = kz_scale_for(&scene, &map, KZ_EMPTY_RANGE, 0);
    assert_near(kz_scale_meaning(&scene, &scale, 2), 20, 0);
    assert_near(kz_scale_meaning(&scene, &scale, 3), 3, 0);
    assert_near(kz_scale_meaning(&scene, &scale, -9999), -9999, 0);
}

static void a_forecasts_chances_are_told_apart(void **state) {
    (void)state;
    static const float chances[] = {0.0005f, 0.01f, 0.1f, 0.5f, 1};
    kz_result_map map = {"probability", .type = KZ_FLOAT32};
    kz_scale scale = kz_scale_for(&(kz_scene){.is_forecast = true}, &map, KZ_EMPTY_RANGE, 0);
    uint8_t shades[5];
    kz_scale_shades(&scale, chances, 5, shades);
    assert_int_equal(shades[0], KZ_SHADE_CLEAR);
    for (int i = 1; i < 5; i++) {
        double along = (shades[i] - KZ_SHADE_FIRST) / (KZ_SHADES - KZ_SHADE_FIRST - 1.0);
        assert_near(along, kz_scale_along(&scale, chances[i]), 0.003);
        assert_true(shades[i] - shades[i - 1] > KZ_SHADES / 7);
        assert_true(kz_ramp_opacity(scale.ramp, along) > 0.6);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ramps_are_told_apart_by_lightness_in_any_sight),
        cmocka_unit_test(a_lone_cell_of_64_million_shows_where_it_is),
        cmocka_unit_test(a_forecasts_chances_are_told_apart),
        cmocka_unit_test(only_the_index_of_a_level_is_looked_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
