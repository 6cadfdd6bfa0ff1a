/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* One open of the device. */
#ifndef SD_KMOD_CAPTURE_H
#define SD_KMOD_CAPTURE_H

#include <linux/irq_work.h>
#include <linux/mutex.h>
#include <linux/wait.h>

#include "abi/device.h"

struct sd_capture {
    /* Fixed by SD_IOCTL_PREPARE. The pointers lead into one allocation, which starts with the settings. */
    struct sd_settings *settings;
    __u8 *scope; /* NULL for the whole machine */
    char *rings;
    size_t ring_stride;
    __u64 offset_mask;
    struct sd_operation_bucket *operations; /* an allocation of its own, once io_uring is followed */

    struct mutex lock; /* over preparing, mapping, starting and stopping */
    __u64 kinds;       /* those for which it is attached */

    struct irq_work wake_up;
    wait_queue_head_t readers;
    atomic_t woken;
};

int sd_find_tracepoints(void);
bool sd_follows_uring(void);
/* Adds to the capture's kinds, or fails and changes nothing. */
int sd_attach(struct sd_capture *capture, __u64 kinds);
/* Returns once no probe is running for this capture. */
void sd_detach(struct sd_capture *capture);

#endif
