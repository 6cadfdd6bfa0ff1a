/* Where each process's time went: by kind, and within a kind by cause. */
#ifndef SINSP_CONSUMERS_WAITS_LEDGER_H
#define SINSP_CONSUMERS_WAITS_LEDGER_H

#include "consumers/process_label.h"

#include <sinsp/waits.h>

/* One wait, or several that are added up. */
struct span {
    uint64_t time, count, longest, disk;
};

static inline struct span span_of(uint64_t time)
{
    return (struct span){time, 1, time, 0};
}

static inline void span_add(struct span *sum, const struct span *span)
{
    *sum = (struct span){sum->time + span->time, sum->count + span->count,
                         span->longest > sum->longest ? span->longest : sum->longest, sum->disk + span->disk};
}

struct cause {
    struct scap_bytes name; /* lies after the struct */
    uint64_t serial;
    enum sinsp_wait_kind kind;
    struct span span;

    /* A cause can be a group, as the connections to one server are. With one member it goes by that name. */
    uint64_t member_count;
    struct sinsp_text first_member;
    int64_t rival_pid; /* the latest member, if they are processes */

    int64_t waker_tid;
    struct thread_name waker_name;
    bool has_tcp_facts;
    uint64_t round_trip, retransmissions;
};

/* What descriptors.c knows of a process. */
struct descriptors {
    struct id_map channels; /* struct channel */
    struct id_map tags, numbers;
    uint32_t sweep_at;
};

/* One process under one name. */
struct account {
    struct process_label label;
    struct sinsp_text keys; /* each ends in a NUL */
    uint64_t order, epoch;
    uint32_t users, threads;
    uint64_t times[SINSP_WAIT_KIND_LIMIT], disk;
    struct text_map causes[SINSP_WAIT_KIND_LIMIT];

    /* These two are emptied with its last user. */
    struct descriptors descriptors;
    struct id_map mutexes;

    struct account *next; /* with the same pid */
};

struct ledger {
    struct sinsp *sinsp;
    const struct sinsp_waits_options *options;
    struct id_map accounts; /* by pid: the first of a list */
    size_t account_count, ended_count, cause_count;
    uint64_t serial;
    bool told_of_limit, out_of_memory;
};

/* The account of the thread's process, until ledger_close(). NULL if memory ran out. */
struct account *ledger_open(struct ledger *ledger, const struct sinsp_thread *thread);
void ledger_close(struct ledger *ledger, struct account *account);

/* Finds or adds one, which lasts until the account is cleared. Past the limits, one stands for all the rest.
 */
struct cause *ledger_cause(struct ledger *ledger, struct account *account, enum sinsp_wait_kind kind,
                           struct scap_bytes name);
/* Whether the cause was new to this member, which `counted_in` then remembers. */
bool cause_join(struct cause *cause, uint64_t *counted_in);

bool ledger_visit(struct ledger *ledger, size_t limit,
                  void (*visit)(void *context, const struct sinsp_waits_row *row), void *context);
/* Frees every cause, and the accounts that have no user. */
void ledger_clear(struct ledger *ledger);

#endif
