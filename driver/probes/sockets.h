/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Facts about sockets, and the class of a descriptor. */
#ifndef SD_PROBES_SOCKETS_H
#define SD_PROBES_SOCKETS_H

#include "items.h"

#define SD_UNIX_PATH_LIMIT 108

/* NULL for any other file. A socket's private data lies just before its inode, and no other file's does. */
SD_INLINE struct socket *sd_socket_of(struct file *file)
{
    struct socket *socket = SD_READ(file, private_data);

    if (!socket ||
        (char *)SD_READ(file, f_inode) != (char *)socket + SD_OFFSET_OF(struct socket_alloc, vfs_inode))
        return NULL;
    return socket;
}

SD_INLINE __u32 sd_class_of_socket(struct socket *socket)
{
    struct sock *sock;
    __u64 room[SD_PAIR_ROOM / sizeof(__u64)];
    __u16 family;
    short type;

    SD_READ_PAIR(room, socket, type, type, sk, sock);
    if (!sock)
        return SD_CLASS_NOT_SOCKET;
    family = SD_READ(sock, __sk_common.skc_family);
    if (family == AF_INET || family == AF_INET6)
        return type == SOCK_STREAM ? SD_CLASS_TCP : SD_CLASS_OTHER_IP;
    return family == AF_UNIX && type != SOCK_DGRAM ? SD_CLASS_LOCAL_STREAM : SD_CLASS_OTHER_SOCKET;
}

SD_INLINE __u32 sd_class_of(struct task_struct *task, int fd)
{
    __u32 class = SD_ANY_CLASS;
    struct sd_held_file held;

    sd_pin();
    held = sd_hold_descriptor(task, fd);
    if (held.file) {
        struct socket *socket = sd_socket_of(held.file);

        class = socket ? sd_class_of_socket(socket) : SD_CLASS_NOT_SOCKET;
    }
    sd_release_file(held);
    sd_unpin();
    return class;
}

SD_INLINE void sd_describe_ip(struct sd_socket *facts, struct sock *sock)
{
    struct inet_sock *inet = (struct inet_sock *)sock;
    __be32 local_address, peer_address;
    __be16 local_port, peer_port;

    /* skc_num is cleared when a connection closes, and inet_sport is not. */
    SD_READ_PAIR(facts + 1, inet, inet_saddr, local_address, inet_sport, local_port);
    SD_READ_PAIR(facts + 1, sock, __sk_common.skc_daddr, peer_address, __sk_common.skc_dport, peer_port);
    facts->local_port = sd_host_port(local_port);
    facts->peer_port = sd_host_port(peer_port);
    if (facts->family == AF_INET6) {
        sd_ipv6_addresses(sock, facts->local_address, facts->peer_address);
        return;
    }
    *(__be32 *)facts->local_address = local_address;
    *(__be32 *)facts->peer_address = peer_address;
}

/* Returns the size of the path. Nothing holds the peer, so it is only peeked at. */
SD_INLINE __u64 sd_describe_unix(struct sd_socket *facts, struct sock *sock)
{
    struct unix_sock *own = (struct unix_sock *)sock;
    struct unix_sock *peer = (struct unix_sock *)SD_READ(own, peer);
    struct unix_address *address = SD_READ(own, addr);
    __u64 size;

    facts->id = (__u64)own;
    facts->peer_id = (__u64)peer;
    if (!address && peer)
        address = SD_PEEK(peer, addr);
    if (!address)
        return 0;
    size = sd_bounded(sd_not_negative(SD_PEEK(address, len) - 2L), SD_UNIX_PATH_LIMIT);
    return sd_peek(facts + 1, (char *)address + SD_OFFSET_OF(struct unix_address, name) + 2, size) ? size : 0;
}

SD_INLINE __u64 sd_describe_socket(struct sd_socket *facts, struct sock *sock)
{
    *facts = (struct sd_socket){0};
    SD_READ_PAIR(facts + 1, sock, __sk_common.skc_family, facts->family, __sk_common.skc_state, facts->state);
    SD_READ_PAIR(facts + 1, sock, sk_type, facts->type, sk_protocol, facts->protocol);
    if (facts->state == TCP_LISTEN)
        SD_READ_PAIR(facts + 1, sock, sk_ack_backlog, facts->queue_length, sk_max_ack_backlog,
                     facts->queue_limit);
    if (facts->family == AF_UNIX)
        return sizeof *facts + sd_describe_unix(facts, sock);
    if (facts->family == AF_INET || facts->family == AF_INET6)
        sd_describe_ip(facts, sock);
    return sizeof *facts;
}

SD_FILLER sd_place sd_fill_socket(sd_place place, __u64 value, __u32 how)
{
    int fd = sd_descriptor(value, how);
    struct sd_item *item = sd_open_item(place, SD_ITEM_SOCKET);
    struct sd_held_file held;
    struct socket *socket;
    struct sock *sock;

    if (!sd_exists(item))
        return place;
    held = sd_hold_descriptor(sd_current(), fd);
    socket = held.file ? sd_socket_of(held.file) : NULL;
    sock = socket ? SD_READ(socket, sk) : NULL;
    if (sock)
        item->size = sd_describe_socket((struct sd_socket *)sd_bytes(item), sock);
    else
        item->marks = SD_UNREADABLE;
    sd_release_file(held);
    return sd_after(place, item);
}

#endif
