/* The sources about sockets. An address is a copy of the caller's struct sockaddr. */
#ifndef SCAP_DECODE_SOCKETS_H
#define SCAP_DECODE_SOCKETS_H

#include "linux/decode/numbers.h"

#define LINUX_MSG_PEEK 2
#define LINUX_MSG_TRUNC 0x20
#define LINUX_MSG_ERRQUEUE 0x2000
#define LINUX_SOCK_STREAM 1
#define LINUX_TCP_ESTABLISHED 1
#define LINUX_IPPROTO_TCP 6
#define LINUX_IPPROTO_MPTCP 262

enum direction {
    OUTGOING,
    INCOMING,
};

/* These write an SCAP_SOCKADDR or SCAP_SOCKTUPLE, or nothing for a family that the format lacks. */
uint8_t *scap_append_address(uint8_t *cursor, const struct sd_item *address);
uint8_t *scap_append_local_address(uint8_t *cursor, const struct socket_items *socket);

/* The far end is `peer` if that is an address that the socket can use, and otherwise the socket's own peer.
 */
uint8_t *scap_append_tuple(uint8_t *cursor, const struct socket_items *socket, const struct sd_item *peer,
                           enum direction direction);

/* Nothing if the message named no peer. */
DECODER_STEP uint8_t *append_message_tuple(uint8_t *cursor, const struct socket_items *socket,
                                           const struct sd_item *peer, enum direction direction)
{
    return peer->size ? scap_append_tuple(cursor, socket, peer, direction) : cursor;
}

DECODER_STEP void put_socket_address(struct params *params, const struct sd_item *address)
{
    put_up_to(params, scap_append_address(params->cursor, address));
}

DECODER_STEP void put_local_address(struct params *params, const struct socket_items *socket)
{
    put_up_to(params, scap_append_local_address(params->cursor, socket));
}

/* The kernel's is better, since it has chosen a port for 0. After a failure there is only the caller's. */
DECODER_STEP void put_bound_address(struct params *params, const struct socket_items *socket,
                                    const struct sd_item *given)
{
    if (socket->facts->family)
        put_local_address(params, socket);
    else
        put_socket_address(params, given);
}

/* Of connect. The kernel forgets the peer when it fails. */
DECODER_STEP void put_outgoing_tuple(struct params *params, const struct socket_items *socket,
                                     const struct sd_item *given)
{
    const struct sd_item *peer = socket->facts->peer_port ? &scap_no_item : given;
    put_up_to(params, scap_append_tuple(params->cursor, socket, peer, OUTGOING));
}

DECODER_STEP void put_incoming_tuple(struct params *params, const struct socket_items *socket,
                                     const struct sd_item *sender)
{
    put_up_to(params, scap_append_tuple(params->cursor, socket, sender, INCOMING));
}

DECODER_STEP void put_accepted_tuple(struct params *params, const struct socket_items *socket)
{
    put_incoming_tuple(params, socket, &scap_no_item);
}

DECODER_STEP void put_datagram_tuple(struct params *params, const struct socket_items *socket,
                                     const struct sd_item *receiver)
{
    put_up_to(params, append_message_tuple(params->cursor, socket, receiver, OUTGOING));
}

DECODER_STEP void put_sender_tuple(struct params *params, const struct socket_items *socket,
                                   const struct sd_item *sender)
{
    put_up_to(params, append_message_tuple(params->cursor, socket, sender, INCOMING));
}

/* With MSG_TRUNC, TCP counts the bytes and throws them away, and the buffer keeps what it held before. */
DECODER_STEP bool discards(uint64_t flags, const struct socket_items *socket)
{
    const struct sd_socket *facts = socket->facts;
    return (flags & (LINUX_MSG_TRUNC | LINUX_MSG_ERRQUEUE)) == LINUX_MSG_TRUNC &&
           facts->type == LINUX_SOCK_STREAM &&
           (facts->protocol == LINUX_IPPROTO_TCP || facts->protocol == LINUX_IPPROTO_MPTCP);
}

/* Of an accepted socket. A capture need not repeat that of TCP, or the 0 of a unix socket. */
DECODER_STEP bool has_unusual_protocol(const struct socket_items *socket)
{
    return socket->facts->protocol && socket->facts->protocol != LINUX_IPPROTO_TCP;
}

DECODER_STEP uint64_t queue_percent(const struct socket_items *listener)
{
    uint64_t length = listener->facts->queue_length, limit = listener->facts->queue_limit;
    return limit ? at_most(length * 100 / limit, 100) : 0;
}

uint8_t *scap_append_socket_option(uint8_t *cursor, const struct sd_item *value, uint32_t level,
                                   uint32_t option);

DECODER_STEP void put_socket_option(struct params *params, const struct sd_item *value, uint64_t level,
                                    uint64_t option)
{
    mark_truncated(params, value->marks & SD_TRUNCATED);
    put_up_to(params, scap_append_socket_option(params->cursor, value, (uint32_t)level, (uint32_t)option));
}

#endif
