#include "consumers/rules/alert.h"

#include "consumers/rules/priority.h"
#include "ground/text/append.h"
#include "model/handle.h"
#include "questions/filter/ascii.h"

#include <stdlib.h>

#define CONTAINER_INFO "%container.info"
#define CONTAINER_INFO_FIELDS "container_id=%container.id container_name=%container.name"
#define TIME_FIELD "%evt.outputtime"
#define UTC_OFFSET "+0000"

/* An alert is one line, however its output was folded. */
static void append_output(struct sinsp_text *format, struct scap_bytes output)
{
    for (struct scap_bytes rest = bytes_trimmed(output); rest.size;) {
        size_t taken = 1;
        if (rest.data[0] == '%' && bytes_start_with(rest, bytes_of(CONTAINER_INFO))) {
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

static struct sinsp_format *new_format(struct sinsp_rule *rule, struct sinsp *sinsp, bool json,
                                       struct scap_error *error)
{
    struct sinsp_text text = {0};
    sinsp_text_printf(&text, "*%s: %s %s%c", json ? "%evt.time" : TIME_FIELD,
                      priority_name(rule->definition->severity), rule->output, '\0');
    struct sinsp_format *format = NULL;
    if (text.failed)
        scap_fail(error, "out of memory");
    else
        format = sinsp_format_new(sinsp, text.data, json, error);
    sinsp_text_free(&text);
    return format;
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
        append_output(&output, definition->output.nodes[i]->text);
    }
    rule->output = output.failed ? NULL : arena_copy(&definitions->arena, text_since(&output, 0));
    sinsp_text_free(&output);
    if (!rule->output)
        return scap_fail(error, "out of memory");

    rule->line = new_format(rule, definitions->sinsp, false, error);
    if (rule->line)
        return true;
    /* The rest of the message would show the format, which has more in it than the rule's author wrote. */
    struct scap_bytes problem = bytes_before(bytes_of(error->message), '\n');
    return node_fail(definition->output.nodes[definition->output.count - 1], definition->subject, error,
                     "%.*s", (int)problem.size, problem.data);
}

void alert_release(struct sinsp_rule *rule)
{
    if (rule->line)
        sinsp_format_free(rule->line);
    if (rule->fields)
        sinsp_format_free(rule->fields);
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
    struct scap_error error;
    if (!rule->fields)
        rule->fields = new_format(rule, event->sinsp, true, &error);
    rule->scratch.size = 0;
    sinsp_format_event(rule->line, event, &rule->scratch);

    append_string(text, "{\"hostname\":", machine ? bytes_of(machine->hostname) : NO_BYTES);
    append_string(text, ",\"output\":", text_since(&rule->scratch, 0));
    text_string(text, ",\"output_fields\":");
    if (!rule->fields || !sinsp_format_event(rule->fields, event, text))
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
        sinsp_format_event(rule->line, event, text);
    event->marks &= ~EVENT_WHOLE_CALL;
}
