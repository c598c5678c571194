#include "ensemble/thread_pool.h"
#include "support/testing.h"

#include <langinfo.h>
#include <locale.h>
#include <stdio.h>

static bool tell_charset(void *self, int worker, int task, kz_error *error) {
    (void)worker;
    (void)error;
    snprintf(((char(*)[32])self)[task], 32, "%s", nl_langinfo(CODESET));
    return true;
}

/* C.UTF-8 is the one other locale that every system has. */
static void workers_keep_the_c_locale(void **state) {
    (void)state;
    char charsets[3][32];
    kz_error error;
    tell_charset(charsets, 0, 2, &error);
    assert_non_null(setlocale(LC_ALL, "C.UTF-8"));
    assert_string_not_equal(nl_langinfo(CODESET), charsets[2]);

    char why[256];
    kz_backend *backend = kz_backend_open(
        &(kz_backend_options){.kind = KZ_BACKEND_CPU, .threads = 2}, why, sizeof why);
    kz_thread_pool *pool =
        kz_thread_pool_create(backend, &(kz_grid){.rows = 4, .cols = 4}, 1, 2, &error);
    assert_int_equal(kz_thread_pool_size(pool), 2);
    assert_true(kz_thread_pool_work(pool, 2, tell_charset, charsets, &error));
    assert_string_equal(charsets[0], charsets[2]);
    assert_string_equal(charsets[1], charsets[2]);
    kz_thread_pool_free(pool);
    backend->close(backend);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(workers_keep_the_c_locale)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
