/* The hash maps against a plain array. */
#include "ground/map.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define KEY_COUNT 300

static void both_maps_agree_with_an_array(void **state)
{
    (void)state;
    static char texts[KEY_COUNT][24];
    void *expected[KEY_COUNT] = {0};
    struct id_map ids = {0};
    struct text_map names = {0};
    for (int key = 0; key < KEY_COUNT; key++)
        snprintf(texts[key], sizeof texts[key], "%0*d", key % 20, key);
    uint32_t random = 1, count = 0;
    for (int step = 0; step < 100000; step++) {
        random = random * 1664525 + 1013904223;
        int key = (int)(random >> 12) % KEY_COUNT;
        struct scap_bytes text = {texts[key], strlen(texts[key])};
        assert_ptr_equal(id_map_get(&ids, key - 5), expected[key]);
        assert_ptr_equal(text_map_get(&names, text), expected[key]);
        count -= expected[key] != NULL;
        if (random >> 31) {
            expected[key] = texts[step % KEY_COUNT];
            count++;
            assert_true(id_map_put(&ids, key - 5, expected[key]) &&
                        text_map_put(&names, text, expected[key]));
        } else {
            assert_ptr_equal(id_map_remove(&ids, key - 5), expected[key]);
            assert_ptr_equal(text_map_remove(&names, text), expected[key]);
            expected[key] = NULL;
        }
        assert_true(ids.count == count && names.count == count);
    }
    struct id_entry *sorted = id_map_sorted(&ids);
    for (int key = 0, at = 0; key < KEY_COUNT; key++) {
        if (expected[key])
            assert_int_equal(sorted[at++].key, key - 5);
    }
    free(sorted);
    id_map_free(&ids);
    text_map_free(&names);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_maps_agree_with_an_array),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
