/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Why a process died: what is noted when a signal is sent, and the record that is written at the end. */
#ifndef SD_ABI_DEATHS_H
#define SD_ABI_DEATHS_H

#include "record.h"

enum sd_signal_origin {
    SD_ORIGIN_UNKNOWN,
    SD_FROM_PROCESS,
    SD_FROM_FAULT,
    SD_FROM_KERNEL,
    /* Only a death has these. */
    SD_FROM_OOM_OF_MACHINE,
    SD_FROM_OOM_OF_CGROUP,
    SD_FROM_OOM, /* which of the two is not known */
};

/* A name is empty for a process that the capture does not see. */
struct sd_signal_source {
    __u32 origin; /* enum sd_signal_origin */
    __u32 tid;    /* that sent the signal, or faulted */
    __u32 pid, virtual_pid, uid, parent_pid;
    __u64 name[SD_NAME_SIZE / 8], parent_name[SD_NAME_SIZE / 8];
    __u64 address; /* of a fault */
    /* For a SIGKILL from the kernel: what it means if the OOM killer turns out to have sent it. */
    __u32 oom_origin;
    __u32 oom_level; /* how far above the victim's memory cgroup the full one is */
    __u64 oom_limit_kb;
};

#define SD_SENT_SIGNAL_COUNT 2048

/*
 * The latest signal of one number that was sent to one process. Processes share these by a hash, so a death
 * may find its note overwritten, and its source is then unknown.
 */
struct sd_sent_signal {
    __u64 key; /* sd_signal_key(), or 0 while the rest is being written */
    struct sd_signal_source source;
};

struct sd_deaths {
    struct sd_sent_signal sent[SD_SENT_SIGNAL_COUNT];
    __u64 reported[SD_SENT_SIGNAL_COUNT]; /* by pid: the key of the last death that was recorded */
    __u64 last_oom_time;                  /* when a full cgroup last had a process killed */
    __u64 last_oom_killer;                /* the tid that did it */
};

/* Its tid is the pid. It comes just before the THREAD_EXIT of the process's last thread. */
struct sd_death_record {
    struct sd_record header;
    __u32 status; /* as wait() gives it */
    __u32 unused;
    __u64 name[SD_NAME_SIZE / 8];
    struct sd_signal_source source;
    __u8 items[]; /* with SD_FROM_OOM_OF_CGROUP, a CGROUP */
};

#endif
