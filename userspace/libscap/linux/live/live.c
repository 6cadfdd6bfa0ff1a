/*
 * A live capture: rounds of merged events, the gaps and CPU figures that follow them, and the sleep in
 * between.
 */
#include "choice.h"
#include "cpu_times.h"
#include "engine.h"
#include "environment.h"
#include "host.h"
#include "linux/proc/host_root.h"
#include "linux/decode/decode.h"
#include "probe_cost.h"
#include "rings.h"
#include "scope.h"
#include "settings.h"
#include "survey.h"
#include "under_way.h"
#include "waiters.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/utsname.h>
#include <unistd.h>

#define ROUND_INTERVAL_NS 50000000ULL
/* A record is stamped before it is written. This much later, it has nearly always been published. */
#define WRITING_TIME_NS 100000ULL
#define NS_PER_MS 1000000ULL
/* CPU times are read just before each whole second of the capture, so that a table of that second has them.
 */
#define CPU_TIMES_LEAD_NS (20 * NS_PER_MS)

enum phase {
    PREPARED,
    CAPTURING,
    STOPPED,    /* one more round takes what is left */
    LAST_ROUND, /* that round has begun */
};

struct live {
    struct scap scap;
    struct driver *driver;
    struct rings rings;
    struct scope scope;
    struct host_clock clock;
    struct utsname system;
    uint64_t event_cost;
    bool from_exec, page_faults;
    unsigned bank;
    uint64_t kinds; /* of record, that the selection needs: see abi/hooks.h */

    enum phase phase;
    bool announced_snapshot;
    bool in_round;
    uint64_t round_time;
    uint64_t delivered_until; /* on the wall clock */

    uint64_t missed;          /* how many runs of a probe the kernel has skipped so far */
    uint64_t unreported_loss; /* for the gap that ends this round */

    struct under_way under_way;
    bool wants_survey;
    struct survey survey;

    bool wants_cpu_times, wants_counters;
    uint64_t cpu_times_due;
    struct cpu_times cpu_times;
    bool is_sampling;
    uint64_t sampled_until;
    size_t cpu_times_left; /* to be delivered at the end of this round */
    int64_t sampled_tid;   /* of the latest, if its wait has yet to follow; or 0 */
    uint8_t room[SCAP_DECODE_SMALL_ROOM];
};

static void live_stop(struct scap *scap)
{
    struct live *live = (struct live *)scap;
    if (live->phase == CAPTURING)
        live->driver->operations->stop(live->driver);
    if (live->phase < STOPPED)
        live->phase = STOPPED;
}

static bool reads_cpu_times(const struct live *live)
{
    return live->wants_cpu_times || live->wants_survey;
}

/* Sleeps until a ring fills, the scope's root exits, a signal comes or the next round is due. */
static void wait_for_events(struct live *live)
{
    struct driver *driver = live->driver;
    uint64_t now = host_clock_now(&live->clock), due = live->round_time + ROUND_INTERVAL_NS;
    if (reads_cpu_times(live) && live->round_time < live->cpu_times_due && live->cpu_times_due < due)
        due = live->cpu_times_due + NS_PER_MS;
    bool may_sleep = now < due && rings_ask_for_wake_up(&live->rings);
    struct pollfd watched[] = {{.fd = driver->wake_fd, .events = POLLIN},
                               {.fd = live->scope.root_fd, .events = POLLIN}};
    if (poll(watched, 2, may_sleep ? (int)((due - now) / NS_PER_MS) : 0) <= 0)
        return;
    if (watched[0].revents && driver->operations->woken)
        driver->operations->woken(driver);
    if (watched[1].revents)
        live_stop(&live->scap);
}

/* Nothing at all is delivered before the exec that a scope waits for. */
static bool is_waiting_for_exec(const struct live *live)
{
    return live->from_exec && live->scope.members[live->scope.root] == SD_INSIDE_FROM_EXEC;
}

static void read_cpu_times(struct live *live)
{
    struct proc_scope view;
    if (!live->wants_survey)
        survey_end(&live->survey);
    if (!reads_cpu_times(live) || is_waiting_for_exec(live) || !scope_view(&live->scope, &view))
        return;
    cpu_times_refresh(&live->cpu_times, &view, live->wants_counters);
    live->is_sampling = live->wants_cpu_times;
    live->cpu_times_left = live->wants_cpu_times ? live->cpu_times.count : 0;
    if (live->wants_survey)
        survey_take(&live->survey, &live->cpu_times, &view, &live->clock);
}

static void begin_round(struct live *live)
{
    struct driver *driver = live->driver;
    live->round_time = host_clock_refresh(&live->clock);
    settings_set_time(driver->settings, live->round_time, live->clock.wall_offset);
    uint64_t horizon = live->round_time - (live->phase == STOPPED ? 0 : WRITING_TIME_NS);
    live->unreported_loss = rings_begin_round(&live->rings, horizon, live->clock.wall_offset);
    if (driver->operations->missed) {
        uint64_t missed = driver->operations->missed(driver);
        live->unreported_loss += missed - live->missed;
        live->missed = missed;
    }
    if (live->phase == STOPPED)
        live->phase = LAST_ROUND;
    if (live->phase == LAST_ROUND || (live->phase == CAPTURING && live->round_time >= live->cpu_times_due)) {
        read_cpu_times(live);
        while (live->cpu_times_due <= live->round_time)
            live->cpu_times_due += SCAP_NS_PER_SECOND;
    }
    live->in_round = true;
}

/*
 * Gives one of the events that follow a round's records. A gap comes here, after the records that were
 * waiting when the loss happened, so that a rescan which it prompts is newer than all of them.
 */
static bool make_own_event(struct live *live, struct scap_event *event)
{
    if (live->rings.latest < live->rings.horizon)
        live->rings.latest = live->rings.horizon;
    live->delivered_until = live->rings.latest + live->rings.wall_offset;
    *event = (struct scap_event){.time = live->delivered_until, .tid = -1};
    if (live->unreported_loss) {
        scap_make_drop(live->unreported_loss, live->room, event);
        live->unreported_loss = 0;
        return true;
    }
    int64_t tid = live->sampled_tid;
    live->sampled_tid = 0;
    if (tid && waiter_decode(live->driver->settings, tid, live->rings.horizon, live->room, event))
        return true;
    if (live->cpu_times_left == 0) {
        live->sampled_until = live->is_sampling ? live->delivered_until : live->sampled_until;
        live->is_sampling = false;
        return event_queue_take(&live->survey.events, live->delivered_until, event);
    }
    struct thread_time *thread = &live->cpu_times.threads[live->cpu_times.count - live->cpu_times_left];
    if (thread->has_news)
        scap_make_counters(thread->time.major_faults, thread->time.minor_faults, thread->size_kb,
                           thread->resident_kb, thread->swap_kb, live->room, event);
    else
        scap_make_procinfo(thread->time.user, thread->time.system, thread->runtime, live->room, event);
    live->cpu_times_left -= !thread->has_news;
    live->sampled_tid = thread->has_news ? 0 : thread->tid;
    thread->has_news = false;
    event->tid = thread->tid;
    return true;
}

static enum scap_status live_next(struct scap *scap, struct scap_event *events, size_t capacity,
                                  size_t *count, struct scap_error *error)
{
    struct live *live = (struct live *)scap;
    (void)error;
    if (!live->announced_snapshot) {
        live->announced_snapshot = true;
        return SCAP_SNAPSHOT;
    }
    if (capacity == 0)
        return SCAP_IDLE;
    if (event_queue_take(&live->under_way.enters, live->under_way.time + live->clock.wall_offset, events)) {
        *count = 1;
        return SCAP_EVENTS;
    }
    if (!live->in_round) {
        if (live->phase <= CAPTURING)
            wait_for_events(live);
        begin_round(live);
    }
    *count = rings_drain(&live->rings, events, capacity);
    if (*count == 0)
        *count = make_own_event(live, events);
    if (*count > 0)
        return SCAP_EVENTS;
    if (live->phase == LAST_ROUND)
        return SCAP_END;
    live->in_round = false;
    return SCAP_IDLE;
}

static bool live_start(struct scap *scap, struct scap_error *error)
{
    struct live *live = (struct live *)scap;
    if (live->phase != PREPARED)
        return scap_fail(error, "a capture can be started only once");
    live->round_time = host_clock_refresh(&live->clock);
    settings_set_time(live->driver->settings, live->round_time, live->clock.wall_offset);
    if (!live->driver->operations->start(live->driver, live->kinds, error))
        return false;
    live->phase = CAPTURING;
    /* Loading eBPF programs takes a while, which is no part of the capture. */
    live->under_way.time = under_way_start(&live->rings, host_clock_now(&live->clock));
    live->delivered_until = live->under_way.time + live->clock.wall_offset;
    live->rings.latest = live->under_way.time;
    if (!scope_seed(&live->scope, live->from_exec, error))
        return false;
    struct proc_scope view;
    if (!live->from_exec && scope_view(&live->scope, &view))
        under_way_find(&live->under_way, &view, &live->rings);
    live->cpu_times_due = host_clock_now(&live->clock) + SCAP_NS_PER_SECOND - CPU_TIMES_LEAD_NS;
    /* The first CPU times, from which the later ones count, must not wait for the caller's scan of /proc. */
    if (reads_cpu_times(live) && !live->from_exec) {
        begin_round(live);
        read_cpu_times(live);
    }
    return true;
}

static bool live_snapshot(struct scap *scap, const struct scap_snapshot_visitor *visitor,
                          struct scap_error *error)
{
    struct live *live = (struct live *)scap;
    struct proc_scope view;
    if (!scope_view(&live->scope, &view))
        return scap_fail(error, "out of memory");
    if (live->phase == PREPARED && live->scope.root) {
        view.pids = &live->scope.root;
        view.pid_count = 1;
    }
    return proc_snapshot(&view, visitor, error);
}

/* The hooks come first. Loading them takes a while, during which nobody empties the rings. */
static bool apply_selection(struct live *live, const struct scap_selection *selection,
                            struct scap_error *error)
{
    if (!settings_find_kinds(selection, &live->kinds))
        return scap_fail(error, "out of memory");
    if (!live->page_faults)
        live->kinds &= ~SD_KIND(PAGE_FAULT);
    if (live->driver->follows_uring && uring_is_selected(selection))
        live->kinds |= SD_KIND(URING_EXIT);
    if (live->phase == CAPTURING && !live->driver->operations->start(live->driver, live->kinds, error))
        return false;
    live->bank ^= 1;
    settings_select(live->driver->settings, selection, live->bank);
    live->wants_counters = selection && selection->types[SCAP_COUNTERS_ENTER].clauses;
    live->wants_cpu_times = !selection || selection->types[SCAP_PROCINFO_ENTER].clauses;
    live->wants_survey = selection && selection->types[SCAP_BLOCKED_ENTER].clauses;
    under_way_select(&live->under_way, selection);
    return true;
}

static bool live_select(struct scap *scap, const struct scap_selection *selection, struct scap_error *error)
{
    struct live *live = (struct live *)scap;
    struct scap_selection *whole = selection ? malloc(sizeof *whole) : NULL;
    if (selection && !whole)
        return scap_fail(error, "out of memory");
    bool is_valid = !selection || scap_options_copy(whole, sizeof *whole, selection, error);
    if (is_valid && whole && whole->clause_count > SCAP_CLAUSE_LIMIT)
        is_valid = scap_fail(error, "a selection holds at most %d clauses", SCAP_CLAUSE_LIMIT);
    is_valid = is_valid && apply_selection(live, whole, error);
    free(whole);
    return is_valid;
}

static bool live_set_snap_length(struct scap *scap, uint32_t bytes, struct scap_error *error)
{
    struct live *live = (struct live *)scap;
    (void)error;
    settings_set_snap_length(live->driver->settings, bytes, live->rings.size);
    return true;
}

static void live_pack_calls(struct scap *scap, const uint64_t *quick_ns)
{
    packing_choose(&((struct live *)scap)->rings.packing, quick_ns);
}

static void live_stats(struct scap *scap, struct scap_stats *stats)
{
    struct live *live = (struct live *)scap;
    stats->engine = live->driver->operations->name;
    stats->kernel = live->system.release;
    stats->sampled_until = live->sampled_until;
    stats->event_cost = live->event_cost;
    stats->follows_uring = live->driver->follows_uring;
    stats->cpu_count = live->rings.count;
    stats->cpus = live->rings.stats;
    stats->dropped = stats->skipped = live->missed;
    for (uint32_t cpu = 0; cpu < live->rings.count; cpu++) {
        stats->delivered += live->rings.stats[cpu].delivered;
        stats->dropped += live->rings.stats[cpu].dropped;
    }
}

static uint64_t live_clock(const struct scap *scap)
{
    return ((const struct live *)scap)->delivered_until;
}

static void live_close(struct scap *scap)
{
    struct live *live = (struct live *)scap;
    if (live->driver)
        live->driver->operations->close(live->driver);
    free(live->rings.amend_context);
    rings_free(&live->rings);
    scope_close(&live->scope);
    cpu_times_free(&live->cpu_times);
    survey_free(&live->survey);
    file_buffer_free(&live->under_way.enters.bytes);
    free(live);
}

static const struct scap_engine engine = {
    .next = live_next,
    .snapshot = live_snapshot,
    .stats = live_stats,
    .close = live_close,
    .start = live_start,
    .stop = live_stop,
    .select = live_select,
    .set_snap_length = live_set_snap_length,
    .pack_calls = live_pack_calls,
    .clock = live_clock,
};

static bool is_allowed(const struct scap_live_options *options, struct scap_error *error)
{
    if (options->scope_pid == 0 && host_is_off_limits())
        return scap_fail(error, "SYSDRILL_SCOPED_ONLY is set, so a capture of the whole machine is refused: "
                                "trace one process tree with --run or --pid");
#ifdef __aarch64__
    if (options->page_faults)
        return scap_fail(error, "arm64 has no page-fault tracepoints: capture without --page-faults");
#endif
    if (access("/proc/self", F_OK) != 0)
        return scap_fail(error, "a live capture needs /proc: mount it");
    if (host_is_in_pid_namespace())
        return scap_fail(error,
                         "a live capture cannot run inside a pid namespace, where the kernel's process ids "
                         "mean nothing: run it on the host, or start the container with --pid=host (in a "
                         "pod, hostPID: true)");
    return host_root_check(error);
}

static bool prepare(struct live *live, const struct scap_live_options *options, struct scap_error *error)
{
    if (!scope_open(&live->scope, options->scope_pid, error))
        return false;
    live->driver = choose_driver(options, error);
    if (!live->driver)
        return false;
    if (!rings_init(&live->rings, &live->driver->rings))
        return scap_fail(error, "out of memory");
    if (options->large_environment) {
        live->rings.amend = environment_complete;
        live->rings.amend_context = malloc(ENVIRONMENT_ROOM);
        if (!live->rings.amend_context)
            return scap_fail(error, "out of memory");
    }
    host_clock_init(&live->clock);
    uname(&live->system);
    live->event_cost = probe_cost_of_event(live->driver, &live->clock);
    live->scope.members = live->driver->scope;
    live->scope.skip_pid = options->own_events ? 0 : getpid();
    live->page_faults = options->page_faults;
    live->from_exec = options->scope_pid != 0 && options->scope_from_exec;
    live->driver->settings->own_pid = options->own_events ? SD_NO_PID : (uint32_t)getpid();
    settings_set_copy_plans(live->driver->settings);
    uring_set_plans(&live->driver->settings->uring);
    return live_set_snap_length(&live->scap, SCAP_DEFAULT_SNAP_LENGTH, error) &&
           live_select(&live->scap, NULL, error);
}

struct scap *scap_open_live(const struct scap_live_options *options, struct scap_error *error)
{
    struct scap_live_options whole;
    if (!scap_options_copy(&whole, sizeof whole, options, error) || !is_allowed(&whole, error))
        return NULL;
    struct live *live = calloc(1, sizeof *live);
    if (!live) {
        scap_fail(error, "out of memory");
        return NULL;
    }
    live->scap.engine = &engine;
    if (prepare(live, &whole, error))
        return &live->scap;
    live_close(&live->scap);
    return NULL;
}
