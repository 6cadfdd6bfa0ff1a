#include "consumers/rules/alert.h"

#include "consumers/rules/priority.h"
#include "ground/text/append.h"
#include "model/handle.h"
#include "questions/filter/ascii.h"
#include "questions/filter/leniency.h"
#include "questions/format/format.h"

#include <stdlib.h>

#define CONTAINER_INFO "%container.info"
#define CONTAINER_INFO_FIELDS "container_id=%container.id container_name=%container.name"
#define TIME_FIELD "%evt.outputtime"
#define UTC_OFFSET "+0000"

/* An alert is one line, however its output was folded. */
static void append_output(struct sinsp_text *format, struct sinsp_rule *rule, const struct node *output,
                          struct definitions *definitions)
{
    for (struct scap_bytes rest = bytes_trimmed(output->text); rest.size;) {
        size_t taken = 1, absent_size = rest.data[0] == '%'
                                            ? absent_field_size(definitions->sinsp, bytes_after(rest, 1))
                                            : 0;
        if (absent_size) {
            notices_add(&definitions->notices, NULL, output, rule->definition->subject,
                        "no event has %.*s, so it is shown as <NA>", (int)absent_size, rest.data + 1);
            text_string(format, "<NA>");
            taken += absent_size;
        } else if (bytes_start_with(rest, bytes_of(CONTAINER_INFO))) {
            rule->names_container = true;
            text_string(format, CONTAINER_INFO_FIELDS);
            taken = strlen(CONTAINER_INFO);
        } else if (rest.data[0] == '\n') {
            text_char(format, ' ');
            while (taken < rest.size && is_space(rest.data[taken]))
                taken++;
        } else {
            text_char(format, rest.data[0]);
        }
        rest = bytes_after(rest, taken);
    }
}

static struct sinsp_format *format_of(struct sinsp_rule *rule, struct sinsp *sinsp, bool json,
                                      bool with_container, struct scap_error *error)
{
    struct sinsp_format **format = &rule->formats[json][with_container];
    if (*format)
        return *format;
    struct sinsp_text text = {0};
    sinsp_text_printf(&text, "*%s: %s %s%s%c", json ? "%evt.time" : TIME_FIELD,
                      priority_name(rule->definition->severity), rule->output,
                      with_container ? CONTAINER_SUFFIX : "", '\0');
    if (text.failed)
        scap_fail(error, "out of memory");
    else
        *format = format_new_uncached(sinsp, text.data, json, error);
    sinsp_text_free(&text);
    return *format;
}

static bool is_in_container(struct sinsp_event *event)
{
    struct scap_error error;
    struct sinsp_field *field = sinsp_field(event->sinsp, "container.id", &error);
    struct sinsp_value id;
    return field && sinsp_field_value(field, event, &id) && id.bytes.size && !bytes_are(id.bytes, "host");
}

/* The line, or the object of its fields. False if memory ran out. */
static bool append_formatted(struct sinsp_rule *rule, struct sinsp_event *event, bool json,
                             struct sinsp_text *text)
{
    struct scap_error error;
    struct sinsp_format *format = NULL;
    if (!rule->names_container && is_in_container(event))
        format = format_of(rule, event->sinsp, json, true, &error);
    if (!format)
        format = format_of(rule, event->sinsp, json, false, &error);
    return format && sinsp_format_event(format, event, text);
}

static int compare_tags(const void *one, const void *other)
{
    return strcmp((*(const struct node *const *)one)->text.data,
                  (*(const struct node *const *)other)->text.data);
}

bool alert_prepare(struct sinsp_rule *rule, struct definitions *definitions, struct scap_error *error)
{
    const struct definition *definition = rule->definition;
    if (definition->tags.count)
        qsort(definition->tags.nodes, definition->tags.count, sizeof(struct node *), compare_tags);

    struct sinsp_text output = {0};
    for (size_t i = 0; i < definition->output.count; i++) {
        text_string(&output, i ? " " : "");
        append_output(&output, rule, definition->output.nodes[i], definitions);
    }
    rule->output = output.failed ? NULL : arena_copy(&definitions->arena, text_since(&output, 0));
    sinsp_text_free(&output);
    if (!rule->output)
        return scap_fail(error, "out of memory");

    /* A leading * asks for absent fields to be shown, as they always are. */
    rule->output += rule->output[0] == '*';
    if (format_of(rule, definitions->sinsp, false, false, error))
        return true;
    /* The rest of the message would show the format, which has more in it than the rule's author wrote. */
    struct scap_bytes problem = bytes_before(bytes_of(error->message), '\n');
    return node_fail(definition->output.nodes[definition->output.count - 1], definition->subject, error,
                     "%.*s", (int)problem.size, problem.data);
}

void alert_release(struct sinsp_rule *rule)
{
    for (size_t json = 0; json < 2; json++) {
        sinsp_format_free(rule->formats[json][false]);
        sinsp_format_free(rule->formats[json][true]);
    }
    sinsp_text_free(&rule->scratch);
}

const char *sinsp_rule_name(const struct sinsp_rule *rule)
{
    return rule->definition->subject.name.data;
}

unsigned sinsp_rule_severity(const struct sinsp_rule *rule)
{
    return rule->definition->severity;
}

static void append_string(struct sinsp_text *text, const char *before, struct scap_bytes value)
{
    text_string(text, before);
    sinsp_text_append_json(text, value.data ? value.data : "", value.size);
}

static void append_tags(struct sinsp_text *text, struct pieces tags)
{
    text_string(text, ",\"tags\":[");
    for (size_t i = 0; i < tags.count; i++)
        if (!i || !bytes_equal(tags.nodes[i - 1]->text, tags.nodes[i]->text))
            append_string(text, i ? "," : "", tags.nodes[i]->text);
    text_char(text, ']');
}

static void append_time(struct sinsp_text *text, struct sinsp_event *event)
{
    struct scap_error error;
    struct sinsp_field *field = sinsp_field(event->sinsp, "evt.time.iso8601", &error);
    struct sinsp_value time;
    text_string(text, ",\"time\":\"");
    if (field && sinsp_field_value(field, event, &time) && bytes_end_with(time.bytes, bytes_of(UTC_OFFSET)))
        text_bytes(text, time.bytes.data, time.bytes.size - strlen(UTC_OFFSET));
    text_string(text, "Z\"");
}

static void append_json(struct sinsp_rule *rule, struct sinsp_event *event, struct sinsp_text *text)
{
    const struct definition *definition = rule->definition;
    const struct scap_machine *machine = sinsp_machine(event->sinsp);
    rule->scratch.size = 0;
    append_formatted(rule, event, false, &rule->scratch);

    append_string(text, "{\"hostname\":", machine ? bytes_of(machine->hostname) : NO_BYTES);
    append_string(text, ",\"output\":", text_since(&rule->scratch, 0));
    text_string(text, ",\"output_fields\":");
    if (!append_formatted(rule, event, true, text))
        text_string(text, "{}");
    append_string(text, ",\"priority\":", bytes_of(priority_name(definition->severity)));
    append_string(text, ",\"rule\":", definition->subject.name);
    text_string(text, ",\"source\":\"syscall\"");
    append_tags(text, definition->tags);
    append_time(text, event);
    text_char(text, '}');
}

void sinsp_rule_alert(struct sinsp_rule *rule, struct sinsp_event *event, bool json, struct sinsp_text *text)
{
    event->marks |= EVENT_WHOLE_CALL;
    if (json)
        append_json(rule, event, text);
    else
        append_formatted(rule, event, false, text);
    event->marks &= ~EVENT_WHOLE_CALL;
}
