/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * All the probes, for the module and for eBPF. calls.h only declares the few functions through which it
 * reaches kernel memory and the rings, so that the tests can compile it for the host with their own.
 */
#ifndef SD_PROBES_PROBES_H
#define SD_PROBES_PROBES_H

#include "calls.h"
#include "containers.h"
#include "schedule.h"
#include "sums.h"
#include "threads.h"

#endif
