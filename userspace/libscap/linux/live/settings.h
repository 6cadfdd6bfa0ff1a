/* Writes a capture's copy plans, limits and selection where the kernel side reads them. */
#ifndef SCAP_LIVE_SETTINGS_H
#define SCAP_LIVE_SETTINGS_H

#include <scap/selection.h>

#include "abi/control.h"

void settings_set_copy_plans(struct sd_settings *settings);
void settings_set_snap_length(struct sd_settings *settings, uint32_t bytes, uint32_t ring_size);

/*
 * NULL selects everything. While probes run, `bank` must alternate between 0 and 1, so that a probe which has
 * read an old gate still finds that gate's tests.
 */
void settings_select(struct sd_settings *settings, const struct scap_selection *selection, unsigned bank);
/* The kinds of record (abi/hooks.h) whose hooks that selection needs. False if memory ran out. */
bool settings_find_kinds(const struct scap_selection *selection, uint64_t *kinds);
/* Starts a new epoch of probes/attributes.h when one is due, and keeps sums in step with the wall clock. */
void settings_set_time(struct sd_settings *settings, uint64_t now, uint64_t wall_offset);

#endif
