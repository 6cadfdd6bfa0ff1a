/* Drives the chisels through their callbacks. */
#include "chisel.h"

#include "arguments.h"
#include "listing.h"
#include "output.h"

#include <sinsp/tables.h>

#include <stdlib.h>

#define CHISEL_LIMIT 64
#define EXEC_LIMIT 32

struct chisels {
    struct session *session;
    struct script_clock clock;
    bool wanted_types[SCAP_TYPE_LIMIT];
    size_t count;
    struct script *scripts[CHISEL_LIMIT];
};

struct chisels *chisels_new(struct session *session)
{
    struct chisels *chisels = calloc(1, sizeof *chisels);
    if (chisels) {
        chisels->session = session;
        chisels->clock.deadline = UINT64_MAX;
    }
    return chisels;
}

void chisels_free(struct chisels *chisels)
{
    if (!chisels)
        return;
    for (size_t i = 0; i < chisels->count; i++)
        script_free(chisels->scripts[i]);
    free(chisels);
}

size_t chisels_count(const struct chisels *chisels)
{
    return chisels->count;
}

bool chisels_add(struct chisels *chisels, const char *name, char *const *following, bool *took_word,
                 struct scap_error *error)
{
    if (chisels->count == CHISEL_LIMIT)
        return scap_fail(error, "at most %d chisels can run at once", CHISEL_LIMIT);
    struct script *script = script_open(chisels->session, name, error);
    if (!script)
        return false;
    chisels->scripts[chisels->count++] = script;
    return arguments_take(script, following, took_word, error) && arguments_check(script, error);
}

bool chisels_list(struct chisels *chisels, struct scap_error *error)
{
    return listing_print_all(chisels->session, error);
}

bool chisels_describe(struct chisels *chisels, const char *name, struct scap_error *error)
{
    return listing_print_one(chisels->session, name, error);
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
    struct script *script = script_open(old->session, old->successor.items[0], &cause);
    if (!script)
        return script_fail(old, error, "chisel.exec() in %s: %s", old->path, cause.message);
    bool copied = true;
    for (char **word = old->successor.items + 1; *word; word++)
        copied = copied && word_list_add(&script->arguments, *word, strlen(*word));
    *place = script;
    script_free(old);
    return copied ? arguments_check(script, error) : scap_fail(error, "out of memory");
}

static bool init_script(struct chisels *chisels, struct script **place, struct scap_error *error)
{
    for (unsigned execs = 0; execs <= EXEC_LIMIT; execs++) {
        struct script *script = *place;
        script->clock = &chisels->clock;
        script->interval.due = script->interval.last_fired = 0;
        if (!call_init(script, error))
            return false;
        if (script->successor.count == 0)
            return true;
        if (!replace_with_successor(place, error))
            return false;
    }
    return script_fail(*place, error, "chisel.exec() was called more than %d times in a row", EXEC_LIMIT);
}

static void note_event_callback(struct script *script)
{
    bool has_callback = script_push_callback(script, "on_event");
    if (has_callback)
        lua_pop(script->lua, 1);
    if (script->takes_events || !(has_callback || script->format))
        return;
    script->takes_events = true;
    script->session->plan_stale = true;
}

static void find_deadline(struct chisels *chisels)
{
    chisels->clock.deadline = UINT64_MAX;
    for (size_t i = 0; i < chisels->count; i++) {
        const struct script_interval *interval = &chisels->scripts[i]->interval;
        if (interval->period && interval->due < chisels->clock.deadline)
            chisels->clock.deadline = interval->due;
    }
}

static bool wants_type(const struct script *script, unsigned type)
{
    for (unsigned i = 0; i < script->top_count; i++) {
        if (sinsp_top_may_count(script->tops[i], type))
            return true;
    }
    return script->takes_events;
}

static void find_wanted_types(struct chisels *chisels)
{
    for (unsigned type = 0; type < SCAP_TYPE_LIMIT; type++) {
        for (size_t i = 0; i < chisels->count && !chisels->wanted_types[type]; i++)
            chisels->wanted_types[type] = wants_type(chisels->scripts[i], type);
    }
}

const bool *chisels_wanted_types(const struct chisels *chisels)
{
    return chisels->wanted_types;
}

bool chisels_init(struct chisels *chisels, struct scap_error *error)
{
    for (size_t i = 0; i < chisels->count; i++) {
        if (!init_script(chisels, &chisels->scripts[i], error))
            return false;
        note_event_callback(chisels->scripts[i]);
    }
    /* The first event always gives a tick. */
    chisels->clock = (struct script_clock){.deadline = chisels->count ? 0 : UINT64_MAX};
    return true;
}

bool chisels_start(struct chisels *chisels, struct scap_error *error)
{
    for (size_t i = 0; i < chisels->count; i++) {
        struct script *script = chisels->scripts[i];
        bool accepted = true;
        if (script_push_callback(script, "on_capture_start") && !script_call(script, 0, &accepted, error))
            return false;
        if (!accepted)
            return script_fail(script, error, "on_capture_start() in %s did not return true", script->path);
        note_event_callback(script);
        script->started = true;
    }
    find_wanted_types(chisels);
    return true;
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

bool chisels_end(struct chisels *chisels, struct scap_error *error)
{
    struct sinsp *sinsp = chisels->session->sinsp;
    uint64_t last = sinsp_last_time(sinsp);
    /* Live, the last event that was asked for may lie long before the end. */
    uint64_t clock = sinsp_clock(sinsp);
    if (clock > last && clock != UINT64_MAX)
        last = clock;

    bool all_ended = true;
    for (size_t i = 0; i < chisels->count; i++) {
        struct script *script = chisels->scripts[i];
        struct scap_error later_error;
        bool ignored;
        uint64_t first = script_first_time(script);
        script->event = sinsp_time_row(sinsp, last);
        if (script->started && script_push_callback(script, "on_capture_end") &&
            !call_with_times(script, last, last > first ? last - first : 0, &ignored,
                             all_ended ? error : &later_error))
            all_ended = false;
        script->event = NULL;
        script->started = false;
    }
    return all_ended;
}

static struct sinsp_reader *new_reader(const struct script *script, struct sinsp_plan *plan)
{
    struct sinsp_reader *reader = sinsp_plan_reader(plan, script->name);
    sinsp_reader_filter(reader, script->session->filter);
    return reader;
}

static void plan_script(const struct script *script, struct sinsp_plan *plan)
{
    for (unsigned i = 0; i < script->top_count; i++)
        sinsp_reader_top(new_reader(script, plan), script->tops[i]);
    if (!script->takes_events && !script->reads_anything)
        return;
    struct sinsp_reader *reader = new_reader(script, plan);
    if (!script->filter_varies)
        sinsp_reader_filter(reader, script->filter);
    for (const struct script_field *field = script->fields; field; field = field->next)
        sinsp_reader_field(reader, field->field);
    if (script->format)
        sinsp_reader_format(reader, script->format);
    if (script->reads_anything)
        sinsp_reader_anything(reader);
}

void chisels_plan(struct chisels *chisels, struct sinsp_plan *plan)
{
    for (size_t i = 0; i < chisels->count; i++)
        plan_script(chisels->scripts[i], plan);
}

static void print_event(struct script *script, struct sinsp_event *event)
{
    script->text.size = 0;
    if (!sinsp_format_event(script->format, event, &script->text))
        return;
    sinsp_text_append(&script->text, "\n", 1);
    output_text(&script->text);
}

static bool offer_event(struct script *script, struct sinsp_event *event, struct scap_error *error)
{
    if (script->filter && !sinsp_filter_matches(script->filter, event))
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

static bool side_passes(const struct session *session, struct sinsp_event *event, enum sinsp_side side)
{
    if (!session->filter)
        return true;
    sinsp_event_view(event, side);
    bool passes = sinsp_filter_matches(session->filter, event);
    sinsp_event_view(event, SINSP_SIDE_USUAL);
    return passes;
}

static bool offer_side(struct script *script, struct sinsp_event *event, enum sinsp_side side,
                       struct scap_error *error)
{
    sinsp_event_view(event, side);
    bool succeeded = offer_event(script, event, error);
    sinsp_event_view(event, SINSP_SIDE_USUAL);
    return succeeded;
}

/* An event that moves bytes from one descriptor to another. */
static bool offer_transfer(struct chisels *chisels, struct sinsp_event *event, bool passed,
                           struct scap_error *error)
{
    bool read_side = side_passes(chisels->session, event, SINSP_SIDE_READ);
    bool write_side = side_passes(chisels->session, event, SINSP_SIDE_WRITE);
    for (size_t i = 0; i < chisels->count; i++) {
        struct script *script = chisels->scripts[i];
        for (unsigned top = 0; top < script->top_count; top++)
            sinsp_top_transfer(script->tops[top], event, read_side, write_side);
        if (!script->takes_events)
            continue;
        if (!script->takes_each_side) {
            if (passed && !offer_event(script, event, error))
                return false;
        } else if ((read_side && !offer_side(script, event, SINSP_SIDE_READ, error)) ||
                   (write_side && !offer_side(script, event, SINSP_SIDE_WRITE, error))) {
            return false;
        }
    }
    return true;
}

bool chisels_event(struct chisels *chisels, struct sinsp_event *event, struct scap_error *error)
{
    if (sinsp_event_sides(event) == 2)
        return offer_transfer(chisels, event, true, error);
    for (size_t i = 0; i < chisels->count; i++) {
        struct script *script = chisels->scripts[i];
        for (unsigned top = 0; top < script->top_count; top++)
            sinsp_top_event(script->tops[top], event);
        if (script->takes_events && !offer_event(script, event, error))
            return false;
    }
    return true;
}

bool chisels_rejected_event(struct chisels *chisels, struct sinsp_event *event, struct scap_error *error)
{
    return offer_transfer(chisels, event, false, error);
}

const uint64_t *chisels_deadline(const struct chisels *chisels)
{
    return &chisels->clock.deadline;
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

static bool tick_plain(struct script *script, uint64_t time, struct scap_error *error)
{
    struct script_interval *interval = &script->interval;
    bool is_first = interval->due == 0;
    interval->due = later_by(time - time % interval->period, interval->period);
    if (is_first)
        return true;
    uint64_t span = interval->last_fired ? time - interval->last_fired : 0;
    interval->last_fired = time;
    return call_interval(script, time, span, error);
}

static bool tick_precise(struct script *script, uint64_t time, struct scap_error *error)
{
    /* A damaged time could otherwise call for billions of empty periods. */
    const uint64_t catch_up_limit = 1000000;
    struct script_interval *interval = &script->interval;
    if (interval->due == 0)
        interval->due = later_by(time, interval->period);
    if (time > interval->due && (time - interval->due) / interval->period > catch_up_limit) {
        output_message("chisel %s: time jumps by more than a million intervals; they are skipped",
                       script->name);
        interval->due = time - (time - interval->due) % interval->period;
    }
    /* The callback may set another interval, which makes `due` 0. */
    while (interval->due && interval->due <= time && interval->due != UINT64_MAX &&
           !script->session->end_requested) {
        uint64_t start = interval->due - interval->period;
        interval->due = later_by(interval->due, interval->period);
        if (!call_interval(script, start, interval->period, error))
            return false;
    }
    return true;
}

bool chisels_tick(struct chisels *chisels, uint64_t time, struct sinsp_event *event, struct scap_error *error)
{
    if (!chisels->clock.first_time)
        chisels->clock.first_time = time;
    for (size_t i = 0; i < chisels->count; i++) {
        struct script *script = chisels->scripts[i];
        if (!script->interval.period || time < script->interval.due || time == 0)
            continue;
        script->event = event ? event : sinsp_time_row(chisels->session->sinsp, time);
        bool succeeded =
            script->interval.is_precise ? tick_precise(script, time, error) : tick_plain(script, time, error);
        script->event = NULL;
        if (!succeeded)
            return false;
        note_event_callback(script);
    }
    if (chisels->session->plan_stale)
        find_wanted_types(chisels);
    find_deadline(chisels);
    return true;
}
