/*
 * What the files of the waits analysis share. waits.c takes the events. With the scheduler's facts,
 * scheduled.c finds the waits in them, and for other captures inferred.c does. judge.c decides what kind of
 * time a wait in a call was, and ledger.c adds it up.
 */
#ifndef SINSP_CONSUMERS_WAITS_ANALYSIS_H
#define SINSP_CONSUMERS_WAITS_ANALYSIS_H

#include "consumers/waits/choice.h"
#include "consumers/waits/descriptors.h"
#include "consumers/waits/shapes.h"

#define NO_CALL UINT16_MAX

/* What a call's arguments tell. */
struct call {
    uint16_t type; /* of its enter; 0 if that is not known; or NO_CALL */
    bool takes_lock;
    int64_t fd;                        /* or -1 */
    int64_t operation, address, value; /* of a futex; the first is -1 if they are not known */
};

/* What is known of the time that a call took. */
enum evidence {
    THREAD_SLEPT,
    LEFT_CPU_IDLE,     /* and so probably slept */
    GAVE_CPU_TO_OTHER, /* it slept or was preempted */
    ONLY_LATENCY,      /* it may have run all the while */
};

struct wait {
    struct span span;
    enum evidence evidence;
    int64_t waker_tid; /* or 0 */
};

#define HELD_LIMIT 4

/*
 * A request under way. Some waits cannot be judged when they end: a poll that times out is idle time unless a
 * reply is awaited, and that shows only later. They are held until the socket's next use settles them.
 */
struct exchange {
    uint64_t serial; /* of the socket; 0 if there is no request */
    int64_t number;
    uint64_t replies_due; /* for datagrams, and otherwise 0 */
    unsigned held_count;
    struct held {
        struct cause *cause;
        struct span span;
    } held[HELD_LIMIT];
};

/* A wait as an offcpu event tells it. */
struct absence {
    struct off_cpu lengths;
    struct call call;
    uint8_t reason, cgroup_level;
    uint32_t sleep_count, queue_count;
    int64_t waker_tid, rival_pid;
};

struct waiter {
    int64_t tid;
    struct account *account; /* NULL if the filter leaves the thread out */
    struct choice_stamp stamp;
    bool has_been_judged; /* by the filter, at least once */
    uint64_t counted_in;  /* the epoch of the account that has counted it among its threads */
    bool awaits_sample;   /* it has made an exec, and the next CPU sample is still the old program's */

    struct exchange awaiting, serving; /* a request that it has sent, and one that it has read */
    struct span unexplained;           /* a poll that the capture does not say which descriptor ended */

    uint64_t cpu_charged, cpu_sampled;
    struct call call; /* from the latest enter, until its exit */
    uint64_t entered_at;

    /* scheduled.c */
    struct call pending_call; /* it has slept in this, whose exit is to come */
    struct wait pending;
    bool pending_passes;
    struct absence ongoing;
    struct off_cpu ongoing_charged;
    uint64_t told_at;      /* the time of the latest offcpu event */
    uint64_t slept_at;     /* when the pending wait began */
    uint64_t completed_at; /* the time and the descriptor of its latest io_uring operation on a file */
    int64_t completed_fd;

    /* inferred.c */
    uint64_t returned_at, cpu_guessed, call_charged;
    bool has_history;
    bool follows_switches;
    bool is_on_cpu;
    uint64_t switched_at;
    int64_t successor_tid; /* who got its CPU; 0 for the idle thread */
    struct wait off_in_call;
};

#define ENDED_NAME_COUNT 256

struct sinsp_waits {
    struct sinsp *sinsp;
    struct sinsp_pipeline *pipeline;
    struct sinsp_consumer *consumer;
    struct sinsp_waits_options options;
    struct choice choice;
    struct sinsp_filter *live_filter;
    struct sinsp_field *path, *fd_name;
    struct sinsp_field *keys[SINSP_WAITS_KEY_LIMIT];
    unsigned key_count;

    struct ledger ledger;
    struct id_map waiters; /* by tid */
    struct waiter *latest; /* a cache, or NULL */
    uint32_t sweep_at;
    struct sinsp_text scratch;
    bool saw_enter, saw_exit;

    /* A lock's holder or a neighbour may end before the wait for it does. */
    struct ended_name {
        int64_t tid;
        struct thread_name name;
    } ended_names[ENDED_NAME_COUNT];

    uint8_t shapes[SCAP_TYPE_LIMIT / 2]; /* enum shape, by pair of types */
};

/* A thread that has an account, for the length of one event. */
struct subject {
    struct sinsp_waits *waits;
    struct waiter *waiter;
    struct sinsp_thread *thread; /* NULL if the tables have lost it */
};

static inline enum shape shape_of_call(const struct sinsp_waits *waits, const struct call *call)
{
    return call->type < SCAP_TYPE_LIMIT ? waits->shapes[call->type / 2] : SHAPE_PLAIN;
}

static inline uint64_t excess(uint64_t whole, uint64_t part)
{
    return whole > part ? whole - part : 0;
}

/* charges.c */

/* `cause` may be NULL. */
void charge(const struct subject *subject, enum sinsp_wait_kind kind, struct cause *cause,
            const struct span *span);
struct cause *cause_named(const struct subject *subject, enum sinsp_wait_kind kind, const char *format, ...)
    SCAP_PRINTF(3, 4);
/* Time in a run queue behind the process of thread `rival_tid`, which is -1 for the tracer, or 0 if unknown.
 */
void charge_runnable(const struct subject *subject, int64_t rival_tid, const struct span *span);
/* Brings the thread's CPU time up to this total, if it is lower. */
void charge_cpu_up_to(const struct subject *subject, uint64_t total);
/* The total by the samples, with an estimate for the time from the last until `now`. */
uint64_t estimated_cpu(const struct subject *subject, uint64_t now);
/* False if its name is not known. */
bool name_of_thread(const struct sinsp_waits *waits, int64_t tid, struct thread_name *name);

/* judge.c */

/* Fills in what an enter or an exit tells. */
void call_describe(const struct sinsp_waits *waits, struct call *call, struct sinsp_event *event);
/* `exit` is NULL if it has not come, or will not. */
void judge_wait(const struct subject *subject, const struct call *call, struct sinsp_event *exit,
                const struct wait *wait);
/* Each exit gets these two, the first before and the second after any wait in it is judged. */
void judge_before_exit(const struct subject *subject, enum shape shape, struct sinsp_event *exit);
void judge_after_exit(const struct subject *subject, enum shape shape, struct sinsp_event *exit);
/* Charges whatever is held as it looks now. */
void judge_held(const struct subject *subject);

/* scheduled.c and inferred.c. `settle` charges the waits that are still going on. */

void scheduled_offcpu(const struct subject *subject, struct sinsp_event *event, bool passes);
void scheduled_tcpinfo(const struct subject *subject, struct sinsp_event *event);
void scheduled_exit(const struct subject *subject, struct sinsp_event *exit);
void scheduled_operation(const struct subject *subject, struct sinsp_event *operation);
void scheduled_flush(const struct subject *subject);
void scheduled_settle(const struct subject *subject, uint64_t now, bool is_end);

/* These four are for threads with no account too. */
void inferred_restart(const struct subject *subject, uint64_t now);
void inferred_leave(const struct subject *subject, const struct sinsp_event *event, bool is_shown);
void inferred_arrive(const struct subject *subject, const struct sinsp_event *event);
void inferred_settle_cpu(const struct subject *subject, uint64_t now, bool is_end);
void inferred_exit(const struct subject *subject, struct sinsp_event *exit);
void inferred_settle_call(const struct subject *subject, uint64_t now);

#endif
