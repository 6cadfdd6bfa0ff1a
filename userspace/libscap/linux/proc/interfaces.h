/* The addresses of the host's network interfaces. Both functions return false if the visitor does. */
#ifndef SCAP_LINUX_PROC_INTERFACES_H
#define SCAP_LINUX_PROC_INTERFACES_H

#include <scap/snapshot.h>

bool proc_visit_own_interfaces(const struct scap_snapshot_visitor *visitor);
/*
 * Those of another network namespace, from the folder of a task in it, which needs no privilege. An IPv4
 * address gets the name and mask of the direct route that covers it, and otherwise no name.
 */
bool proc_visit_interfaces_of(int task, const struct scap_snapshot_visitor *visitor);

#endif
