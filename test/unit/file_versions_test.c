/* Files that earlier releases wrote. Each must give the transcript beside it, for ever. */
#include "support/scratch.h"
#include "support/transcript.h"

#include <glob.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

static void every_version_reads_as_it_did(void **state)
{
    (void)state;
    glob_t found;
    assert_int_equal(glob("test/fixtures/format/*.scap*", 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *path = found.gl_pathv[i];
        char expected_path[256];
        snprintf(expected_path, sizeof expected_path, "%.*s.txt", (int)(strstr(path, ".scap") - path), path);
        char *expected = scratch_read(expected_path, NULL), *actual = transcript_of_file(path);
        assert_same_lines(actual, expected);
        free(expected);
        free(actual);
    }
    globfree(&found);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_version_reads_as_it_did)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
