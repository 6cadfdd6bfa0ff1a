/* The waits analysis as a consumer: what it asks for, and which thread and account each event belongs to. */
#include "consumers/waits/analysis.h"

#include <stdlib.h>

#define DEFAULT_CAUSE_LIMIT 15
#define DEFAULT_ENDED_LIMIT 1000
#define FIRST_SWEEP 1024

static struct subject subject_of(struct sinsp_waits *waits, struct waiter *waiter)
{
    return (struct subject){waits, waiter, tables_thread(waits->sinsp->tables, waiter->tid)};
}

/* Charges all that is known up to `now`. At an end, that includes estimates. */
static void settle(const struct subject *subject, uint64_t now, bool is_end)
{
    if (subject->waits->sinsp->has_schedule) {
        if (is_end) {
            scheduled_flush(subject);
            charge_cpu_up_to(subject, estimated_cpu(subject, now));
        }
        scheduled_settle(subject, now, is_end);
    } else {
        inferred_settle_call(subject, now);
        inferred_settle_cpu(subject, now, is_end);
    }
    judge_held(subject);
}

static void remove_waiter(struct sinsp_waits *waits, struct waiter *waiter)
{
    struct subject subject = subject_of(waits, waiter);
    judge_held(&subject);
    ledger_close(&waits->ledger, waiter->account);
    waits->latest = NULL;
    free(id_map_remove(&waits->waiters, waiter->tid));
}

/* By rising id, so that the result does not depend on the map. `visit` may remove the waiter. */
static void each_waiter(struct sinsp_waits *waits, void (*visit)(const struct subject *, uint64_t),
                        uint64_t now)
{
    size_t count = waits->waiters.count;
    struct id_entry *entries = id_map_sorted(&waits->waiters);
    waits->ledger.out_of_memory |= !entries;
    for (size_t i = 0; entries && i < count; i++) {
        struct subject subject = subject_of(waits, entries[i].value);
        visit(&subject, now);
    }
    free(entries);
}

static void end_waiter(const struct subject *subject, uint64_t now)
{
    if (subject->thread) /* or nobody knows when it ended */
        settle(subject, now, true);
    remove_waiter(subject->waits, subject->waiter);
}

static void end_if_gone(const struct subject *subject, uint64_t now)
{
    if (!subject->thread)
        end_waiter(subject, now);
}

static void settle_so_far(const struct subject *subject, uint64_t now)
{
    if (subject->thread)
        settle(subject, now, false);
    else
        end_waiter(subject, now);
}

static struct waiter *add_waiter(struct sinsp_waits *waits, int64_t tid)
{
    if (waits->waiters.count >= waits->sweep_at + FIRST_SWEEP) {
        each_waiter(waits, end_if_gone, 0);
        waits->sweep_at = 2 * waits->waiters.count;
    }
    struct waiter *waiter = malloc(sizeof *waiter);
    if (!waiter || !id_map_put(&waits->waiters, tid, waiter)) {
        free(waiter);
        waits->ledger.out_of_memory = true;
        return NULL;
    }
    *waiter = (struct waiter){.tid = tid, .call.type = NO_CALL};
    return waiter;
}

static inline struct waiter *waiter_of(struct sinsp_waits *waits, int64_t tid)
{
    if (SCAP_LIKELY(waits->latest && waits->latest->tid == tid))
        return waits->latest;
    struct waiter *waiter = id_map_get(&waits->waiters, tid);
    if (!waiter)
        waiter = add_waiter(waits, tid);
    return waits->latest = waiter;
}

static void read_keys(struct sinsp_waits *waits, struct account *account, struct sinsp_thread *leader)
{
    struct scap_event raw;
    struct sinsp_event row = row_of_thread(waits->sinsp, leader, &raw);
    account->keys.size = 0;
    for (unsigned i = 0; i < waits->key_count; i++) {
        sinsp_field_text(waits->keys[i], &row, &account->keys);
        text_char(&account->keys, '\0');
    }
}

static __attribute__((noinline)) void choose_account(const struct subject *subject)
{
    struct sinsp_waits *waits = subject->waits;
    struct waiter *waiter = subject->waiter;
    struct account *account = choice_takes_thread(&waits->choice, subject->thread)
                                  ? ledger_open(&waits->ledger, subject->thread)
                                  : NULL;
    if (account)
        read_keys(waits, account, subject->thread->process->leader);
    if (account != waiter->account && waiter->has_been_judged) {
        if (waits->sinsp->has_schedule) {
            scheduled_flush(subject);
        } else {
            inferred_settle_cpu(subject, waits->sinsp->last_time, true);
            inferred_restart(subject, waits->sinsp->last_time);
        }
        judge_held(subject);
        waiter->awaiting.serial = waiter->serving.serial = 0;
    }
    waiter->has_been_judged = true;
    ledger_close(&waits->ledger, waiter->account);
    waiter->account = account;
}

/* A thread changes accounts when its process is renamed, or the filter's verdict changes. */
static inline void refresh_account(const struct subject *subject)
{
    struct choice_stamp stamp = choice_stamp_of(&subject->waits->choice, subject->thread);
    struct waiter *waiter = subject->waiter;
    waiter->awaits_sample = false;
    if (SCAP_LIKELY(stamp.thread == waiter->stamp.thread && stamp.leader == waiter->stamp.leader &&
                    stamp.ancestry == waiter->stamp.ancestry))
        return;
    waiter->stamp = stamp;
    choose_account(subject);
}

static void on_enter(const struct subject *subject, struct sinsp_event *event)
{
    struct sinsp_waits *waits = subject->waits;
    waits->saw_enter = true;
    if (waits->choice.is_by_event || (event->info->flags & SCAP_TYPE_NEVER_RETURNS))
        return;
    refresh_account(subject);
    call_describe(waits, &subject->waiter->call, event);
    subject->waiter->entered_at = event->raw->time;
    subject->waiter->has_history = true;
}

static void on_exit_of_call(const struct subject *subject, struct sinsp_event *exit)
{
    struct sinsp_waits *waits = subject->waits;
    struct waiter *waiter = subject->waiter;
    bool has_schedule = waits->sinsp->has_schedule;
    bool is_exec = exit->info->effect == SCAP_EFFECT_EXEC && (exit->marks & EVENT_CHANGED_STATE);
    waits->saw_exit = true;
    waits->saw_enter |= exit->enter != NULL;
    if (!is_exec) /* whose time is the old program's */
        refresh_account(subject);
    if (!choice_takes_event(&waits->choice, exit)) {
        scheduled_flush(subject);
    } else {
        enum shape shape = waits->shapes[exit->raw->type / 2];
        if (waiter->account)
            judge_before_exit(subject, shape, exit);
        if (has_schedule)
            scheduled_exit(subject, exit);
        else
            inferred_exit(subject, exit);
        if (waiter->account)
            judge_after_exit(subject, shape, exit);
    }
    waiter->call.type = NO_CALL;
    waiter->awaits_sample = is_exec && has_schedule;
    if (is_exec && !has_schedule)
        refresh_account(subject);
}

/* An io_uring operation is no call of its thread's, but it can end a wait and shows how a socket is used. */
static void on_operation(const struct subject *subject, struct sinsp_event *event)
{
    refresh_account(subject);
    if (!subject->waiter->account || !scap_type_is_exit(event->raw->type) ||
        !choice_takes_event(&subject->waits->choice, event))
        return;
    if (subject->waits->sinsp->has_schedule)
        scheduled_operation(subject, event);
    judge_after_exit(subject, subject->waits->shapes[event->raw->type / 2], event);
}

static void on_sample(const struct subject *subject, struct sinsp_event *event)
{
    struct waiter *waiter = subject->waiter;
    if (!waiter->awaits_sample)
        refresh_account(subject);
    waiter->awaits_sample = false;
    waiter->cpu_sampled += cpu_sampled_time(&subject->thread->cpu, event->sinsp->stream.opening_time);
    if (!choice_takes_event(&subject->waits->choice, event))
        waiter->cpu_charged = waiter->cpu_sampled;
    else if (!waiter->follows_switches)
        charge_cpu_up_to(subject, waiter->cpu_sampled);
}

static void on_thread_end(const struct subject *subject)
{
    struct ended_name *ended =
        &subject->waits->ended_names[(uint64_t)subject->waiter->tid % ENDED_NAME_COUNT];
    ended->tid = subject->waiter->tid;
    thread_name_set(&ended->name, subject->thread);
    refresh_account(subject);
    end_waiter(subject, subject->waits->sinsp->last_time);
}

static bool find_subject(struct sinsp_waits *waits, struct sinsp_thread *thread, struct subject *subject)
{
    bool is_alive = thread && thread->tid > 0 && !thread->exited;
    *subject = (struct subject){waits, is_alive ? waiter_of(waits, thread->tid) : NULL, thread};
    return subject->waiter != NULL;
}

static void on_switch(struct sinsp_waits *waits, struct sinsp_event *event, bool is_shown)
{
    struct subject subject;
    int64_t next_tid;
    if (waits->sinsp->has_schedule || waits->choice.is_by_event)
        return;
    if (find_subject(waits, event->thread, &subject)) {
        refresh_account(&subject);
        inferred_leave(&subject, event, is_shown && subject.waiter->account);
    }
    if (raw_integer(event->raw, 0, &next_tid) &&
        find_subject(waits, tables_thread(waits->sinsp->tables, next_tid), &subject)) {
        refresh_account(&subject);
        inferred_arrive(&subject, event);
    }
}

/* What a thread did during lost events is unknown, so it is charged to nothing. */
static void forget_call(const struct subject *subject, uint64_t now)
{
    struct waiter *waiter = subject->waiter;
    (void)now;
    scheduled_flush(subject);
    waiter->call.type = NO_CALL;
    waiter->follows_switches = false;
    waiter->returned_at = waiter->call_charged = waiter->off_in_call.span.time = 0;
    waiter->ongoing.lengths = waiter->ongoing_charged;
}

static void on_other_event(struct sinsp_waits *waits, struct sinsp_event *event, bool is_shown)
{
    unsigned type = event->raw->type, effect = event->info->effect;
    bool is_of_schedule =
        waits->sinsp->has_schedule && (type == SCAP_OFFCPU_ENTER || type == SCAP_TCPINFO_ENTER);
    struct subject subject;
    if (type == SCAP_SWITCH_ENTER || type == SCAP_SWITCH_146_ENTER) {
        on_switch(waits, event, is_shown);
    } else if (effect == SCAP_EFFECT_DROP) {
        each_waiter(waits, forget_call, 0);
    } else if (effect == SCAP_EFFECT_PROCINFO && find_subject(waits, event->thread, &subject)) {
        on_sample(&subject, event);
    } else if (effect == SCAP_EFFECT_PROCEXIT && find_subject(waits, event->thread, &subject)) {
        on_thread_end(&subject);
    } else if (is_of_schedule && find_subject(waits, event->thread, &subject)) {
        if (!subject.waiter->awaits_sample)
            refresh_account(&subject);
        if (subject.waiter->account && type == SCAP_OFFCPU_ENTER)
            scheduled_offcpu(&subject, event, choice_takes_event(&waits->choice, event));
        else if (subject.waiter->account)
            scheduled_tcpinfo(&subject, event);
    }
}

static bool has_memory(const struct sinsp_waits *waits, struct scap_error *error)
{
    return !waits->ledger.out_of_memory || scap_fail(error, "out of memory");
}

static bool on_event(void *context, struct sinsp_event *event, struct scap_error *error)
{
    struct sinsp_waits *waits = context;
    struct subject subject;
    if (!(event->info->flags & SCAP_TYPE_SYSCALL))
        on_other_event(waits, event, true);
    else if (!find_subject(waits, event->thread, &subject))
        return has_memory(waits, error);
    else if (event->raw->flags & SCAP_EVENT_URING)
        on_operation(&subject, event);
    else if (scap_type_is_exit(event->raw->type))
        on_exit_of_call(&subject, event);
    else
        on_enter(&subject, event);
    return has_memory(waits, error);
}

/* A filtered recording hides calls, but an exec among them still ends a row. */
static bool on_hidden_event(void *context, struct sinsp_event *event, struct scap_error *error)
{
    struct sinsp_waits *waits = context;
    struct subject subject;
    if (!(event->info->flags & SCAP_TYPE_SYSCALL)) {
        on_other_event(waits, event, false);
    } else if (event->info->effect == SCAP_EFFECT_EXEC && (event->marks & EVENT_CHANGED_STATE) &&
               find_subject(waits, event->thread, &subject)) {
        if (subject.waiter->call.type != NO_CALL) /* its enter was shown, under the old name */
            on_exit_of_call(&subject, event);
        else if (!(subject.waiter->awaits_sample = waits->sinsp->has_schedule))
            refresh_account(&subject);
    }
    return has_memory(waits, error);
}

static void forget_stamp(const struct subject *subject, uint64_t now)
{
    (void)now;
    subject->waiter->stamp = (struct choice_stamp){0};
}

static enum sinsp_intake declare(void *context, struct sinsp_plan *plan)
{
    struct sinsp_waits *waits = context;
    choice_refresh(&waits->choice);
    each_waiter(waits, forget_stamp, 0);
    struct sinsp_reader *reader = sinsp_plan_reader(plan, waits->options.name);
    if (!waits->pipeline->is_live)
        return SINSP_UNFILTERED_EVENTS;
    choice_narrow(&waits->choice, reader);
    sinsp_reader_filter(reader, waits->live_filter);
    sinsp_reader_field(reader, waits->path);
    sinsp_reader_field(reader, waits->fd_name);
    for (unsigned i = 0; i < waits->key_count; i++)
        sinsp_reader_field(reader, waits->keys[i]);
    if (waits->choice.is_by_event) /* a wait counts if its exit passes */
        sinsp_reader_filter(sinsp_plan_reader(plan, waits->options.name), waits->pipeline->filter);
    return SINSP_UNFILTERED_EVENTS;
}

static void drop_waiter(const struct subject *subject, uint64_t now)
{
    (void)now;
    ledger_close(&subject->waits->ledger, subject->waiter->account);
    free(id_map_remove(&subject->waits->waiters, subject->waiter->tid));
}

static void reset(struct sinsp_waits *waits)
{
    waits->ledger.told_of_limit = true;
    each_waiter(waits, drop_waiter, 0);
    ledger_clear(&waits->ledger);
    waits->latest = NULL;
    waits->saw_enter = waits->saw_exit = waits->ledger.told_of_limit = false;
    memset(waits->ended_names, 0, sizeof waits->ended_names);
}

static bool on_start(void *context, struct scap_error *error)
{
    reset(context);
    return has_memory(context, error);
}

static bool on_end(void *context, uint64_t now, struct sinsp_event *row, struct scap_error *error)
{
    struct sinsp_waits *waits = context;
    (void)now;
    /* Those that are still there are not subject to the limit on processes that have ended. */
    uint32_t limit = waits->options.ended_limit;
    waits->options.ended_limit = UINT32_MAX;
    each_waiter(waits, end_waiter, row->raw->time);
    waits->options.ended_limit = limit;
    if (waits->saw_exit && !waits->saw_enter && !waits->sinsp->has_schedule) {
        sinsp_notice(waits->sinsp,
                     "%s: this capture has no enter events, so it does not tell how long calls took",
                     waits->options.name);
        reset(waits);
    }
    return has_memory(waits, error);
}

/* Live, no enter is needed, and the exits only of the calls that shapes.h has a use for, and of
 * the io_uring operations that can be slow. */
static struct sinsp_filter *new_live_filter(const struct sinsp_waits *waits, struct scap_error *error)
{
    struct sinsp_text text = {0};
    text_string(&text,
                "evt.type in (offcpu, tcpinfo, procinfo, procexit, drop) or (evt.dir=< and evt.type in "
                "(execve, execveat, fsync, fdatasync");
    for (unsigned type = 1; type < SCAP_TYPE_LIMIT; type += 2) {
        enum shape shape = waits->shapes[type / 2];
        if ((shape_needs_exit(shape) || shape_tells_of_use(shape)) &&
            (scap_type_info(type)->flags & SCAP_TYPE_LIVE))
            sinsp_text_printf(&text, ", %s", scap_type_info(type)->name);
    }
    sinsp_text_append(&text, "))", sizeof "))");
    struct sinsp_filter *filter = NULL;
    if (text.failed)
        scap_fail(error, "out of memory");
    else
        filter = sinsp_filter_new(waits->sinsp, text.data, error);
    sinsp_text_free(&text);
    return filter;
}

static bool find_fields(struct sinsp_waits *waits, const char *const *keys, struct scap_error *error)
{
    for (; keys && *keys; keys++) {
        if (waits->key_count == SINSP_WAITS_KEY_LIMIT)
            return scap_fail(error, "a row of waits takes at most %d keys", SINSP_WAITS_KEY_LIMIT);
        if (!(waits->keys[waits->key_count++] = sinsp_field(waits->sinsp, *keys, error)))
            return false;
    }
    return (waits->path = sinsp_field(waits->sinsp, "fs.file", error)) &&
           (waits->fd_name = sinsp_field(waits->sinsp, "fd.name", error));
}

struct sinsp_waits *sinsp_waits_new(struct sinsp_pipeline *pipeline, const struct sinsp_waits_options *given,
                                    struct sinsp_consumer *before, struct scap_error *error)
{
    static const struct sinsp_consumer_calls calls = {
        .size = sizeof calls,
        .declare = declare,
        .start = on_start,
        .event = on_event,
        .hidden_event = on_hidden_event,
        .end = on_end,
    };
    struct sinsp_waits_options options;
    if (!scap_options_copy(&options, sizeof options, given, error))
        return NULL;
    struct sinsp_waits *waits = calloc(1, sizeof *waits);
    if (!waits) {
        scap_fail(error, "out of memory");
        return NULL;
    }
    options.name = options.name ? options.name : "waits";
    options.cause_limit = options.cause_limit ? options.cause_limit : DEFAULT_CAUSE_LIMIT;
    options.ended_limit = options.ended_limit ? options.ended_limit : DEFAULT_ENDED_LIMIT;
    waits->options = options;
    waits->pipeline = waits->choice.pipeline = pipeline;
    waits->sinsp = waits->ledger.sinsp = pipeline->sinsp;
    waits->ledger.options = &waits->options;
    for (unsigned type = 0; type < SCAP_TYPE_LIMIT; type += 2)
        waits->shapes[type / 2] = (uint8_t)shape_of(type);
    if (find_fields(waits, options.keys, error) && (waits->live_filter = new_live_filter(waits, error)) &&
        (waits->consumer = sinsp_pipeline_add(pipeline, &calls, waits, before, error))) {
        return waits;
    }
    sinsp_waits_free(waits);
    return NULL;
}

void sinsp_waits_free(struct sinsp_waits *waits)
{
    if (!waits)
        return;
    sinsp_consumer_remove(waits->consumer);
    reset(waits);
    id_map_free(&waits->waiters);
    id_map_free(&waits->ledger.accounts);
    sinsp_filter_free(waits->live_filter);
    sinsp_text_free(&waits->scratch);
    free(waits);
}

bool sinsp_waits_visit(struct sinsp_waits *waits, size_t limit,
                       void (*visit)(void *context, const struct sinsp_waits_row *row), void *context)
{
    each_waiter(waits, settle_so_far, waits->sinsp->last_time);
    return ledger_visit(&waits->ledger, limit, visit, context);
}

void sinsp_waits_clear(struct sinsp_waits *waits)
{
    each_waiter(waits, settle_so_far, waits->sinsp->last_time);
    ledger_clear(&waits->ledger);
}
