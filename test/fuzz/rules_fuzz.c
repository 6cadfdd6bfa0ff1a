/* Any file is refused with a message that names it, or gives a rule set whose alerts are valid JSON. */
#include "support/bustle.h"

#include <sinsp/rules.h>

#include <cJSON.h>
#include <stdlib.h>
#include <string.h>

#define EVENT_COUNT 24
#define NAME "fuzzed.yaml"

static void check_alerts(struct sinsp_rules *rules, struct sinsp_event *event)
{
    size_t count = sinsp_rules_match(rules, event);
    for (size_t i = 0; i < count; i++) {
        struct sinsp_text alert = {0};
        sinsp_rule_alert(sinsp_rules_matched(rules, i), event, true, &alert);
        cJSON *parsed = cJSON_ParseWithLength(alert.data, alert.size);
        if (!parsed)
            abort();
        cJSON_Delete(parsed);
        sinsp_text_free(&alert);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct script *script = script_new();
    struct scap_error error = {0};
    struct sinsp_rules *rules = sinsp_rules_new(script_handle(script), NULL, &error);
    bool compiled =
        sinsp_rules_load_bytes(rules, NAME, (struct scap_bytes){(const char *)data, size}, &error) &&
        sinsp_rules_compile(rules, &error);
    if (!compiled && (strncmp(error.message, NAME, strlen(NAME)) != 0 || strchr(error.message, '\x1b')))
        abort();
    for (unsigned step = 0; compiled && step < EVENT_COUNT; step++) {
        struct sinsp_event *event = bustle_event(script, step);
        if (event)
            check_alerts(rules, event);
    }
    sinsp_rules_free(rules);
    script_free(script);
    return 0;
}
