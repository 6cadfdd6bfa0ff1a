/* The items of a snapshot that belong to no process. They are the host's, even in a container. `root` is the
 * scope's. */
#ifndef SCAP_LINUX_PROC_MACHINE_H
#define SCAP_LINUX_PROC_MACHINE_H

#include <scap/snapshot.h>

void proc_read_machine(int proc, const char *root, struct scap_machine *machine);

/* Both return false if the visitor does. */
bool proc_visit_interfaces(int proc, const char *root, const struct scap_snapshot_visitor *visitor);
/* From the local files only: a directory service may be slow, huge or the very thing that is sick. */
bool proc_visit_accounts(const char *root, const struct scap_snapshot_visitor *visitor);

#endif
