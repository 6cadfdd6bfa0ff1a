/* Turns the kernel's copy of a stack into names, from the files of the running machine. */
#ifndef SINSP_MODEL_STACKS_UNWINDER_H
#define SINSP_MODEL_STACKS_UNWINDER_H

#include "model/state/tables.h"

#include <sinsp/text.h>

struct unwinder;

/* NULL on failure, as in a build without libdw. */
struct unwinder *unwinder_new(struct scap_error *error);
void unwinder_free(struct unwinder *unwinder);

/* Reads the kernel's symbols, once. That takes too long to do between two events. */
void unwinder_learn_kernel(struct unwinder *unwinder);
/* Reads the mappings of the processes that are there already, since one may die right after its stack. */
void unwinder_note_processes(struct unwinder *unwinder, const struct tables *tables);
void unwinder_note_mapping(struct unwinder *unwinder, const struct tables *tables,
                           const struct scap_event *mapping);

/* Appends the parameters of a `stack` event for this `stackcopy` event. */
void unwinder_name_frames(struct unwinder *unwinder, const struct tables *tables,
                          const struct sinsp_thread *thread, const struct scap_event *copy,
                          struct sinsp_text *frames, struct sinsp_text *kernel);

#endif
