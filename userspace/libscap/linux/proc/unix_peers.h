/* Which unix socket is connected to which. /proc does not say, so this asks sock_diag. */
#ifndef SCAP_LINUX_PROC_UNIX_PEERS_H
#define SCAP_LINUX_PROC_UNIX_PEERS_H

#include <stdint.h>

/* The peer is the listener while a connection waits to be accepted, and 0 if there is none. */
typedef void unix_peer_visitor(void *context, uint64_t inode, uint64_t peer_inode);

/*
 * Visits the sockets in the network namespace of the task whose folder this is. It visits none if the kernel
 * lacks unix_diag, or if the namespace is another's and we lack CAP_SYS_ADMIN.
 */
void unix_peers_visit(int task, unix_peer_visitor *visit, void *context);

#endif
