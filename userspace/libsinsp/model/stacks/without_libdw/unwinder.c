/* With no unwinder to be had, the rest is never called. Stacks in files are read all the same. */
#include "model/stacks/unwinder.h"

struct unwinder *unwinder_new(struct scap_error *error)
{
    scap_fail(error, "this program was built without libdw, so it cannot take stacks: install libdw-dev, and "
                     "build it again");
    return NULL;
}

void unwinder_free(struct unwinder *unwinder)
{
    (void)unwinder;
}

void unwinder_learn_kernel(struct unwinder *unwinder)
{
    (void)unwinder;
}

void unwinder_note_processes(struct unwinder *unwinder, const struct tables *tables)
{
    (void)unwinder, (void)tables;
}

void unwinder_note_mapping(struct unwinder *unwinder, const struct tables *tables,
                           const struct scap_event *mapping)
{
    (void)unwinder, (void)tables, (void)mapping;
}

void unwinder_name_frames(struct unwinder *unwinder, const struct tables *tables,
                          const struct sinsp_thread *thread, const struct scap_event *copy,
                          struct sinsp_text *frames, struct sinsp_text *kernel)
{
    (void)unwinder, (void)tables, (void)thread, (void)copy, (void)frames, (void)kernel;
}
