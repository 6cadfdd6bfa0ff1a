/* The table of effects against the schema, so that a new effect or type cannot go untracked. */
#include "model/parsers/parsers.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void every_effect_has_a_row(void **state)
{
    (void)state;
    for (unsigned effect = 0; effect < SCAP_EFFECT_COUNT; effect++)
        if (!effect_rows[effect].parts && !effect_rows[effect].always_parsed)
            fail_msg("effect %u has no row", effect);
}

static void every_new_descriptor_is_tracked(void **state)
{
    (void)state;
    for (unsigned exit = 1; exit < SCAP_TYPE_LIMIT; exit += 2) {
        const struct scap_type_info *info = scap_type_info(exit);
        if (!info || !(info->flags & SCAP_TYPE_CREATES_FD))
            continue;
        if (!effect_of(info)->made_classes || !(parts_kept_by(exit) & 1U << TRACK_DESCRIPTORS))
            fail_msg("push-down would lose the descriptors that %s makes", info->name);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_effect_has_a_row),
        cmocka_unit_test(every_new_descriptor_is_tracked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
