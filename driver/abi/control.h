/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * The memory that one capture shares with the kernel side, the same for both engines: its settings, its scope
 * and a ring per CPU. libscap may write to any of it at any time, so the kernel side trusts no index in it.
 */
#ifndef SD_ABI_CONTROL_H
#define SD_ABI_CONTROL_H

#include "deaths.h"
#include "record.h"
#include "schedule.h"
#include "stacks.h"
#include "uring.h"

/*
 * A gate says whether to make one kind of record, such as the exit of a read. It is one word, so that it
 * changes atomically, and 0 means never. Each of its high 32 bits is a clause: a set of tests which selects
 * the record if all of them hold. The low bits are these flags.
 */
#define SD_GATE_OPEN (1U << 0)    /* the record is wanted without any test */
#define SD_GATE_PAYLOAD (1U << 1) /* an open gate wants the I/O data too */
#define SD_GATE_ROLE (1U << 2)    /* the call's role has to be handled, whether or not the record is wanted */
/* Which tests its clauses need. */
#define SD_GATE_BY_PID (1U << 3)
#define SD_GATE_BY_NAME (1U << 4)
#define SD_GATE_BY_CLASS (1U << 5)
#define SD_GATE_BY_CHANGE (1U << 6) /* whether the call can change a descriptor */
/* With SD_GATE_BY_CLASS, where to find the class. */
#define SD_GATE_FIRST_FD (1U << 7)      /* argument 0 is the call's only descriptor */
#define SD_GATE_STASHES_CLASS (1U << 8) /* the call closes a descriptor, so its enter finds the class */
/* An enter checks the thread's attributes, as every exit does, because the last exit may have been left out.
 */
#define SD_GATE_CHECKS_ATTRIBUTES (1U << 9)
#define SD_GATE_BY_PORT (1U << 10) /* with SD_GATE_FIRST_FD: the ports of a TCP socket */
#define SD_GATE_SUMS (1U << 17)    /* an exit that a clause selects makes no record, and is added to a sum */
/* The enter is held back until the exit has been timed (probes/durations.h). Both gates of a call have it. */
#define SD_GATE_BY_DURATION (1U << 14)
#define SD_GATE_OWES_ENTER (1U << 15) /* set only by the probes, in their copy of an exit's gate */
#define SD_GATE_STACKS (1U << 20)     /* the record may get a stack, which a second gate decides */
#define SD_GATE_BANK (1U << 18)       /* the clauses are in the second bank of tests; also a bank's size */
/*
 * The probe must go on even if no clause holds: for a role, a stash, or the 32-bit call of the same number.
 * It is the highest flag, so that one comparison finds a gate with neither it nor a clause.
 */
#define SD_GATE_HAS_WORK (1U << 30)

static inline __u32 sd_clauses_of(__u64 gate)
{
    return (__u32)(gate >> 32);
}

/* The values of enum scap_fd_class. */
enum sd_class {
    SD_CLASS_TCP = 1 << 0,
    SD_CLASS_OTHER_IP = 1 << 1,
    SD_CLASS_LOCAL_STREAM = 1 << 2,
    SD_CLASS_OTHER_SOCKET = 1 << 3,
    SD_CLASS_NOT_SOCKET = 1 << 4,
    SD_ANY_CLASS = (1 << 5) - 1,
};

#define SD_HASH_FACTOR 0x9e3779b97f4a7c15ULL
#define SD_BUCKET_BITS 10
#define SD_BUCKET_COUNT (1U << SD_BUCKET_BITS)
#define SD_SEARCH_LIMIT 8 /* a key lies within this many buckets of the one that it hashes to */

struct sd_bucket {
    __u64 key[2]; /* an id and 0, or a name padded with NULs */
    __u32 clauses;
    __u32 used;
};

/* Maps one property of a thread to the clauses that it satisfies, so all 32 are tested at once. */
struct sd_table {
    __u32 otherwise; /* the clauses that hold for a key which is not listed */
    struct sd_bucket buckets[SD_BUCKET_COUNT + SD_SEARCH_LIMIT];
};

static inline __u32 sd_home_bucket(__u64 first, __u64 second)
{
    return (__u32)(((first + (second >> 1)) * SD_HASH_FACTOR) >> (64 - SD_BUCKET_BITS));
}

/*
 * Hints reject most threads with one load, before any table is searched. A pid or a name hashes to a hint,
 * which is a mask for gates: it keeps their flags, and every clause that some key with that hash satisfies.
 */
#define SD_HINT_BITS 10
#define SD_HINT_COUNT (1U << SD_HINT_BITS)

static inline __u32 sd_hint_of_pid(__u32 pid)
{
    return pid % SD_HINT_COUNT;
}

static inline __u32 sd_hint_of_name(__u64 first_word, __u64 factor)
{
    return (__u32)((first_word * factor) >> (64 - SD_HINT_BITS));
}

enum sd_property {
    SD_BY_PID,
    SD_BY_NAME,
    SD_BY_TID,
    SD_BY_UID,
    SD_BY_CONTAINER,
    SD_BY_PORT, /* of the call's socket; the rest are the thread's */
    SD_PROPERTY_COUNT,
};

#define SD_CONTAINER_CACHE_SIZE 8192

/* The clauses of a selection, turned inside out: each __u32 here is a mask with one bit for each clause. */
struct sd_tests {
    __u32 testing[SD_PROPERTY_COUNT];   /* the clauses that look at a property at all */
    __u32 testing_thread;               /* those that look at any */
    __u32 testing_rarely;               /* those that look at a tid, a uid or a container */
    __u32 testing_class;                /* those that admit only some classes */
    __u32 testing_change;               /* those that admit only calls which can change a descriptor */
    __u32 testing_duration;             /* those that admit only slow calls */
    __u32 sums_files;                   /* not a mask: whether sums count files as well as IP sockets */
    __u32 by_outcome[2];                /* those that admit success, failure */
    __u32 by_classes[SD_ANY_CLASS + 1]; /* those that admit one of a set of classes */
    __u64 least_duration;               /* in ns: the shortest that any clause calls slow */
    __u64 name_factor;                  /* for sd_hint_of_name() */
    __u64 pid_hints[SD_HINT_COUNT], name_hints[SD_HINT_COUNT];
    __u32 payload_clauses[SD_SLOT_COUNT]; /* those that want the I/O data of an exit */
    struct sd_table tables[SD_PROPERTY_COUNT];
    __u64 container_cache[SD_CONTAINER_CACHE_SIZE]; /* written by the probes: a key << 32 | clauses */
};

_Static_assert(sizeof(struct sd_tests) <= SD_GATE_BANK, "a bank has to hold the tests");

#define SD_STASH_COUNT 512

/*
 * Carries a value from the enter of a call to its exit. Threads share the stashes by tid, so an exit may find
 * its value overwritten, and must then do without. Each stash has a cache line to itself.
 */
struct sd_stash {
    __u64 tid_and_value;
    __u64 unused[7];
};

#define SD_STOPWATCH_COUNT 16384

/* Times the calls of one thread, which keeps it from its first timed call until its death. */
struct sd_stopwatch {
    __u64 owner;        /* a tid, or 0 */
    __u64 start;        /* when the call entered */
    __u32 running_slot; /* the call's slot plus one, or 0 between calls */
    /*
     * Until an exit has been recorded with its enter, every call counts as slow. Otherwise an earlier enter,
     * whose exit was left out, could be paired with a quick exit that is recorded alone.
     */
    __u32 has_paired;
    __u64 unused;
};

#define SD_REPORTED_COUNT 65536
#define SD_EPOCH_BITS 28 /* an epoch lasts 2^28 ns, about a quarter of a second */

/*
 * What the probes last reported of a thread's attributes (probes/attributes.h). Threads share these by tid,
 * which only costs more reports.
 */
struct sd_reported {
    __u32 fingerprint, digest;
    __u32 process_digest, title_digest; /* of the process with this pid, whichever thread reported them */
};

#define SD_NO_PID 0xffffffffU

struct sd_settings {
    __u64 call_gates[2][SD_SLOT_COUNT]; /* of enters, then of exits */
    __u64 gates[SD_RECORD_KIND_COUNT];  /* of switches, signals, page faults and CPU times */
    __u32 own_pid;                      /* the process to leave out, or SD_NO_PID */
    __u32 snap_length;
    __u32 epoch;         /* libscap gives it a new value for each */
    __u32 sum_phase;     /* added to the time, it makes the bounds of sums multiples of SD_SUM_SPAN_NS */
    __u32 fill_limit[2]; /* in bytes, past which a ring drops records; [1] is for state events */
    __u16 role_slots[SD_ABI_COUNT][SD_ROLE_COUNT]; /* of a call that has the role */
    struct sd_plan copy_plans[SD_SLOT_COUNT];
    union {
        struct sd_tests tests;
        __u8 room[SD_GATE_BANK];
    } banks[2];
    struct sd_stash stashes[SD_STASH_COUNT] __attribute__((aligned(64)));
    struct sd_stopwatch stopwatches[SD_STOPWATCH_COUNT];
    struct sd_reported reported[SD_REPORTED_COUNT];
    struct sd_deaths deaths;
    struct sd_uring_settings uring;
    struct sd_stacks stacks;
    struct sd_schedule schedule __attribute__((aligned(64)));
};

/* The scope is an array with a byte for each pid, which holds its enum sd_membership. */
#define SD_PID_LIMIT (4U << 20)

enum sd_membership {
    SD_OUTSIDE,
    SD_INSIDE,
    SD_INSIDE_FROM_EXEC, /* outside until it enters execve */
};

/* With the schema's copy plans, no record is longer than this plus the snap length. */
#define SD_RECORD_BASE_LIMIT (64U << 10)
/* Whatever a copy plan says, no copy starts this far into a record. */
#define SD_RECORD_LIMIT (128U << 10)

/*
 * A ring's size is a power of two. A record starts at `head` modulo that size and never splits: one that
 * starts near the end runs on into the slack, and the same number of bytes at the start goes unused.
 */
#define SD_RING_SLACK (2 * SD_RECORD_LIMIT)
#define SD_RING_SIZE_MIN (256U << 10)
#define SD_RING_SIZE_MAX (256U << 20)
#define SD_RING_CONTROL_SIZE 4096
#define SD_RING_STRIDE(size) (SD_RING_CONTROL_SIZE + (size) + SD_RING_SLACK)

#define SD_OPEN_SUMS 8

struct sd_ring {
    /* Written by the kernel side. */
    __u64 head; /* bytes ever written */
    __u64 dropped;
    __u64 busy; /* a probe is writing */
    __u64 unused[5];
    __u64 sums[SD_OPEN_SUMS]; /* by tid: what `head` was at the start of the latest sum */
    /* Written by the reader. */
    __u64 tail;
    __u64 wake_at; /* wake the reader when `head` gets here; the kernel side then sets all ones */
    __u8 padding[SD_RING_CONTROL_SIZE - 18 * sizeof(__u64)];
    __u8 data[];
};

#endif
