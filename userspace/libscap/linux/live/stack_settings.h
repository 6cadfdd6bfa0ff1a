/* The part of a selection that asks for stacks. */
#ifndef SCAP_LIVE_STACK_SETTINGS_H
#define SCAP_LIVE_STACK_SETTINGS_H

#include <scap/selection.h>

#include "abi/control.h"

/* `selection` may be NULL in all three. */
bool stacks_are_selected(const struct scap_selection *selection);
/* SD_GATE_STACKS if the gate of this type of call needs it, or else 0. */
uint64_t stack_flag_of(const struct scap_selection *selection, unsigned type);
/* After the bank's tests have been built. */
void stack_settings_select(struct sd_settings *settings, const struct scap_selection *selection,
                           unsigned bank);

#endif
