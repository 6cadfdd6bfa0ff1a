/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Facts about sockets, and the class of a descriptor. */
#ifndef SD_PROBES_SOCKETS_H
#define SD_PROBES_SOCKETS_H

#include "items.h"

#define SD_UNIX_PATH_LIMIT 108

SD_INLINE struct sock *sd_sock_of(struct file *file)
{
    /* A socket's node opened with O_PATH has the mode of a socket, but no private data. */
    struct socket *socket = SD_READ(file, private_data);
    struct inode *inode;

    if (!socket)
        return NULL;
    inode = SD_READ(file, f_inode);
    if ((SD_READ(inode, i_mode) & S_IFMT) != S_IFSOCK ||
        SD_READ(SD_READ(inode, i_sb), s_magic) != SOCKFS_MAGIC)
        return NULL;
    return SD_READ(socket, sk);
}

SD_INLINE __u32 sd_class_of_socket(struct sock *sock)
{
    __u16 family = SD_READ(sock, __sk_common.skc_family), type = SD_READ(sock, sk_type);

    if (family == AF_INET || family == AF_INET6)
        return type == SOCK_STREAM ? SD_CLASS_TCP : SD_CLASS_OTHER_IP;
    return family == AF_UNIX && type != SOCK_DGRAM ? SD_CLASS_LOCAL_STREAM : SD_CLASS_OTHER_SOCKET;
}

SD_INLINE __u32 sd_class_of(int fd)
{
    struct sd_held_file held = sd_hold_descriptor(fd);
    __u32 class = SD_CLASS_NOT_SOCKET;
    struct sock *sock;

    if (!held.file)
        return SD_ANY_CLASS;
    sock = sd_sock_of(held.file);
    if (sock)
        class = sd_class_of_socket(sock);
    sd_release_file(held);
    return class;
}

SD_INLINE void sd_describe_ip(struct sd_socket *facts, struct sock *sock)
{
    struct inet_sock *inet = (struct inet_sock *)sock;

    /* skc_num is cleared when a connection closes, and inet_sport is not. */
    facts->local_port = sd_host_port(SD_READ(inet, inet_sport));
    facts->peer_port = sd_host_port(SD_READ(sock, __sk_common.skc_dport));
    if (facts->family == AF_INET6) {
        sd_ipv6_addresses(sock, facts->local_address, facts->peer_address);
        return;
    }
    *(__be32 *)facts->local_address = SD_READ(inet, inet_saddr);
    *(__be32 *)facts->peer_address = SD_READ(sock, __sk_common.skc_daddr);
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
    facts->family = SD_READ(sock, __sk_common.skc_family);
    facts->type = SD_READ(sock, sk_type);
    facts->protocol = SD_READ(sock, sk_protocol);
    facts->state = SD_READ(sock, __sk_common.skc_state);
    if (facts->state == TCP_LISTEN) {
        facts->queue_length = SD_READ(sock, sk_ack_backlog);
        facts->queue_limit = SD_READ(sock, sk_max_ack_backlog);
    }
    if (facts->family == AF_UNIX)
        return sizeof *facts + sd_describe_unix(facts, sock);
    if (facts->family == AF_INET || facts->family == AF_INET6)
        sd_describe_ip(facts, sock);
    return sizeof *facts;
}

SD_FILLER sd_place sd_fill_socket(sd_place place, int fd)
{
    struct sd_item *item = sd_open_item(place, SD_ITEM_SOCKET);
    struct sd_held_file held;
    struct sock *sock;

    if (!sd_exists(item))
        return place;
    held = sd_hold_descriptor(fd);
    sock = held.file ? sd_sock_of(held.file) : NULL;
    if (sock)
        item->size = sd_describe_socket((struct sd_socket *)sd_bytes(item), sock);
    else
        item->marks = SD_UNREADABLE;
    sd_release_file(held);
    return sd_after(place, item);
}

#endif
