/* The sockets of the network namespaces met so far, by inode. Each namespace's tables are read once. */
#ifndef SCAP_LINUX_PROC_SOCKETS_H
#define SCAP_LINUX_PROC_SOCKETS_H

#include "file/buffer.h"

#include <scap/snapshot.h>

/* All zero is empty. */
struct socket_table {
    struct file_buffer namespaces; /* their inodes */
    struct file_buffer sockets;    /* struct known_socket */
    struct file_buffer names;
    uint32_t *slots; /* by inode: one more than a socket's index, or 0 */
    size_t slot_count;
};

void socket_table_free(struct socket_table *table);

/* Makes sure of the namespace of the task whose folder this is. False if out of memory. */
bool socket_table_load(struct socket_table *table, int task);

/*
 * Fills in the kind, ends and name of the socket with `fd->inode`, if it is listed. The name lives until a
 * load.
 */
bool socket_table_describe(const struct socket_table *table, struct scap_fd *fd);

#endif
