#include "support/printing.h"

#include "model/event.h"

#include <setjmp.h>
#include <sinsp/format.h>
#include <stdarg.h>

#include <cmocka.h>

static const char *print(struct sinsp_event *event, const char *format_text, bool json)
{
    static struct sinsp_text line;
    struct scap_error error;
    assert_non_null(event);
    struct sinsp_format *format = sinsp_format_new(event->sinsp, format_text, json, &error);
    if (!format)
        fail_msg("%s", error.message);
    line.size = 0;
    bool is_shown = sinsp_format_event(format, event, &line);
    sinsp_format_free(format);
    if (!is_shown)
        assert_int_equal(line.size, 0);
    sinsp_text_append(&line, "", 1);
    return is_shown ? line.data : "(skipped)";
}

const char *printed(struct sinsp_event *event, const char *format)
{
    return print(event, format, false);
}

const char *printed_json(struct sinsp_event *event, const char *format)
{
    return print(event, format, true);
}
