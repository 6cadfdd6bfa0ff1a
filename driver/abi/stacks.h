/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The settings and the records of stacks (probes/stacks.h). */
#ifndef SD_ABI_STACKS_H
#define SD_ABI_STACKS_H

#include "record.h"

#define SD_STACK_PAGE 4096U
#define SD_STACK_PAGES 15 /* the most that is copied of a user stack */
#define SD_KERNEL_FRAMES 32
#define SD_STACK_REGISTERS 33

/* Which exec a process's memory comes from. A fork keeps these numbers, which /proc/PID/stat has too. */
struct sd_image {
    __u64 start_code, end_code, start_stack;
};

/*
 * Comes shortly before its owner, the record whose stack it is. The slot of a call is in the header. By
 * itself it says that the stack was left out.
 */
struct sd_stack_record {
    struct sd_record header;
    __u32 owner_kind; /* enum sd_record_kind */
    __u32 unused;
};

struct sd_stack_copy_record {
    struct sd_stack_record stack;
    struct sd_image image;
    __u64 registers[SD_STACK_REGISTERS]; /* by their DWARF numbers; the program counter follows the last */
    __u64 kernel[SD_KERNEL_FRAMES];      /* where the call slept longest, leaf first */
    __u32 kernel_count;
    __u16 memory_size; /* from the stack pointer upwards */
    __u16 holes;       /* bit n: the nth page that `memory` touches could not be read */
    __u8 memory[];
};

/* Executable memory that mmap or an exec has made. A process may be gone before /proc can be asked. */
struct sd_mapping_record {
    struct sd_record header;
    struct sd_image image;
    __u64 start, end;
    __u64 offset; /* in the file; unknown after an exec */
    __u64 entry;  /* after an exec: the first instruction, which is the loader's if there is one. Else 0 */
    __u8 items[]; /* FILE and PATH, unless the memory is anonymous */
};

#define SD_THREAD_TIMES_COUNT 4096
#define SD_SLEEP_COUNT 512
#define SD_CALL_SITE_BITS 10

/* Threads share this and the next by tid, so each value says whose it is. */
struct sd_thread_times {
    __u32 entered_tid, left_tid;
    __u64 entered_at; /* its latest call whose enter was recorded at once */
    __u64 left_at;    /* its CPU */
    __u64 unused;
};

struct sd_sleep {
    __u32 tid, frame_count;
    __u64 woke_at, length;
    __u64 frames[SD_KERNEL_FRAMES];
};

struct sd_stacks {
    __u64 interval;         /* in ns, between stacks at the highest rate */
    __u64 least_duration;   /* the shortest that one of the clauses in `testing_duration` calls slow */
    __u64 least_sleep;      /* the shortest that is worth a kernel stack, in a call that is not slow yet */
    __u64 testing_duration; /* a mask for these gates */
    /* Which of the records that pass their own gate get a stack. */
    __u64 call_gates[2][SD_SLOT_COUNT], signal_gate;

    /* Written by the probes. */
    __u64 paid_until; /* the time by which the stacks so far would have been taken at the highest rate */
    __u64 site_times[1U << SD_CALL_SITE_BITS]; /* of the latest stack, by a hash of where its call was made */
    struct sd_thread_times times[SD_THREAD_TIMES_COUNT];
    struct sd_sleep sleeps[SD_SLEEP_COUNT];
};

#endif
