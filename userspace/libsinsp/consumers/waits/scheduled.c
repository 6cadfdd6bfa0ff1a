/* Waits from the scheduler's facts. An offcpu event names its call, so no enter is needed. */
#include "consumers/waits/analysis.h"
#include "model/parsers/linux_values.h"
#include "model/parsers/parsers.h"

static uint64_t lesser(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static struct call call_of(const struct sinsp_event *event)
{
    int64_t type = integer_or(event, SCAP_P_call_type, 0) & ~1;
    int32_t second = (int32_t)integer_or(event, SCAP_P_arg1, 0);
    return (struct call){
        .type = scap_type_info((unsigned)type) ? (uint16_t)type : 0,
        .takes_lock = second == LINUX_F_SETLKW || second == LINUX_F_SETLKW64 || second == LINUX_F_OFD_SETLKW,
        .fd = integer_or(event, SCAP_P_call_fd, -1),
        .operation = (uint32_t)second,
        .address = integer_or(event, SCAP_P_arg0, 0),
        .value = (uint32_t)integer_or(event, SCAP_P_arg2, 0),
    };
}

static struct absence absence_of(const struct sinsp_event *event)
{
    struct absence absence = {
        .lengths = event->thread->schedule.latest,
        .call = call_of(event),
        .reason = (uint8_t)integer_or(event, SCAP_P_reason, 0),
        .cgroup_level = (uint8_t)integer_or(event, SCAP_P_cgroup_level, 0),
        .sleep_count = (uint32_t)integer_or(event, SCAP_P_sleep_count, 1),
        .queue_count = (uint32_t)integer_or(event, SCAP_P_queue_count, 1),
        .waker_tid = integer_or(event, SCAP_P_waker, 0),
        .rival_pid = integer_or(event, SCAP_P_rival, 0),
    };
    /* A piece of a recording counts only the part of a wait that lies within it. */
    struct off_cpu *lengths = &absence.lengths;
    uint64_t left = excess(event->raw->time, event->sinsp->first_time);
    left -= lengths->runnable = lesser(lengths->runnable, left);
    left -= lengths->throttled = lesser(lengths->throttled, left);
    lengths->asleep = lesser(lengths->asleep, left);
    return absence;
}

/* What is left to charge of `length`, which stands for `count` waits. */
static struct span rest_of(uint64_t length, uint64_t charged, uint32_t count)
{
    return (struct span){excess(length, charged), charged ? 0 : count, length / (count ? count : 1), 0};
}

static struct scap_bytes cpu_cgroup_of(const struct sinsp_thread *thread)
{
    struct scap_bytes items = thread->cgroups->list, item;
    while (bytes_next_item(&items, '\0', &item))
        if (bytes_start_with(item, bytes_of("cpu=")))
            return bytes_after(item, strlen("cpu="));
    return NO_BYTES;
}

static struct cause *cause_of_quota(const struct subject *subject, unsigned level)
{
    struct scap_bytes path = subject->thread ? cpu_cgroup_of(subject->thread) : NO_BYTES;
    if (path.size <= 1)
        return cause_named(subject, SINSP_WAIT_THROTTLED, "the quota of an unknown cgroup");
    unsigned slashes = 0;
    for (size_t at = 0; level && at < path.size; at++)
        if (path.data[at] == '/' && slashes++ == level)
            path.size = at;
    struct sinsp_text *text = &subject->waits->scratch;
    text->size = 0;
    text_string(text, "the quota of cgroup ");
    text_bytes(text, path.data, path.size);
    text_string(text,
                level || memchr(path.data + 1, '/', path.size - 1) == NULL ? "" : ", or of one above it");
    return ledger_cause(&subject->waits->ledger, subject->waiter->account, SINSP_WAIT_THROTTLED,
                        text_since(text, 0));
}

/* All but a sleep in a call, which it gives back. */
static struct wait charge_absence(const struct subject *subject, const struct absence *absence,
                                  const struct off_cpu *charged)
{
    const struct off_cpu *lengths = &absence->lengths;
    struct span span = rest_of(lengths->runnable, charged->runnable, absence->queue_count);
    charge_runnable(subject, absence->rival_pid, &span);
    span = rest_of(lengths->throttled, charged->throttled, absence->queue_count);
    if (span.time)
        charge(subject, SINSP_WAIT_THROTTLED, cause_of_quota(subject, absence->cgroup_level), &span);

    span = rest_of(lengths->asleep, charged->asleep, absence->sleep_count);
    span.disk = absence->reason == SCAP_SLEEP_REASONS_ON_DISK ? span.time : 0;
    if (!span.time || absence->reason <= SCAP_SLEEP_REASONS_ON_DISK)
        return (struct wait){span, THREAD_SLEPT, absence->waker_tid};
    bool is_fault = absence->reason == SCAP_SLEEP_REASONS_IN_FAULT;
    enum sinsp_wait_kind kind = is_fault ? SINSP_WAIT_FAULTS : SINSP_WAIT_OTHER;
    const char *name = is_fault ? "page faults" : "being stopped, traced or frozen";
    charge(subject, kind, cause_named(subject, kind, "%s", name), &span);
    return (struct wait){0};
}

void scheduled_flush(const struct subject *subject)
{
    struct waiter *waiter = subject->waiter;
    if (waiter->pending_passes)
        judge_wait(subject, &waiter->pending_call, NULL, &waiter->pending);
    waiter->pending.span.time = 0;
}

static bool is_same_call(const struct call *a, const struct call *b)
{
    return a->type == b->type && a->address == b->address && a->operation == b->operation;
}

/* A call can sleep several times. Only the exit tells which descriptor ended a poll, or what its path was. */
static void defer(const struct subject *subject, const struct call *call, const struct wait *wait,
                  bool passes)
{
    struct waiter *waiter = subject->waiter;
    struct span *sum = &waiter->pending.span;
    if (sum->time && is_same_call(call, &waiter->pending_call)) {
        sum->time += wait->span.time;
        sum->longest += wait->span.time;
        sum->disk += wait->span.disk;
        waiter->pending.waker_tid = wait->waker_tid;
        return;
    }
    scheduled_flush(subject);
    waiter->pending_call = *call;
    waiter->pending = *wait;
    waiter->pending_passes = passes;
}

void scheduled_offcpu(const struct subject *subject, struct sinsp_event *event, bool passes)
{
    struct waiter *waiter = subject->waiter;
    struct absence absence = absence_of(event);
    waiter->told_at = event->raw->time;
    if (integer_or(event, SCAP_P_ongoing, 0)) {
        waiter->ongoing = passes ? absence : (struct absence){0};
        return;
    }
    if (!passes) {
        absence.lengths.runnable = absence.lengths.throttled = 0;
        if (absence.reason > SCAP_SLEEP_REASONS_ON_DISK)
            absence.lengths.asleep = 0;
    }
    struct wait wait = charge_absence(subject, &absence, &waiter->ongoing_charged);
    waiter->ongoing.lengths = waiter->ongoing_charged = (struct off_cpu){0};
    if (!wait.span.time)
        return;
    /* Each sleep for io_uring is ended by another operation. */
    if (shape_of_call(subject->waits, &absence.call) == SHAPE_URING)
        scheduled_flush(subject);
    waiter->slept_at =
        excess(event->raw->time, absence.lengths.runnable + absence.lengths.throttled + wait.span.longest);
    if (!passes || !absence.call.type || shape_needs_exit(shape_of_call(subject->waits, &absence.call)))
        defer(subject, &absence.call, &wait, passes);
    else
        judge_wait(subject, &absence.call, NULL, &wait);
}

void scheduled_exit(const struct subject *subject, struct sinsp_event *exit)
{
    struct waiter *waiter = subject->waiter;
    if (!waiter->pending.span.time)
        return;
    struct call call;
    call_describe(subject->waits, &call, exit);
    if (waiter->pending_call.type && waiter->pending_call.type != call.type) {
        scheduled_flush(subject);
        return;
    }
    judge_wait(subject, &call, exit, &waiter->pending);
    waiter->pending.span.time = 0;
}

/* A sleep in io_uring_enter was a wait for the operation that ended it. */
void scheduled_operation(const struct subject *subject, struct sinsp_event *operation)
{
    struct waiter *waiter = subject->waiter;
    struct sinsp_fd *fd = event_fd(operation);
    if (fd && class_of_fd(fd) == CLASS_FILE) {
        waiter->completed_at = operation->raw->time;
        waiter->completed_fd = operation->fd_number;
    }
    if (!fd || !waiter->pending.span.time ||
        shape_of_call(subject->waits, &waiter->pending_call) != SHAPE_URING)
        return;
    struct call call;
    call_describe(subject->waits, &call, operation);
    judge_wait(subject, &call, operation, &waiter->pending);
    waiter->pending.span.time = 0;
}

void scheduled_tcpinfo(const struct subject *subject, struct sinsp_event *event)
{
    struct sinsp_waits *waits = subject->waits;
    struct account *account = subject->waiter->account;
    struct descriptor descriptor =
        descriptor_of(&waits->ledger, account, subject->thread, event_fd(event), event_fd_number(event));
    if (descriptor.channel)
        descriptor_note_tcp_facts(&waits->ledger, account, &descriptor, event, &waits->scratch);
}

/* A piece of a recording ends between two samples. A call that has not returned by then is still asleep. */
static void extend_to_end(const struct subject *subject, uint64_t now)
{
    struct waiter *waiter = subject->waiter;
    struct absence *ongoing = &waiter->ongoing;
    uint64_t since = waiter->entered_at > waiter->told_at ? waiter->entered_at : waiter->told_at;
    if (waiter->call.type == NO_CALL || !subject->thread)
        return;
    if (!ongoing->lengths.asleep) {
        if (since < subject->thread->cpu.latest.time ||
            !shape_may_block(shape_of_call(subject->waits, &waiter->call)))
            return;
        *ongoing = (struct absence){.call = waiter->call, .sleep_count = 1};
    }
    ongoing->lengths.asleep += excess(now, since);
}

void scheduled_settle(const struct subject *subject, uint64_t now, bool is_end)
{
    struct waiter *waiter = subject->waiter;
    if (!waiter->account)
        return;
    if (is_end)
        extend_to_end(subject, now);
    struct wait wait = charge_absence(subject, &waiter->ongoing, &waiter->ongoing_charged);
    if (!waiter->pending.span.time) /* no operation has ended a wait that is still going on */
        waiter->completed_at = 0;
    judge_wait(subject, &waiter->ongoing.call, NULL, &wait);
    waiter->ongoing_charged = waiter->ongoing.lengths;
}
