/* Any text is refused with a message, or compiles to a filter that agrees with a walk of its tree. */
#include "questions/filter/filter.h"
#include "questions/filter/graph.h"
#include "support/bustle.h"

#include <stdlib.h>

#define EVENT_COUNT 48

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct script *script = script_new();
    struct scap_error error = {0};
    struct scap_bytes text = {(const char *)data, size};
    struct sinsp_filter *filter =
        filter_new(script_handle(script), text, HOSTS_LOCAL_ONLY, GRAPH_BUDGET, &error);
    if (!filter && (!error.message[0] || strchr(error.message, '\x1b')))
        abort();
    for (unsigned step = 0; filter && step < EVENT_COUNT; step++) {
        struct sinsp_event *event = bustle_event(script, step);
        if (event && sinsp_filter_matches(filter, event) != expr_holds(filter->root, event) &&
            !filter->root->stateful)
            abort();
    }
    sinsp_filter_free(filter);
    script_free(script);

    char *string = strndup(size ? text.data : "", size);
    if (string)
        sinsp_filter_resembles(string);
    free(string);
    return 0;
}
