/* What /proc says about a thread that is not running. */
#ifndef SCAP_LINUX_PROC_SLEEP_H
#define SCAP_LINUX_PROC_SLEEP_H

#include <scap/base.h>

#include "abi/plan.h"

#define WAIT_CHANNEL_SIZE 64

struct proc_sleep {
    int64_t pid, tid;
    uint8_t state;                        /* SCAP_THREAD_STATES_SLEEPING and so on */
    uint16_t cpu;                         /* on which it last ran */
    char wait_channel[WAIT_CHANNEL_SIZE]; /* empty if the kernel does not tell */

    bool is_in_call; /* also false if we may not look */
    uint8_t abi;     /* enum sd_abi */
    uint16_t slot;
    int32_t number;
    uint64_t arguments[SD_ARG_COUNT];
};

/* `proc` is the open /proc. False if the thread can run, is the kernel's own, or has ended. */
bool proc_read_sleep(int proc, int64_t pid, int64_t tid, struct proc_sleep *sleep);

/* Copies from its memory, all or nothing. That waits for whoever holds the process's memory map. */
bool proc_read_memory(const struct proc_sleep *sleep, uint64_t address, void *to, size_t size);

/* How long it has been on a CPU, in ns; 0 if unknown. */
uint64_t proc_runtime(int proc, int64_t pid, int64_t tid);

/*
 * The scheduler notes when each thread last ran, by a clock of that thread's CPU. These are the least that
 * each CPU's clock can show now, so an age that is worked out from them is never too great.
 */
struct scheduler_clocks {
    uint64_t *least; /* by CPU */
    uint32_t count;
};

/* They are empty if memory ran out or the kernel does not tell. Free `least`. */
void proc_read_scheduler_clocks(int proc, uint32_t cpu_count, struct scheduler_clocks *clocks);
/* By the clock of its CPU; 0 if unknown. */
uint64_t proc_last_run(int proc, const struct proc_sleep *sleep);

#endif
