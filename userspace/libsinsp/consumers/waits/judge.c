/* Decides what kind of time a wait in a call was. */
#include "consumers/waits/analysis.h"
#include "model/parsers/linux_values.h"
#include "model/parsers/parsers.h"

#include <inttypes.h>

/* Where only its latency is known, a read that is quicker than this found its data there. */
#define BLOCKED_NS 1000000
/* A write that lost its CPU for less than this is taken to have been preempted by the reader that it woke. */
#define PREEMPTED_NS 20000000
#define DNS_PORT 53

#define FUTEX_COMMAND_MASK 0x7f
#define FUTEX_LOCK_PI2 13
/* What C libraries, Go and Rust keep in a mutex that has waiters. */
#define CONTENDED 2
#define WAITERS_BIT (1LL << 31)
#define MUTEX_LIMIT 1024

void call_describe(const struct sinsp_waits *waits, struct call *call, struct sinsp_event *event)
{
    *call = (struct call){.type = event->raw->type & ~1U, .fd = -1, .operation = -1};
    event_subject(event, &call->fd);
    enum shape shape = shape_of_call(waits, call);
    if (shape == SHAPE_FUTEX) {
        call->operation = integer_or(event, SCAP_P_op, -1);
        call->address = integer_or(event, SCAP_P_addr, 0);
        call->value = integer_or(event, SCAP_P_val, 0);
    } else if (shape == SHAPE_FCNTL) {
        int64_t command = integer_or(event, SCAP_P_cmd, 0);
        call->takes_lock = command == SCAP_FCNTL_COMMANDS_F_SETLKW ||
                           command == SCAP_FCNTL_COMMANDS_F_SETLKW64 ||
                           command == SCAP_FCNTL_COMMANDS_F_OFD_SETLKW;
    }
}

static struct descriptor use(const struct subject *subject, struct sinsp_fd *fd, int64_t number)
{
    return descriptor_of(&subject->waits->ledger, subject->waiter->account, subject->thread, fd, number);
}

static struct descriptor look_up(const struct subject *subject, int64_t number)
{
    return use(subject, subject->thread ? fd_table_get(subject->thread->fds, number) : NULL, number);
}

static struct cause *cause_of(const struct subject *subject, enum sinsp_wait_kind kind,
                              const struct descriptor *descriptor)
{
    struct sinsp_waits *waits = subject->waits;
    return descriptor_cause(&waits->ledger, subject->waiter->account, kind, descriptor, &waits->scratch);
}

static void charge_cause(const struct subject *subject, struct cause *cause, const struct span *span)
{
    if (cause)
        charge(subject, cause->kind, cause, span);
}

/* When there is no room, the last place takes the rest. */
static void hold(struct exchange *exchange, struct cause *cause, const struct span *span)
{
    unsigned at = 0;
    while (at < exchange->held_count && at < HELD_LIMIT - 1 && exchange->held[at].cause != cause)
        at++;
    if (at == exchange->held_count)
        exchange->held[exchange->held_count++] = (struct held){.cause = cause};
    span_add(&exchange->held[at].span, span);
}

static void release(const struct subject *subject, struct exchange *exchange, bool was_waiting_for_it)
{
    for (const struct held *held = exchange->held; held < exchange->held + exchange->held_count; held++) {
        if (was_waiting_for_it)
            charge_cause(subject, held->cause, &held->span);
        else
            charge(subject, SINSP_WAIT_IDLE, NULL, &held->span);
    }
    exchange->held_count = 0;
}

static void end_exchange(const struct subject *subject, struct exchange *exchange, bool was_waiting_for_it)
{
    release(subject, exchange, was_waiting_for_it);
    exchange->serial = exchange->replies_due = 0;
}

/* A sender that goes on without a reply expected none, unless its datagrams get replies: that is a retry. */
static void begin_exchange(const struct subject *subject, struct exchange *exchange,
                           const struct descriptor *descriptor)
{
    end_exchange(subject, exchange, exchange->replies_due > 0);
    exchange->serial = descriptor->fd->serial;
    exchange->number = descriptor->channel->number;
}

/* A wait that looks idle is the network's while a reply is outstanding. */
static void wait_quietly(const struct subject *subject, const struct span *span)
{
    struct exchange *awaiting = &subject->waiter->awaiting;
    struct descriptor descriptor =
        awaiting->serial ? look_up(subject, awaiting->number) : (struct descriptor){0};
    if (descriptor.channel && descriptor.fd->serial == awaiting->serial)
        hold(awaiting, cause_of(subject, SINSP_WAIT_NETWORK, &descriptor), span);
    else
        charge(subject, SINSP_WAIT_IDLE, NULL, span);
}

/* False, with nothing charged, if waiting on this descriptor is idle time. */
static bool wait_on(const struct subject *subject, const struct descriptor *descriptor,
                    enum direction direction, const struct span *span)
{
    struct waiter *waiter = subject->waiter;
    enum sinsp_wait_kind kind = kind_of_wait(waiter->account, descriptor, direction);
    if (kind == SINSP_WAIT_IDLE)
        return false;
    charge_cause(subject, cause_of(subject, kind, descriptor), span);
    if (direction == WRITING && descriptor->channel && descriptor->channel->is_connecting &&
        waiter->awaiting.serial == descriptor->fd->serial)
        end_exchange(subject, &waiter->awaiting, true);
    return true;
}

static void give_up_on_unexplained(const struct subject *subject)
{
    if (subject->waiter->unexplained.time)
        wait_quietly(subject, &subject->waiter->unexplained);
    subject->waiter->unexplained = (struct span){0};
}

static void judge_poll(const struct subject *subject, struct sinsp_event *exit, const struct span *span)
{
    struct waiter *waiter = subject->waiter;
    int64_t result;
    give_up_on_unexplained(subject);
    if (!exit || !event_result(exit, &result) || result <= 0) {
        if (waiter->serving.serial && !waiter->awaiting.serial)
            hold(&waiter->serving,
                 cause_named(subject, SINSP_WAIT_SLEEP, "a timer, in the middle of a request"), span);
        else
            wait_quietly(subject, span);
        return;
    }
    bool knows_any = false;
    struct ready_descriptor ready;
    for (size_t i = 0; descriptors_ready(&waiter->account->descriptors, exit, i, &ready); i++) {
        struct descriptor descriptor = look_up(subject, ready.number);
        if (descriptor.fd && wait_on(subject, &descriptor, ready.direction, span))
            return;
        knows_any |= descriptor.fd != NULL;
    }
    if (knows_any)
        wait_quietly(subject, span);
    else
        waiter->unexplained = *span;
}

static bool has_failed(const struct sinsp_event *exit)
{
    int64_t result;
    return exit && event_result(exit, &result) && result < 0;
}

/* A wait that failed was ended by a timer or a signal, and its waker is a bystander. */
static struct cause *with_waker(const struct subject *subject, struct cause *cause,
                                const struct sinsp_event *exit, const struct wait *wait)
{
    if (cause && wait->waker_tid && !has_failed(exit) && wait->span.longest >= cause->span.longest) {
        cause->waker_tid = wait->waker_tid;
        name_of_thread(subject->waits, wait->waker_tid, &cause->waker_name);
    }
    return cause;
}

/*
 * Timed locks and Rust's mutexes wait as condition variables do, whose words count upwards. So such a word is
 * known for a mutex only once it has been woken at the value of a contended one, and has that again.
 */
static bool has_been_contended_before(const struct subject *subject, int64_t address, bool was_woken)
{
    struct account *account = subject->waiter->account;
    if (id_map_get(&account->mutexes, address))
        return true;
    if (account->mutexes.count >= MUTEX_LIMIT)
        id_map_free(&account->mutexes);
    if (was_woken && !id_map_put(&account->mutexes, address, account))
        subject->waits->ledger.out_of_memory = true;
    return false;
}

static bool is_mutex(const struct subject *subject, const struct call *call, const struct sinsp_event *exit)
{
    int64_t result = 0, value = call->value;
    if (exit && event_result(exit, &result) && result == -LINUX_ETIMEDOUT)
        return false;
    switch (call->operation & FUTEX_COMMAND_MASK) {
    case SCAP_FUTEX_OPERATIONS_FUTEX_WAIT:
        /* Before glibc 2.25 a condition variable waited in this way too, on its second word. */
        return (value == 1 && call->address % 8 == 0) || value == CONTENDED || value >= WAITERS_BIT;
    case SCAP_FUTEX_OPERATIONS_FUTEX_WAIT_BITSET:
        return value == CONTENDED && has_been_contended_before(subject, call->address, exit && result == 0);
    case SCAP_FUTEX_OPERATIONS_FUTEX_LOCK_PI:
    case FUTEX_LOCK_PI2:
        return true;
    default:
        return false;
    }
}

/* Time in a call that has nothing to wait for. */
static void judge_work(const struct subject *subject, const struct call *call, const struct wait *wait)
{
    const struct scap_type_info *info = call->type ? scap_type_info(call->type) : NULL;
    if (wait->evidence == ONLY_LATENCY)
        subject->waiter->cpu_guessed += wait->span.time;
    else if (wait->evidence == GAVE_CPU_TO_OTHER)
        charge_runnable(subject, subject->waiter->successor_tid, &wait->span);
    else
        charge_cause(subject,
                     cause_named(subject, wait->span.disk ? SINSP_WAIT_FILE : SINSP_WAIT_OTHER, "%s",
                                 info ? info->name : "an unknown call"),
                     &wait->span);
}

static void judge_futex(const struct subject *subject, const struct call *call, struct sinsp_event *exit,
                        const struct wait *wait)
{
    struct exchange *serving = &subject->waiter->serving;
    int64_t command = call->operation & FUTEX_COMMAND_MASK;
    bool is_condition = command == SCAP_FUTEX_OPERATIONS_FUTEX_WAIT ||
                        command == SCAP_FUTEX_OPERATIONS_FUTEX_WAIT_BITSET ||
                        command == SCAP_FUTEX_OPERATIONS_FUTEX_WAIT_REQUEUE_PI;
    bool is_lock = is_mutex(subject, call, exit);
    if (is_lock || (is_condition && serving->serial)) {
        struct cause *cause = cause_named(subject, SINSP_WAIT_LOCKS, "the %s at 0x%" PRIx64,
                                          is_lock ? "mutex" : "condition", (uint64_t)call->address);
        if (is_lock)
            charge_cause(subject, with_waker(subject, cause, exit, wait), &wait->span);
        else
            hold(serving, with_waker(subject, cause, exit, wait), &wait->span);
    } else if (is_condition || call->operation < 0) {
        charge(subject, SINSP_WAIT_IDLE, NULL, &wait->span);
    } else {
        judge_work(subject, call, wait);
    }
}

static void judge_path(const struct subject *subject, const struct call *call, struct sinsp_event *exit,
                       const struct wait *wait)
{
    struct sinsp_waits *waits = subject->waits;
    struct sinsp_value path;
    if (!exit || !sinsp_field_value(waits->path, exit, &path))
        path.bytes = bytes_of(scap_type_info(call->type)->name);
    charge_cause(subject, ledger_cause(&waits->ledger, subject->waiter->account, SINSP_WAIT_FILE, path.bytes),
                 &wait->span);
}

/* A transfer waits for its file if it waits for a disk, for an empty pipe or socket, or else for its target.
 */
static struct descriptor end_waited_on(const struct subject *subject, struct sinsp_event *exit,
                                       const struct wait *wait, enum direction *direction)
{
    int64_t source_number, target_number;
    if (!event_transfer_ends(exit, &source_number, &target_number))
        return look_up(subject, -1);
    struct descriptor source = look_up(subject, source_number);
    bool is_source = source.fd && (source.class == CLASS_FILE) == (wait->span.disk > 0);
    *direction = is_source ? READING : WRITING;
    /* Looking up another socket can free the first's channel, so only one is kept. */
    return is_source ? source : look_up(subject, target_number);
}

static bool was_preempted(enum shape shape, const struct descriptor *descriptor,
                          const struct sinsp_event *exit, const struct wait *wait)
{
    int64_t result;
    if (wait->evidence != GAVE_CPU_TO_OTHER || descriptor->class == CLASS_FILE || !exit ||
        !event_result(exit, &result))
        return false;
    return result == -LINUX_EAGAIN || result == -LINUX_EINPROGRESS ||
           (shape != SHAPE_READ && wait->span.time < PREEMPTED_NS);
}

static void judge_descriptor(const struct subject *subject, const struct call *call, struct sinsp_event *exit,
                             const struct wait *wait)
{
    enum shape shape = shape_of_call(subject->waits, call);
    enum direction direction = shape == SHAPE_READ                               ? READING
                               : shape == SHAPE_WRITE || shape == SHAPE_TRANSFER ? WRITING
                                                                                 : NO_DIRECTION;
    struct descriptor descriptor = !exit                     ? look_up(subject, call->fd)
                                   : shape == SHAPE_TRANSFER ? end_waited_on(subject, exit, wait, &direction)
                                                             : use(subject, event_fd(exit), call->fd);
    bool has_blocked = wait->evidence != ONLY_LATENCY || wait->span.time >= BLOCKED_NS;
    const struct span *span = &wait->span;
    if ((span->disk && descriptor.class != CLASS_FILE) || was_preempted(shape, &descriptor, exit, wait)) {
        judge_work(subject, call, wait);
    } else if (direction && descriptor.fd && wait_on(subject, &descriptor, direction, span)) {
        return;
    } else if (direction && descriptor.fd && has_blocked) {
        wait_quietly(subject, span);
    } else if (descriptor.class == CLASS_SOCKET || descriptor.class == CLASS_FILE) {
        enum sinsp_wait_kind kind = descriptor.class == CLASS_FILE ? SINSP_WAIT_FILE : SINSP_WAIT_NETWORK;
        charge_cause(subject, cause_of(subject, kind, &descriptor), span);
    } else if (direction && has_blocked) {
        charge_cause(subject,
                     cause_named(subject, SINSP_WAIT_OTHER, "%s on an unknown descriptor",
                                 scap_type_info(call->type)->name),
                     span);
    } else {
        judge_work(subject, call, wait);
    }
}

static void judge_file_lock(const struct subject *subject, const struct call *call, struct sinsp_event *exit,
                            const struct wait *wait)
{
    struct descriptor descriptor = look_up(subject, call->fd);
    struct cause *cause =
        descriptor.fd ? cause_of(subject, SINSP_WAIT_LOCKS, &descriptor)
                      : cause_named(subject, SINSP_WAIT_LOCKS, "%s", scap_type_info(call->type)->name);
    charge_cause(subject, with_waker(subject, cause, exit, wait), &wait->span);
}

/* A worker reports its operation on a file before it wakes the thread. */
static void judge_uring(const struct subject *subject, const struct span *span)
{
    const struct waiter *waiter = subject->waiter;
    bool is_recent = waiter->completed_at && waiter->completed_at >= waiter->slept_at;
    struct descriptor descriptor = look_up(subject, is_recent ? waiter->completed_fd : -1);
    if (descriptor.class == CLASS_FILE)
        wait_on(subject, &descriptor, READING, span);
    else
        wait_quietly(subject, span);
}

void judge_wait(const struct subject *subject, const struct call *call, struct sinsp_event *exit,
                const struct wait *wait)
{
    const struct span *span = &wait->span;
    if (!span->time || !subject->waiter->account)
        return;
    enum shape shape = shape_of_call(subject->waits, call);
    const char *name = shape ? scap_type_info(call->type)->name : NULL;
    /* These wait for no disk themselves, but the memory that they are given may have been paged out. */
    if (span->disk && shape != SHAPE_SYNC && shape < SHAPE_PATH)
        shape = SHAPE_PLAIN;
    switch (shape) {
    case SHAPE_IDLE:
    case SHAPE_ACCEPT:
        wait_quietly(subject, span);
        break;
    case SHAPE_URING:
        judge_uring(subject, span);
        break;
    case SHAPE_SLEEP:
    case SHAPE_SYNC:
        charge_cause(
            subject,
            cause_named(subject, shape == SHAPE_SYNC ? SINSP_WAIT_FILE : SINSP_WAIT_SLEEP, "%s", name), span);
        break;
    case SHAPE_CHILD:
        charge_cause(subject, cause_named(subject, SINSP_WAIT_OTHER, "a child (%s)", name), span);
        break;
    case SHAPE_SEMAPHORE:
        charge_cause(
            subject,
            with_waker(subject, cause_named(subject, SINSP_WAIT_LOCKS, "a semaphore (%s)", name), exit, wait),
            span);
        break;
    case SHAPE_FUTEX:
        judge_futex(subject, call, exit, wait);
        break;
    case SHAPE_POLL:
        judge_poll(subject, exit, span);
        break;
    case SHAPE_PATH:
        judge_path(subject, call, exit, wait);
        break;
    default:
        if (shape == SHAPE_FLOCK || (shape == SHAPE_FCNTL && call->takes_lock))
            judge_file_lock(subject, call, exit, wait);
        else
            judge_descriptor(subject, call, exit, wait);
    }
}

/* The first descriptor to be used after a poll is taken for the one that ended it. */
void judge_before_exit(const struct subject *subject, enum shape shape, struct sinsp_event *exit)
{
    struct waiter *waiter = subject->waiter;
    if (!waiter->unexplained.time || (shape != SHAPE_POLL && shape < SHAPE_READ))
        return;
    if (shape != SHAPE_POLL) {
        struct descriptor descriptor = use(subject, event_fd(exit), event_fd_number(exit));
        if (!descriptor.fd || descriptor.class == CLASS_FILE)
            return;
        /* A reply does not show that the thread had been waiting for room to write it. */
        const struct channel *channel = descriptor.channel;
        bool goes_on_writing =
            channel && channel->last == WRITING && (shape == SHAPE_WRITE || shape == SHAPE_TRANSFER);
        bool awaited_room = goes_on_writing || (channel && channel->is_connecting);
        if (shape != SHAPE_ACCEPT && shape != SHAPE_CONNECT &&
            wait_on(subject, &descriptor, awaited_room ? WRITING : READING, &waiter->unexplained))
            waiter->unexplained.time = 0;
    }
    give_up_on_unexplained(subject);
}

/* Many datagrams get no reply, so only DNS and a socket that has had one are taken to await it. */
static void follow_datagrams(const struct subject *subject, const struct descriptor *descriptor,
                             enum direction direction, uint64_t count)
{
    struct exchange *awaiting = &subject->waiter->awaiting;
    bool is_awaited = awaiting->serial == descriptor->fd->serial;
    if (descriptor->channel->role != SCAP_ROLE_CLIENT)
        return;
    if (direction == READING && is_awaited) {
        release(subject, awaiting, true);
        if (!(awaiting->replies_due = excess(awaiting->replies_due, count)))
            awaiting->serial = 0;
    } else if (direction == WRITING &&
               (descriptor->channel->has_answered || descriptor->fd->server.port == DNS_PORT)) {
        if (!is_awaited || awaiting->held_count)
            begin_exchange(subject, awaiting, descriptor);
        awaiting->replies_due += count;
    }
}

static void move_data(const struct subject *subject, struct sinsp_fd *fd, int64_t number,
                      enum direction direction, uint64_t messages)
{
    if (!fd || fd->kind == SCAP_FD_FILE)
        return;
    struct waiter *waiter = subject->waiter;
    struct descriptor descriptor = use(subject, fd, number);
    descriptor_note_data(&subject->waits->ledger, waiter->account, subject->thread, &descriptor, number,
                         direction);
    if (!descriptor.channel)
        return;
    bool is_client = descriptor.channel->role == SCAP_ROLE_CLIENT;
    struct exchange *exchange = is_client ? &waiter->awaiting : &waiter->serving;
    if (is_datagram(fd))
        follow_datagrams(subject, &descriptor, direction, messages);
    else if (is_client == (direction == WRITING))
        begin_exchange(subject, exchange, &descriptor);
    else if (exchange->serial == fd->serial)
        end_exchange(subject, exchange, true);
}

static void note_connection(const struct subject *subject, enum shape shape, struct sinsp_event *exit,
                            int64_t result)
{
    bool is_pending = shape == SHAPE_CONNECT && result == -LINUX_EINPROGRESS;
    if (result < 0 && !is_pending)
        return;
    struct descriptor descriptor = use(subject, event_fd(exit), event_fd_number(exit));
    if (!descriptor.channel)
        return;
    descriptor.channel->role = shape == SHAPE_ACCEPT ? SCAP_ROLE_SERVER : SCAP_ROLE_CLIENT;
    descriptor.channel->is_connecting = is_pending;
    if (is_pending)
        begin_exchange(subject, &subject->waiter->awaiting, &descriptor);
}

static void note_close(const struct subject *subject, const struct sinsp_fd *fd)
{
    struct waiter *waiter = subject->waiter;
    if (!fd || fd->kind == SCAP_FD_FILE)
        return;
    if (waiter->awaiting.serial == fd->serial)
        end_exchange(subject, &waiter->awaiting, true);
    if (waiter->serving.serial == fd->serial)
        end_exchange(subject, &waiter->serving, false);
    descriptor_forget(waiter->account, fd);
}

void judge_after_exit(const struct subject *subject, enum shape shape, struct sinsp_event *exit)
{
    int64_t result, source, target;
    if (!shape_tells_of_use(shape) || !event_result(exit, &result))
        return;
    const struct fd_table *fds = subject->thread->fds;
    unsigned type = exit->raw->type;
    if ((shape == SHAPE_READ || shape == SHAPE_WRITE) && result > 0) {
        bool counts_messages = type == SCAP_SENDMMSG_EXIT || type == SCAP_RECVMMSG_EXIT;
        struct sinsp_fd *fd = event_fd(exit);
        move_data(subject, fd, exit->fd_number, shape == SHAPE_READ ? READING : WRITING,
                  counts_messages ? (uint64_t)result : 1);
    } else if (shape == SHAPE_TRANSFER && result > 0 && event_transfer_ends(exit, &source, &target)) {
        move_data(subject, fd_table_get(fds, source), source, READING, 1);
        move_data(subject, fd_table_get(fds, target), target, WRITING, 1);
    } else if (shape == SHAPE_EPOLL_CTL && result == 0) {
        descriptors_note_epoll_ctl(&subject->waits->ledger, &subject->waiter->account->descriptors, exit);
    } else if (shape == SHAPE_ACCEPT || shape == SHAPE_CONNECT) {
        note_connection(subject, shape, exit, result);
    } else if (shape == SHAPE_CLOSE) {
        note_close(subject, event_fd(exit));
    }
}

/* A request that is still open is just what a hang looks like. */
void judge_held(const struct subject *subject)
{
    if (!subject->waiter->account)
        return;
    give_up_on_unexplained(subject);
    release(subject, &subject->waiter->awaiting, true);
    release(subject, &subject->waiter->serving, true);
}
