/* What a capture file is and holds. It reads the file itself, since hidden and invented events count too. */
#include "consumers/redaction/redactor.h"
#include "model/origin.h"
#include "model/param.h"
#include "questions/format/clock.h"

#include <inttypes.h>
#include <stdlib.h>

#define LABEL_WIDTH 14

struct survey {
    struct redactor *redactor;
    struct scap_machine machine;
    struct built_event *origin; /* the first section's */
    uint64_t start, end;
    uint64_t sections, threads, descriptors; /* the last two in the first section's tables */
    uint64_t shown, hidden, dropped;
    bool is_sampled;
    size_t longest_payload;
    unsigned stand_ins, originals; /* enum sinsp_sensitive */
    unsigned redacted;             /* in this section */
};

static bool note_machine(void *context, const struct scap_machine *machine)
{
    struct survey *survey = context;
    if (survey->sections == 1)
        survey->machine = *machine;
    return true;
}

static bool count_thread(void *context, const struct scap_thread *thread)
{
    struct survey *survey = context;
    (void)thread;
    survey->threads += survey->sections == 1;
    return true;
}

static bool count_descriptor(void *context, const struct scap_fd *fd)
{
    struct survey *survey = context;
    (void)fd;
    survey->descriptors += survey->sections == 1;
    return true;
}

/* A stand-in cannot be told from an original, so there the section's own word is taken. */
static void end_section(struct survey *survey)
{
    unsigned found = survey->redactor->found, replaced = survey->redacted & SINSP_KINDS_WITH_STAND_INS;
    survey->stand_ins |= found & replaced;
    survey->originals |= found & ~replaced;
    survey->redactor->found = survey->redacted = 0;
}

static bool survey_section(struct survey *survey, struct scap *scap, struct scap_error *error)
{
    const struct scap_snapshot_visitor counter = {.size = sizeof counter,
                                                  .context = survey,
                                                  .machine = note_machine,
                                                  .thread = count_thread,
                                                  .fd = count_descriptor};
    const struct scap_editor *editor = &survey->redactor->editor;
    end_section(survey);
    survey->sections++;
    return scap_snapshot(scap, editor->snapshot(editor->context, &counter), error);
}

static bool note_origin(struct survey *survey, const struct scap_event *event)
{
    int64_t redacted;
    if (scap_event_integer(event, SCAP_ORIGIN_ENTER_redacted, &redacted))
        survey->redacted = (unsigned)redacted;
    return survey->origin || (survey->origin = origin_event_copy(event));
}

static bool survey_event(struct survey *survey, const struct scap_event *event)
{
    const struct scap_type_info *info = scap_type_info(event->type);
    const struct scap_editor *editor = &survey->redactor->editor;
    if (!scap_event_is_description(event) && event->time) {
        survey->start = survey->start && survey->start < event->time ? survey->start : event->time;
        survey->end = survey->end > event->time ? survey->end : event->time;
    }
    if (event->type == SCAP_ORIGIN_ENTER && !note_origin(survey, event))
        return false;
    /* The writer's own mark of a section with no events. */
    if (event->type == SCAP_NOTIFICATION_ENTER && (event->flags & SCAP_EVENT_INVENTED))
        return true;
    if (!(event->flags & SCAP_EVENT_INVENTED))
        ++*(event->flags & SCAP_EVENT_STATE_ONLY || info->flags & SCAP_TYPE_INTERNAL ? &survey->hidden
                                                                                     : &survey->shown);
    int64_t lost;
    if (info->effect == SCAP_EFFECT_DROP &&
        scap_event_integer(event, scap_param_index(info, SCAP_P_count), &lost))
        survey->dropped += (uint64_t)lost;
    else if (info->effect == SCAP_EFFECT_DROP)
        survey->is_sampled = true;
    size_t payload =
        scap_type_moves_bytes(info) ? scap_event_param(event, scap_param_index(info, SCAP_P_data)).size : 0;
    if (payload > survey->longest_payload)
        survey->longest_payload = payload;
    return editor->event(editor->context, event) != NULL;
}

static bool survey_file(struct survey *survey, struct scap *scap, struct scap_error *error)
{
    struct scap_event events[BATCH_CAPACITY];
    for (size_t count;;) {
        enum scap_status status = scap_next(scap, events, BATCH_CAPACITY, &count, error);
        if (status == SCAP_END || status == SCAP_ERROR)
            return status == SCAP_END;
        if (status == SCAP_SNAPSHOT && !survey_section(survey, scap, error))
            return false;
        for (size_t i = 0; i < count; i++)
            if (!survey_event(survey, &events[i]))
                return scap_fail(error, "out of memory");
    }
}

/* Each fact is a line for people, or a member of the JSON object. */
struct report {
    struct sinsp_text *text;
    bool is_json;
};

static void begin_fact(const struct report *report, const char *key)
{
    if (report->is_json) {
        sinsp_text_printf(report->text, "%s\"%s\":", strcmp(key, "file") != 0 ? "," : "{", key);
        return;
    }
    sinsp_text_printf(report->text, "%s", strcmp(key, "file") != 0 ? "\n" : "");
    for (const char *at = key; *at; at++)
        sinsp_text_append(report->text, *at == '_' ? " " : at, 1);
    sinsp_text_printf(report->text, "%*s", LABEL_WIDTH + 2 - (int)strlen(key), "");
}

/* `otherwise` is what people read where there is no value. */
static void tell_text(const struct report *report, const char *key, struct scap_bytes value,
                      const char *otherwise)
{
    begin_fact(report, key);
    if (!value.size)
        sinsp_text_printf(report->text, "%s", report->is_json ? "null" : otherwise);
    else if (report->is_json)
        sinsp_text_append_json(report->text, value.data, value.size);
    else
        sinsp_text_append_printable(report->text, value.data, value.size);
}

static void tell_number(const struct report *report, const char *key, uint64_t number, const char *otherwise)
{
    if (otherwise) {
        tell_text(report, key, NO_BYTES, otherwise);
        return;
    }
    begin_fact(report, key);
    sinsp_text_printf(report->text, "%" PRIu64, number);
}

static void tell_time(const struct report *report, const char *key, uint64_t time)
{
    struct clock_cache cache = {0};
    struct sinsp_text text = {0};
    if (time)
        clock_render(&cache, &text, time, CLOCK_DATE | CLOCK_FRACTION | (report->is_json ? CLOCK_ISO : 0));
    tell_text(report, key, (struct scap_bytes){text.data, text.size}, "unknown");
    sinsp_text_free(&text);
}

static void tell_kinds(const struct report *report, const char *key, unsigned kinds)
{
    begin_fact(report, key);
    sinsp_text_printf(report->text, "%s", report->is_json ? "[" : kinds ? "" : "none");
    for (unsigned bit = 0; sinsp_sensitive_name(bit); bit++)
        if (kinds >> bit & 1)
            sinsp_text_printf(report->text, report->is_json ? "%s\"%s\"" : "%s%s",
                              kinds & ((1U << bit) - 1) ? ", " : "", sinsp_sensitive_name(bit));
    sinsp_text_printf(report->text, "%s", report->is_json ? "]" : "");
}

/* A text that a known origin lacks was never there, unless it is marked as cut. */
static void tell_choice(const struct report *report, const char *key, const struct scap_event *origin,
                        unsigned index, const char *if_none)
{
    struct scap_bytes text = bytes_before(scap_event_param(origin, index), '\0');
    tell_text(report, key, param_is_truncated(origin, index) ? bytes_of("(redacted)") : text,
              origin->param_count ? if_none : "unknown");
}

static void tell_origin(const struct report *report, const struct scap_event *origin)
{
    int64_t snap_length = 0, pid = 0;
    tell_choice(report, "kernel", origin, SCAP_ORIGIN_ENTER_kernel, "unknown");
    tell_choice(report, "writer", origin, SCAP_ORIGIN_ENTER_writer, "unknown");
    tell_choice(report, "engine", origin, SCAP_ORIGIN_ENTER_engine, "unknown");
    bool is_known = scap_event_integer(origin, SCAP_ORIGIN_ENTER_snap_length, &snap_length);
    tell_number(report, "snap_length", (uint64_t)snap_length, is_known ? NULL : "unknown");
    is_known = scap_event_integer(origin, SCAP_ORIGIN_ENTER_scope_pid, &pid);
    tell_number(report, "scope_pid", (uint64_t)pid,
                pid        ? NULL
                : is_known ? "none: the whole machine"
                           : "unknown");
    tell_choice(report, "filter", origin, SCAP_ORIGIN_ENTER_filter,
                scap_event_param(origin, SCAP_ORIGIN_ENTER_is_selective).size
                    ? "none, but rules or -U chose its events"
                : is_known ? "none"
                           : "none since it was captured");
    tell_choice(report, "trigger", origin, SCAP_ORIGIN_ENTER_trigger, "none");
}

static void tell_all(const struct report *report, const char *path, const struct survey *survey)
{
    tell_text(report, "file", bytes_of(path), "");
    tell_text(report, "host", bytes_of(survey->machine.hostname), "unknown");
    tell_number(report, "cpus", survey->machine.cpus, survey->machine.cpus ? NULL : "unknown");
    tell_origin(report,
                survey->origin ? &survey->origin->event : &(struct scap_event){.type = SCAP_ORIGIN_ENTER});
    tell_time(report, "start", survey->start);
    tell_time(report, "end", survey->end);
    begin_fact(report, "seconds");
    clock_render_seconds(report->text, survey->end - survey->start);
    tell_number(report, "events", survey->shown, NULL);
    tell_number(report, "hidden_events", survey->hidden, NULL);
    /* Other writers do not save their losses. */
    tell_number(report, "drops", survey->dropped,
                survey->is_sampled ? "unknown: it was sampled"
                : survey->dropped || (survey->origin &&
                                      scap_event_param(&survey->origin->event, SCAP_ORIGIN_ENTER_engine).size)
                    ? NULL
                    : "unknown");
    tell_number(report, "sections", survey->sections, NULL);
    tell_number(report, "threads", survey->threads, NULL);
    tell_number(report, "descriptors", survey->descriptors, NULL);
    tell_number(report, "longest_payload", survey->longest_payload, NULL);
    tell_kinds(report, "holds", survey->originals);
    tell_kinds(report, "stand_ins", survey->stand_ins);
    sinsp_text_printf(report->text, "%s\n", report->is_json ? "}" : "");
}

bool sinsp_file_info(const char *path, bool as_json, struct sinsp_text *text, struct scap_error *error)
{
    struct survey survey = {.redactor = redactor_new(0, NO_BYTES)};
    if (!survey.redactor)
        return scap_fail(error, "out of memory");
    struct scap *scap = scap_open_file(path, error);
    bool is_whole = scap && survey_file(&survey, scap, error);
    end_section(&survey);
    if (survey.sections)
        tell_all(&(struct report){text, as_json}, path, &survey);
    scap_close(scap);
    free(survey.origin);
    redactor_free(survey.redactor);
    return is_whole;
}
