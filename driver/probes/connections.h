/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * The round trip and the retransmissions of a TCP connection that was slow. A long wait for one is either in
 * a call on it, or in a poll that such a call soon follows.
 */
#ifndef SD_PROBES_CONNECTIONS_H
#define SD_PROBES_CONNECTIONS_H

#include "call.h"
#include "ring.h"
#include "sockets.h"

#define SD_CONNECTION_CHECKS 4
#define SD_NOT_TCP (~0ULL)

SD_INLINE __u8 *sd_checks_left(struct sd_capture *capture, __u32 tid)
{
    return &sd_settings_of(capture)->schedule.checks_left[tid % SD_WAITER_COUNT];
}

/* Gives the round trip in the high half and the retransmissions in the low. */
SD_INLINE __u64 sd_measure_tcp(struct sd_held_file held)
{
    __u16 type;
    struct sock *sock = held.file ? sd_sock_of(held, &type) : NULL;
    struct tcp_sock *tcp;

    if (!sock || sd_class_of_file(held) != SD_CLASS_TCP)
        return SD_NOT_TCP;
    tcp = (struct tcp_sock *)SD_ADDRESS(sock);
    if (SD_READ((struct sock *)tcp, sk_protocol) != IPPROTO_TCP)
        return SD_NOT_TCP;
    return (__u64)(SD_READ(tcp, srtt_us) >> 3) << 32 | SD_READ(tcp, total_retrans);
}

SD_CAPTURE_FILLER(int, sd_describe_connection, int fd)
{
    struct task_struct *task = sd_current();
    __u8 *checks_left = sd_checks_left(capture, SD_FIELD(task, pid));
    struct sd_tcpinfo_record *record;
    struct sd_writer writer;
    __u64 measures;

    sd_pin();
    measures = SD_WITH_DESCRIPTOR(task, fd, sd_measure_tcp);
    sd_unpin();
    *checks_left = measures == SD_NOT_TCP ? (*checks_left - 1U) % SD_CONNECTION_CHECKS : 0;
    if (measures == SD_NOT_TCP || !sd_begin(capture, &writer, SD_RECORD_TCPINFO, SD_FIELD(task, pid), false))
        return 0;
    record = (struct sd_tcpinfo_record *)writer.record;
    record->fd = fd;
    record->round_trip_us = measures >> 32;
    record->retransmissions = measures;
    sd_commit(capture, &writer, writer.start + sizeof *record);
    return 0;
}

/* Before an exit's record. */
SD_INLINE void sd_check_connection(struct sd_capture *capture, const struct sd_call *call,
                                   const struct sd_plan *plan)
{
    if (SD_RARELY(*sd_checks_left(capture, SD_FIELD(call->task, pid))) && plan->descriptors[0] == 0)
        SD_WITH_CAPTURE(sd_describe_connection, (int)sd_argument(call, 0));
}

#endif
