/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * The memory that one capture shares with the kernel side, the same for both engines: its settings, its scope
 * and a ring per CPU. libscap may write to any of it at any time, so the kernel side trusts no index in it.
 */
#ifndef SD_ABI_CONTROL_H
#define SD_ABI_CONTROL_H

#include "record.h"

/* Changes with any change to this folder. */
#define SD_ABI_VERSION 3

/*
 * A gate decides the fate of one kind of record. It is one word, so that it changes atomically, and 0 drops
 * the record. Its high 32 bits are the clauses that select it.
 */
#define SD_GATE_OPEN (1U << 0)    /* wanted without any test */
#define SD_GATE_PAYLOAD (1U << 1) /* an open gate wants the I/O data too */
#define SD_GATE_ROLE (1U << 2)    /* the plan's role needs attention, whether or not the record is wanted */
#define SD_GATE_BY_PID (1U << 3)  /* a clause tests it, and so the hints apply */
#define SD_GATE_BY_NAME (1U << 4) /* the same */
#define SD_GATE_BANK (1U << 18)   /* the clauses refer to the second set of tests; also the distance to it */
/* The rest are in native gates only. */
#define SD_GATE_BY_FIRST (1U << 5)   /* a clause tests the class, which is that of argument 0 */
#define SD_GATE_BY_NOTE (1U << 6)    /* the exit's does, and the enter leaves it that class in a note */
#define SD_GATE_BY_TELLING (1U << 7) /* a clause looks at the plan's telling argument */
/*
 * There is work even where no clause holds: a role, a note to leave, or the 32-bit call of the same number.
 * It is the highest flag, so that one comparison finds a gate with neither it nor a clause.
 */
#define SD_GATE_STAYS (1U << 30)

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
#define SD_PROBE_LIMIT 8 /* a key lies within this many buckets of its home */

struct sd_bucket {
    __u64 key[2]; /* an id and 0, or a name padded with NULs */
    __u32 clauses;
    __u32 used;
};

/* Maps one property of a thread to the clauses that it satisfies, so all 32 are tested at once. */
struct sd_table {
    __u32 otherwise; /* for a key that is not listed */
    struct sd_bucket buckets[SD_BUCKET_COUNT + SD_PROBE_LIMIT];
};

static inline __u32 sd_home_bucket(__u64 first, __u64 second)
{
    return (__u32)(((first + (second >> 1)) * SD_HASH_FACTOR) >> (64 - SD_BUCKET_BITS));
}

/*
 * Hints rule out most threads at a glance. One is a mask for gates: it keeps their flags, and the clauses
 * that a key which leads to it might satisfy.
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
    SD_PROPERTY_COUNT,
};

#define SD_CONTAINER_CACHE_SIZE 8192

struct sd_tests {
    __u32 testing[SD_PROPERTY_COUNT];   /* the clauses that look at a property at all */
    __u32 testing_thread;               /* those that look at any */
    __u32 testing_rarely;               /* those that look at a tid, a uid or a container */
    __u32 testing_class;                /* those that admit only some classes */
    __u32 testing_change;               /* those that admit only calls which can change a descriptor */
    __u32 by_outcome[2];                /* those that admit success, failure */
    __u32 by_classes[SD_ANY_CLASS + 1]; /* those that admit one of a set of classes */
    __u64 name_factor;                  /* for sd_hint_of_name() */
    __u64 pid_hints[SD_HINT_COUNT], name_hints[SD_HINT_COUNT];
    __u32 payload_clauses[SD_SLOT_COUNT]; /* of exits */
    struct sd_table tables[SD_PROPERTY_COUNT];
    __u64 container_cache[SD_CONTAINER_CACHE_SIZE]; /* the kernel side's: tid << 32 | clauses */
};

_Static_assert(sizeof(struct sd_tests) <= SD_GATE_BANK, "a bank has to hold the tests");

#define SD_NOTE_COUNT 512

/* What a thread's enter leaves for its exit. Each has a cache line, and a thread that finds another's assumes
 * least. */
struct sd_note {
    __u64 tid_and_fact;
    __u64 unused[7];
};

#define SD_NO_PID 0xffffffffU

struct sd_settings {
    __u64 call_gates[2][SD_SLOT_COUNT]; /* of enters, then of exits */
    __u64 gates[SD_RECORD_KIND_COUNT];  /* of switches, signals and page faults */
    __u32 own_pid;                      /* the process to leave out, or SD_NO_PID */
    __u32 snap_length;
    __u32 fill_limit[2]; /* a record is dropped if its ring holds more bytes than this; [1] is for state */
    __u16 role_slots[SD_ABI_COUNT][SD_ROLE_COUNT];
    struct sd_plan plans[SD_SLOT_COUNT];
    union {
        struct sd_tests tests;
        __u8 room[SD_GATE_BANK];
    } banks[2];
    struct sd_note notes[SD_NOTE_COUNT] __attribute__((aligned(64)));
};

/* The scope has a byte for each pid. */
#define SD_PID_LIMIT (4U << 20)

enum sd_membership {
    SD_OUTSIDE,
    SD_INSIDE,
    SD_INSIDE_FROM_EXEC,
};

/* No record is longer than this plus the snap length, and none takes a copy once it is past SD_RECORD_LIMIT.
 */
#define SD_RECORD_BASE_LIMIT (64U << 10)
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

struct sd_ring {
    /* Written by the kernel side. */
    __u64 head; /* bytes ever written */
    __u64 dropped;
    __u64 busy; /* a probe is writing */
    __u64 unused[13];
    /* Written by the reader. */
    __u64 tail;
    __u64 wake_at; /* wake the reader when `head` gets here; the kernel side then sets all ones */
    __u8 padding[SD_RING_CONTROL_SIZE - 18 * sizeof(__u64)];
    __u8 data[];
};

#endif
