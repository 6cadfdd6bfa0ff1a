/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Facts about sockets, and the class of a descriptor. */
#ifndef SD_PROBES_SOCKETS_H
#define SD_PROBES_SOCKETS_H

#include "items.h"

#define SD_UNIX_PATH_LIMIT 108

/* A descriptor that is not open belongs to every class. */
SD_INLINE __u32 sd_class_of_file(struct sd_held_file held)
{
    struct sock *sock;
    __u16 family, type;

    if (!held.file)
        return SD_ANY_CLASS;
    sock = sd_sock_of(held, &type);
    if (!sock)
        return SD_CLASS_NOT_SOCKET;
    family = SD_READ_AS(held.is_typed, sock, __sk_common.skc_family);
    if (family == AF_INET || family == AF_INET6)
        return type == SOCK_STREAM ? SD_CLASS_TCP : SD_CLASS_OTHER_IP;
    return family == AF_UNIX && type != SOCK_DGRAM ? SD_CLASS_LOCAL_STREAM : SD_CLASS_OTHER_SOCKET;
}

/*
 * Whether fd.type would be `file`, for one that can be read or written. Sockets, pipes, memfds and the
 * anonymous inodes are all on mounts that the kernel has made for itself.
 */
SD_INLINE bool sd_is_file(struct sd_held_file held)
{
    struct vfsmount *mount;
    struct inode *inode;

    if (!held.file)
        return false;
    mount = SD_READ_AS(held.is_typed, held.file, f_path.mnt);
    if (SD_READ_AS(held.is_typed, mount, mnt_flags) & MNT_INTERNAL)
        return false;
    inode = SD_READ_AS(held.is_typed, held.file, f_inode);
    return (SD_READ_AS(held.is_typed, inode, i_mode) & S_IFMT) != S_IFIFO;
}

SD_SMALL_FILLER __u32 sd_classify(int fd)
{
    __u32 class;

    sd_pin();
    class = SD_WITH_DESCRIPTOR(sd_current(), fd, sd_class_of_file);
    sd_unpin();
    return class;
}

SD_INLINE __u32 sd_tcp_ports_of_file(struct sd_held_file held)
{
    __u16 type, family, local, peer;
    struct sock *sock = held.file ? sd_sock_of(held, &type) : NULL;

    if (!sock || type != SOCK_STREAM)
        return 0;
    family = SD_READ_AS(held.is_typed, sock, __sk_common.skc_family);
    if (family != AF_INET && family != AF_INET6)
        return 0;
    local = SD_READ_AS(held.is_typed, sock, __sk_common.skc_num);
    peer = sd_host_port(SD_READ_AS(held.is_typed, sock, __sk_common.skc_dport));
    if (!local) /* as in sd_describe_ip() */
        local = sd_host_port(SD_READ((struct inet_sock *)sock, inet_sport));
    return local && peer ? (__u32)local << 16 | peer : 0;
}

/* Both ports of a TCP socket that has a peer, or else 0. A failed connect forgets its peer, and libsinsp does
 * not. */
SD_FILLER __u32 sd_tcp_ports(int fd)
{
    __u32 ports;

    sd_pin();
    ports = SD_WITH_DESCRIPTOR(sd_current(), fd, sd_tcp_ports_of_file);
    sd_unpin();
    return ports;
}

SD_INLINE void sd_describe_ip(struct sd_socket *facts, struct sock *sock, struct sd_view common)
{
    facts->peer_port = sd_host_port(SD_SEE(common, sock, __sk_common.skc_dport));
    facts->local_port = SD_SEE(common, sock, __sk_common.skc_num);
    /* skc_num is cleared when a connection closes, and inet_sport is not. */
    if (!facts->local_port)
        facts->local_port = sd_host_port(SD_READ((struct inet_sock *)sock, inet_sport));
    if (facts->family == AF_INET6) {
        sd_ipv6_addresses(sock, facts->local_address, facts->peer_address);
        return;
    }
    *(__be32 *)facts->local_address = SD_SEE(common, sock, __sk_common.skc_rcv_saddr);
    *(__be32 *)facts->peer_address = SD_SEE(common, sock, __sk_common.skc_daddr);
}

/* An accepted socket shares its listener's address, which starts with a count of its users. */
SD_INLINE bool sd_is_shared_address(struct unix_address *address)
{
    int users;

    return sd_peek(&users, address, sizeof users) && users > 1;
}

/* Returns the size of the path. We have no reference to the peer, which may be freed meanwhile. */
SD_INLINE __u64 sd_describe_unix(struct sd_socket *facts, struct sock *sock, __u32 how)
{
    struct unix_sock *own = (struct unix_sock *)sock;
    struct unix_sock *peer = (struct unix_sock *)SD_READ(own, peer);
    struct unix_address *address = SD_READ(own, addr);
    __u64 size;

    facts->id = (__u64)own;
    facts->peer_id = (__u64)peer;
    if (peer && (!address || how & SD_HOW_PASSED)) {
        struct unix_address *far = SD_PEEK(peer, addr);

        /* A client goes by the path that it connected to, even if it has one of its own. */
        if (!address || (far && (facts->type == SOCK_DGRAM || sd_is_shared_address(far))))
            address = far;
    }
    if (!address)
        return 0;
    size = sd_bounded(sd_not_negative(SD_PEEK(address, len) - 2L), SD_UNIX_PATH_LIMIT);
    return sd_peek(facts + 1, (char *)address + SD_OFFSET_OF(struct unix_address, name) + 2, size) ? size : 0;
}

/* An MPTCP listener's connections wait at its first subflow, a TCP socket to which we have no reference. */
SD_INLINE void sd_describe_mptcp_queue(struct sd_socket *facts, struct sock *sock)
{
    struct sock *subflow = sd_first_subflow(sock);

    if (!subflow)
        return;
    facts->queue_length = SD_PEEK(subflow, sk_ack_backlog);
    facts->queue_limit = SD_PEEK(subflow, sk_max_ack_backlog);
}

/* Returns the size of the facts; 0 if the file is no socket. */
SD_INLINE __u64 sd_describe_socket(struct sd_held_file held, struct sd_socket *facts, __u32 how)
{
    __u16 type;
    struct sock *sock = held.file ? sd_sock_of(held, &type) : NULL;
    struct sd_view view;

    if (!sock)
        return 0;
    *facts = (struct sd_socket){.type = type};
    facts->protocol = SD_READ_AS(held.is_typed, sock, sk_protocol);
    view =
        SD_VIEW(held.is_typed, facts + 1, SD_VIEW_ROOM, sock, __sk_common.skc_daddr, __sk_common.skc_state);
    facts->family = SD_SEE(view, sock, __sk_common.skc_family);
    facts->state = SD_SEE(view, sock, __sk_common.skc_state);
    if (facts->family == AF_INET || facts->family == AF_INET6)
        sd_describe_ip(facts, sock, view);
    if (facts->state == TCP_LISTEN && SD_RARELY(facts->protocol == IPPROTO_MPTCP)) {
        sd_describe_mptcp_queue(facts, sock);
    } else if (facts->state == TCP_LISTEN || how & SD_HOW_PASSED) {
        view = SD_VIEW(held.is_typed, facts + 1, SD_VIEW_ROOM, sock, sk_ack_backlog, sk_max_ack_backlog);
        facts->queue_length = SD_SEE(view, sock, sk_ack_backlog);
        facts->queue_limit = SD_SEE(view, sock, sk_max_ack_backlog);
    }
    return sizeof *facts + (facts->family == AF_UNIX ? sd_describe_unix(facts, sock, how) : 0);
}

SD_FILLER sd_place sd_fill_socket(sd_place place, __u64 value, __u32 how)
{
    int fd = sd_descriptor(value, how);
    struct sd_item *item = sd_open_item(place, SD_ITEM_SOCKET);

    if (!sd_exists(item))
        return place;
    item->size =
        SD_WITH_DESCRIPTOR(sd_current(), fd, sd_describe_socket, (struct sd_socket *)sd_bytes(item), how);
    if (!item->size)
        item->marks = SD_UNREADABLE;
    return sd_after(place, item);
}

#endif
