#include "support/planning.h"

#include "questions/plan/sums.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

static struct sinsp_filter *compile_filter(struct sinsp *sinsp, const char *text)
{
    struct scap_error error;
    struct sinsp_filter *filter = text ? sinsp_filter_new(sinsp, text, &error) : NULL;
    if (text && !filter)
        fail_msg("%s: %s", text, error.message);
    return filter;
}

const struct scap_selection *selection_for(struct sinsp *sinsp, const struct questions *questions)
{
    static struct scap_selection *selection;
    struct sinsp_plan *plan = sinsp_plan_new(sinsp);
    struct sinsp_filter *shared = compile_filter(sinsp, questions->shared_filter), *filters[2] = {0};
    struct sinsp_format *formats[2] = {0};
    sinsp_plan_filter(plan, shared);
    if (questions->is_recorded)
        sinsp_plan_recording(plan);
    for (unsigned i = 0; i < (questions->readers[1].filter ? 2U : 1U); i++) {
        const struct question *question = &questions->readers[i];
        struct sinsp_reader *reader = sinsp_plan_reader(plan, "a test");
        filters[i] = compile_filter(sinsp, question->filter);
        sinsp_reader_filter(reader, filters[i]);
        if (question->format) {
            formats[i] = sinsp_format_new(sinsp, question->format, false, NULL);
            assert_non_null(formats[i]);
            sinsp_reader_format(reader, formats[i]);
        }
        if (questions->adds_up)
            reader_adds_up(reader, sinsp_field(sinsp, "evt.io_bytes", NULL), filters[i]);
        if (question->reads_anything)
            sinsp_reader_anything(reader);
    }
    assert_true(plan_solve(plan));
    free(selection);
    selection = plan_selection(plan);
    assert_non_null(selection);

    sinsp_plan_free(plan);
    sinsp_filter_free(shared);
    for (unsigned i = 0; i < 2; i++) {
        sinsp_filter_free(filters[i]);
        sinsp_format_free(formats[i]);
    }
    return selection;
}
