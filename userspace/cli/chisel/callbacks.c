#include "callbacks.h"

#include "api.h"
#include "arguments.h"
#include "output.h"

#define EXEC_LIMIT 32
/* Two captures that were joined could otherwise call for an empty period for each moment between them. */
#define CATCH_UP_PERIODS 1000000
#define CATCH_UP_NS (3600 * SCAP_NS_PER_SECOND)

static struct script *script_at(void *place)
{
    return *(struct script **)place;
}

static bool call_init(struct script *script, struct scap_error *error)
{
    if (!arguments_deliver(script, error))
        return false;
    if (!script_push_callback(script, "on_init"))
        return true;
    bool accepted;
    script->in_init = true;
    bool called = script_call(script, 0, &accepted, error);
    script->in_init = false;
    if (!called)
        return false;
    return accepted || script->successor.count > 0 ||
           script_fail(script, error, "on_init() in %s did not return true", script->path);
}

static bool replace_with_successor(struct script **place, struct scap_error *error)
{
    struct script *old = *place;
    struct scap_error cause;
    struct script *script = script_open(old->host, old->successor.items[0], &cause);
    if (!script)
        return script_fail(old, error, "chisel.exec() in %s: %s", old->path, cause.message);
    bool copied = true;
    for (char **word = old->successor.items + 1; *word; word++)
        copied = copied && word_list_add(&script->arguments, *word, strlen(*word));
    script->consumer = old->consumer;
    *place = script;
    script_free(old);
    return copied ? arguments_check(script, error) && script_enlist_tops(script, error)
                  : scap_fail(error, "out of memory");
}

static void note_event_callback(struct script *script)
{
    bool has_callback = script_push_callback(script, "on_event");
    if (has_callback)
        lua_pop(script->lua, 1);
    if (script->takes_events || !(has_callback || script->format))
        return;
    script->takes_events = true;
    script_replan(script);
}

static bool on_prepare(void *place, struct scap_error *error)
{
    for (unsigned execs = 0; execs <= EXEC_LIMIT; execs++) {
        struct script *script = script_at(place);
        script->first_time = script->interval.due = script->interval.last_fired = 0;
        if (!call_init(script, error))
            return false;
        if (script->successor.count == 0) {
            note_event_callback(script);
            sinsp_consumer_set_timer(script->consumer, 0); /* to learn the first event's time */
            return true;
        }
        if (!replace_with_successor(place, error))
            return false;
    }
    return script_fail(script_at(place), error, "chisel.exec() was called more than %d times in a row",
                       EXEC_LIMIT);
}

static enum sinsp_intake declare(void *place, struct sinsp_plan *plan)
{
    const struct script *script = script_at(place);
    if (!script->takes_events && !script->reads_anything)
        return SINSP_PASSING_EVENTS;
    struct sinsp_reader *reader = sinsp_plan_reader(plan, script->name);
    if (!script->filter_varies)
        sinsp_reader_filter(reader, script->filter);
    for (const struct script_field *field = script->fields; field; field = field->next)
        sinsp_reader_field(reader, field->field);
    if (script->format)
        sinsp_reader_format(reader, script->format);
    if (script->reads_anything)
        sinsp_reader_anything(reader);
    return script->takes_each_side ? SINSP_EACH_SIDE : SINSP_PASSING_EVENTS;
}

static bool on_start(void *place, struct scap_error *error)
{
    struct script *script = script_at(place);
    bool accepted = true;
    if (script_push_callback(script, "on_capture_start") && !script_call(script, 0, &accepted, error))
        return false;
    if (!accepted)
        return script_fail(script, error, "on_capture_start() in %s did not return true", script->path);
    note_event_callback(script);
    script->started = true;
    return true;
}

static void print_event(struct script *script, struct sinsp_event *event)
{
    script->text.size = 0;
    if (!sinsp_format_event(script->format, event, &script->text))
        return;
    sinsp_text_append(&script->text, "\n", 1);
    output_text(&script->text);
}

static bool on_event(void *place, struct sinsp_event *event, struct scap_error *error)
{
    struct script *script = script_at(place);
    if (!script->takes_events || (script->filter && !sinsp_filter_matches(script->filter, event)))
        return true;
    lua_State *lua = script->lua;
    lua_pushvalue(lua, SLOT_ON_EVENT_NAME);
    lua_rawget(lua, LUA_GLOBALSINDEX);
    bool accepted = true, succeeded = true;
    if (lua_isnil(lua, -1)) {
        lua_pop(lua, 1);
    } else {
        script->event = event;
        succeeded = script_call(script, 0, &accepted, error);
        script->event = NULL;
    }
    if (succeeded && accepted && script->format)
        print_event(script, event);
    return succeeded;
}

static bool call_with_times(struct script *script, uint64_t time, uint64_t span, bool *result,
                            struct scap_error *error)
{
    uint64_t seconds = time / SCAP_NS_PER_SECOND;
    lua_pushnumber(script->lua, (lua_Number)seconds);
    lua_pushnumber(script->lua, (lua_Number)(time % SCAP_NS_PER_SECOND));
    lua_pushnumber(script->lua, (lua_Number)span);
    return script_call(script, 3, result, error);
}

static bool call_interval(struct script *script, uint64_t time, uint64_t span, struct scap_error *error)
{
    if (!script_push_callback(script, "on_interval"))
        return script_fail(script, error, "%s sets an interval but has no on_interval()", script->path);
    bool accepted;
    if (!call_with_times(script, time, span, &accepted, error))
        return false;
    return accepted || script_fail(script, error, "on_interval() in %s did not return true", script->path);
}

static uint64_t later_by(uint64_t time, uint64_t span)
{
    return time < UINT64_MAX - span ? time + span : UINT64_MAX;
}

/* Intervals are timed on the pipeline's clock, where it is `now`, and Lua is told the events' own `time`. */
static bool tick_plain(struct script *script, uint64_t now, uint64_t time, struct scap_error *error)
{
    struct script_interval *interval = &script->interval;
    bool is_first = interval->due == 0;
    interval->due = later_by(now - now % interval->period, interval->period);
    if (is_first)
        return true;
    uint64_t span = interval->last_fired ? now - interval->last_fired : 0;
    interval->last_fired = now;
    return call_interval(script, time, span, error);
}

static bool tick_precise(struct script *script, uint64_t now, uint64_t time, struct scap_error *error)
{
    struct script_interval *interval = &script->interval;
    if (interval->due == 0) {
        /* So that none of the kernel's sums lies in two intervals. */
        bool is_aligned = sinsp_is_live(script->host->sinsp) && interval->period % SCAP_SUM_SPAN_NS == 0;
        interval->due = later_by(is_aligned ? now - now % SCAP_SUM_SPAN_NS : now, interval->period);
    }
    uint64_t late = now > interval->due ? now - interval->due : 0;
    if (late / interval->period > CATCH_UP_PERIODS || (late > CATCH_UP_NS && late / interval->period > 1)) {
        output_message("chisel %s: no event for %.0f s; the intervals in that time are skipped", script->name,
                       (double)late / SCAP_NS_PER_SECOND);
        interval->due = now - (now - interval->due) % interval->period;
    }
    /* The callback may set another interval, which makes `due` 0. */
    while (interval->due && interval->due <= now && interval->due != UINT64_MAX &&
           !sinsp_pipeline_is_stopping(script->host->pipeline)) {
        uint64_t start = interval->due - interval->period;
        interval->due = later_by(interval->due, interval->period);
        if (!call_interval(script, time - (now - start), interval->period, error))
            return false;
    }
    return true;
}

static bool on_tick(void *place, uint64_t now, struct sinsp_event *event, struct scap_error *error)
{
    struct script *script = script_at(place);
    const struct script_interval *interval = &script->interval;
    uint64_t time = sinsp_event_raw(event)->time;
    if (!script->first_time)
        script->first_time = time;
    if (interval->period && now >= interval->due) {
        script->event = event;
        bool succeeded = (interval->is_precise ? tick_precise : tick_plain)(script, now, time, error);
        script->event = NULL;
        if (!succeeded)
            return false;
        note_event_callback(script);
    }
    sinsp_consumer_set_timer(script->consumer, interval->period ? interval->due : UINT64_MAX);
    return true;
}

static bool on_end(void *place, uint64_t now, struct sinsp_event *row, struct scap_error *error)
{
    struct script *script = script_at(place);
    uint64_t first = script_first_time(script);
    bool ignored;
    script->event = row;
    bool succeeded =
        !script_push_callback(script, "on_capture_end") ||
        call_with_times(script, sinsp_event_raw(row)->time, now > first ? now - first : 0, &ignored, error);
    script->event = NULL;
    script->started = false;
    return succeeded;
}

bool callbacks_join_pipeline(struct script **place, struct scap_error *error)
{
    static const struct sinsp_consumer_calls calls = {
        .size = sizeof calls,
        .prepare = on_prepare,
        .declare = declare,
        .start = on_start,
        .event = on_event,
        .tick = on_tick,
        .end = on_end,
    };
    struct script *script = *place;
    api_guard_terminal(script); /* -o may have named a terminal since the script was loaded */
    script->consumer = sinsp_pipeline_add(script->host->pipeline, &calls, place, NULL, error);
    return script->consumer && script_enlist_tops(script, error);
}
