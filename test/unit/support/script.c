#include "support/script.h"

#include "engine.h"
#include "model/built_event.h"
#include "model/handle.h"
#include "support/values.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

#define ITEM_LIMIT 256

struct script {
    struct scap scap;
    struct sinsp *sinsp;
    bool has_started, has_snapshot;

    struct scap_thread threads[ITEM_LIMIT];
    struct scap_fd fds[ITEM_LIMIT];
    struct scap_user users[ITEM_LIMIT];
    struct scap_group groups[ITEM_LIMIT];
    size_t thread_count, fd_count, user_count, group_count;

    const struct scap_event *waiting;
    struct built_event *built;
    uint64_t time;
    unsigned flags;
    char notices[4096];
};

static enum scap_status next(struct scap *scap, struct scap_event *events, size_t capacity, size_t *count,
                             struct scap_error *error)
{
    struct script *script = (struct script *)scap;
    (void)capacity;
    (void)error;
    if (script->has_snapshot) {
        script->has_snapshot = false;
        return SCAP_SNAPSHOT;
    }
    if (!script->waiting)
        return SCAP_IDLE;
    events[(*count)++] = *script->waiting;
    script->waiting = NULL;
    return SCAP_EVENTS;
}

static bool snapshot(struct scap *scap, const struct scap_snapshot_visitor *visitor, struct scap_error *error)
{
    struct script *script = (struct script *)scap;
    (void)error;
    struct scap_machine machine = {.hostname = "scripted", .cpus = 2};
    bool taken = visitor->machine(visitor->context, &machine);
    for (size_t i = 0; visitor->user && i < script->user_count; i++)
        taken &= visitor->user(visitor->context, &script->users[i]);
    for (size_t i = 0; visitor->group && i < script->group_count; i++)
        taken &= visitor->group(visitor->context, &script->groups[i]);
    for (size_t i = 0; i < script->thread_count; i++)
        taken &= visitor->thread(visitor->context, &script->threads[i]);
    for (size_t i = 0; i < script->fd_count; i++)
        taken &= visitor->fd(visitor->context, &script->fds[i]);
    script->thread_count = script->fd_count = script->user_count = script->group_count = 0;
    return taken;
}

static void stats(struct scap *scap, struct scap_stats *figures)
{
    (void)scap;
    figures->engine = "script";
}

static void close_source(struct scap *scap)
{
    (void)scap;
}

static void take_notice(void *context, const char *message)
{
    struct script *script = context;
    size_t used = strlen(script->notices);
    snprintf(script->notices + used, sizeof script->notices - used, "%s\n", message);
}

struct script *script_new(void)
{
    static const struct scap_engine engine = {
        .next = next, .snapshot = snapshot, .stats = stats, .close = close_source};
    struct script *script = calloc(1, sizeof *script);
    assert_non_null(script);
    script->scap.engine = &engine;
    script->has_snapshot = true;
    script->time = SCRIPT_START;
    struct sinsp_options options = {.size = sizeof options, .notice = take_notice, .notice_context = script};
    script->sinsp = sinsp_new(&options, NULL);
    assert_non_null(script->sinsp);
    assert_true(sinsp_open(script->sinsp, &script->scap, NULL));
    return script;
}

void script_free(struct script *script)
{
    sinsp_free(script->sinsp);
    free(script->built);
    free(script);
}

struct sinsp *script_handle(struct script *script)
{
    return script->sinsp;
}

static size_t next_item(struct script *script, size_t *count)
{
    assert_true(*count < ITEM_LIMIT);
    script->has_snapshot = true;
    return (*count)++;
}

void script_thread(struct script *script, const struct scap_thread *thread)
{
    struct scap_thread *copy = &script->threads[next_item(script, &script->thread_count)];
    *copy = *thread;
    if (!copy->pid)
        copy->pid = copy->tid;
}

void script_fd(struct script *script, const struct scap_fd *fd)
{
    script->fds[next_item(script, &script->fd_count)] = *fd;
}

void script_user(struct script *script, const struct scap_user *user)
{
    script->users[next_item(script, &script->user_count)] = *user;
}

void script_group(struct script *script, const struct scap_group *group)
{
    script->groups[next_item(script, &script->group_count)] = *group;
}

void script_withhold_snapshot(struct script *script)
{
    script->has_snapshot = false;
}

/* Runs the handle until the source has nothing more. */
static void drain(struct script *script)
{
    struct sinsp_event *event;
    do
        assert_int_equal(sinsp_next(script->sinsp, &event, NULL), SCAP_IDLE);
    while (script->has_snapshot || script->sinsp->stream.has_status);
}

void script_load(struct script *script)
{
    if (!script->has_started)
        assert_true(sinsp_start(script->sinsp, NULL));
    script->has_started = true;
    drain(script);
}

struct sinsp_event *script_raw(struct script *script, const struct scap_event *raw)
{
    script_load(script);
    script->waiting = raw;
    struct sinsp_event *event;
    enum scap_status status = sinsp_next(script->sinsp, &event, NULL);
    assert_true(status == SCAP_EVENTS || status == SCAP_IDLE);
    return status == SCAP_EVENTS ? event : NULL;
}

static struct sinsp_event *deliver(struct script *script, int64_t tid, unsigned type, const char *params)
{
    script_load(script);
    free(script->built);
    script->built = event_from_text(type, params);
    if (!script->built) {
        fail_msg("bad parameters for type %u: %s", type, params);
        return NULL;
    }
    script->built->event.tid = tid;
    script->built->event.time = script->time;
    script->built->event.flags |= script->flags;
    script->time += SCRIPT_STEP;
    script->flags = 0;
    return script_raw(script, &script->built->event);
}

struct sinsp_event *script_event(struct script *script, int64_t tid, unsigned type, const char *params, ...)
{
    static char text[1 << 17];
    va_list values;
    va_start(values, params);
    vsnprintf(text, sizeof text, params, values);
    va_end(values);
    return deliver(script, tid, type, text);
}

struct sinsp_event *script_bare(struct script *script, int64_t tid, unsigned type)
{
    return deliver(script, tid, type, "");
}

void script_wait(struct script *script, uint64_t nanoseconds)
{
    script->time += nanoseconds;
}

void script_flags(struct script *script, unsigned flags)
{
    script->flags = flags;
}

const char *script_notices(const struct script *script)
{
    return script->notices;
}
