/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * The module's device. Each open is one capture: prepare it, map its memory, start it, and poll for wake-ups.
 */
#ifndef SD_ABI_DEVICE_H
#define SD_ABI_DEVICE_H

#include <linux/ioctl.h>

#include "control.h"
#include "hooks.h"

#define SD_DEVICE_NAME "sysdrill"

enum sd_setup_flag {
    SD_SETUP_SCOPED = 1 << 0,
};

struct sd_setup {
    __u32 ring_size;
    __u32 flags; /* enum sd_setup_flag */
    /* Filled by the module: the one mapping, at offset 0, starts with the settings. */
    __u64 mapping_size, scope_offset, rings_offset;
    __u32 ring_count;
    __u32 follows_uring;
};

/*
 * Returns SD_ABI_VERSION, a checksum of these headers that driver.mk works out. This request never changes.
 */
#define SD_IOCTL_VERSION _IO(0xd5, 0)
#define SD_IOCTL_PREPARE _IOWR(0xd5, 1, struct sd_setup)
/* Its argument is a set of kinds (hooks.h). It may be made again, to add to them. */
#define SD_IOCTL_START _IO(0xd5, 2)
#define SD_IOCTL_STOP _IO(0xd5, 3) /* returns once no probe is running */

#endif
