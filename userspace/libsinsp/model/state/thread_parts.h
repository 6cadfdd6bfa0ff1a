/* For the code that makes and frees threads. */
#ifndef SINSP_MODEL_STATE_THREAD_PARTS_H
#define SINSP_MODEL_STATE_THREAD_PARTS_H

#include "model/state/thread.h"

/* Gives a thread its program, cgroups, descriptors and directories, as thread_new() describes. */
bool thread_inherit_parts(struct tables *tables, struct sinsp_thread *thread,
                          const struct sinsp_thread *model, uint32_t clone_flags);
void thread_release_parts(struct tables *tables, struct sinsp_thread *thread);

#endif
