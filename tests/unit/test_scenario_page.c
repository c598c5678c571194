/* The tables that end docs/scenario.md are those of the code. Given --write, it makes them so. */
#include "scenario/schema/schema.h"
#include "scenario/schema/syntax.h"
#include "support/inputs.h"
#include "support/testing.h"

#include <stdlib.h>
#include <string.h>

#define PAGE KUDZU_SOURCE_DIR "/docs/scenario.md"
#define MARK "<!-- From here on, written by: build/tests/test_scenario_page --write -->\n"

static void the_page_is_current(void **state) {
    kz_error error;
    kz_document *document = kz_document_new(PAGE, &error);
    const char *page = kz_document_load(document, PAGE, &error);
    assert_non_null(page);
    assert_contains(page, MARK);
    char *current;
    size_t size;
    FILE *stream = open_memstream(&current, &size);
    fprintf(stream, "%.*s" MARK, (int)(strstr(page, MARK) - page), page);
    kz_schema_describe(stream);
    assert_int_equal(fclose(stream), 0);
    if (*state)
        write_text(PAGE, current);
    else if (strcmp(page, current) != 0)
        fail_msg("%s is out of date; run this program with --write", PAGE);
    free(current);
    kz_document_free(document);
}

int main(int argc, char **argv) {
    char *write = argc > 1 && strcmp(argv[1], "--write") == 0 ? argv[1] : NULL;
    const struct CMUnitTest tests[] = {cmocka_unit_test_prestate(the_page_is_current, write)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
