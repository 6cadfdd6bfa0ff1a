/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Adds up the bytes that a thread moves on IP sockets and on files, in place of a record for each call.
 *
 * A sum is published with its first call, and then grows where it lies in the ring. It stops growing when
 * its thread's name or attributes change, as at every exec, when the wall clock's millisecond ends, or when
 * libscap reads it. So the thread is the same for all its calls as at its place in the stream, and nothing is
 * left to flush.
 */
#ifndef SD_PROBES_SUMS_H
#define SD_PROBES_SUMS_H

#include "amounts.h"
#include "attributes.h"
#include "gate.h"
#include "messages.h"
#include "ring.h"
#include "sockets.h"

/* A record that is no further than this behind the head has not been overwritten, even in the smallest ring.
 */
#define SD_SUM_REACH (SD_RING_SIZE_MIN - SD_RECORD_LIMIT)

struct sd_length_walk {
    __u64 next; /* the address of a msg_len */
    __u64 total;
    __u32 left, stride;
};

SD_FILLER int sd_total_one_length(struct sd_length_walk *walk)
{
    __u32 length;

    if (!sd_exists(walk) || !sd_read_user(&length, walk->next, sizeof length))
        return 0;
    walk->next += walk->stride;
    walk->total += length;
    return --walk->left != 0;
}

SD_LONG_LOOP(sd_total_lengths, struct sd_length_walk, sd_total_one_length)

SD_FILLER __u64 sd_bytes_of_messages(__u64 vector, __u32 count, __u32 abi)
{
    __u32 word = sd_word_size(abi == SD_ABI_NATIVE ? 0 : SD_HOW_NARROW), stride = SD_MMSGHDR_WORDS * word;
    struct sd_length_walk walk = {vector + stride - word, 0, count, stride};

    sd_total_lengths(&walk);
    return walk.total;
}

/* The records of a change may be in another CPU's ring, so a sum has to notice the change by itself. */
SD_INLINE __u64 sd_identity_of(struct sd_capture *capture, struct task_struct *task)
{
    return (sd_name_word(task, 0) * SD_HASH_FACTOR + sd_name_word(task, 1)) * SD_HASH_FACTOR +
           sd_fingerprint(capture, task);
}

/* Sets to 0 the amounts that it has added. */
SD_INLINE void sd_grow_sum(struct sd_capture *capture, __u32 tid, __u64 identity, struct sd_amounts *amounts)
{
    struct sd_ring *ring = sd_ring_of(capture, sd_cpu());
    struct sd_sum_record *sum;
    __u64 start;

    if (!sd_exists(ring))
        return;
    start = SD_LOAD(ring->sums[tid % SD_OPEN_SUMS]);
    if (SD_LOAD(ring->head) - start - 1 >= SD_SUM_REACH)
        return;
    sum = (struct sd_sum_record *)(ring->data + (start & sd_offset_mask(capture)));
    if (sum->header.kind != SD_RECORD_SUM || sum->header.tid != tid || sum->identity != identity ||
        sd_now() >= sum->until)
        return;
    /* Each addition pairs with one in libscap's sum_records.c: whichever comes second sees the other. */
    if (amounts->network && !(sd_fetch_add(&sum->bytes, amounts->network) & SD_SUM_READ))
        amounts->network = 0;
    if (amounts->file && !(sd_fetch_add(&sum->file_bytes, amounts->file) & SD_SUM_READ))
        amounts->file = 0;
}

SD_CAPTURE_FILLER(int, sd_start_sum, __u64 identity, __u64 bytes, __u64 file_bytes)
{
    struct task_struct *task = sd_current();
    struct sd_sum_record *sum;
    struct sd_writer writer;

    sd_check_attributes(capture, task);
    if (!sd_begin(capture, &writer, SD_RECORD_SUM, SD_FIELD(task, pid), false))
        return 0;
    sum = (struct sd_sum_record *)writer.record;
    sum->identity = identity;
    sum->until = sum->header.time + SD_SUM_SPAN_NS -
                 (sum->header.time + sd_settings_of(capture)->sum_phase) % SD_SUM_SPAN_NS;
    sum->bytes = bytes;
    sum->file_bytes = file_bytes;
    SD_STORE(writer.ring->sums[(__u32)SD_FIELD(task, pid) % SD_OPEN_SUMS], SD_LOAD(writer.ring->head));
    sd_commit(capture, &writer, writer.start + sizeof *sum);
    return 0;
}

SD_SMALL_FILLER __u32 sd_is_file_descriptor(int fd)
{
    __u32 is_file;

    sd_pin();
    is_file = SD_WITH_DESCRIPTOR(sd_current(), fd, sd_is_file);
    sd_unpin();
    return is_file;
}

SD_INLINE void sd_sum_call(struct sd_capture *capture, const struct sd_call *call, __u64 gate)
{
    struct sd_amounts amounts = sd_amounts_to_add(capture, call, gate);
    __u64 identity;

    if (!(amounts.network | amounts.file))
        return;
    /* Else the verifier walks the rest sixty times, and each load of a task's pointer is dear to it. */
    SD_FORGET(amounts.network);
    SD_FORGET(amounts.file);
    identity = sd_identity_of(capture, call->task);
    sd_pin();
    sd_grow_sum(capture, SD_FIELD(call->task, pid), identity, &amounts);
    sd_unpin();
    if (SD_RARELY(amounts.network | amounts.file))
        SD_WITH_CAPTURE(sd_start_sum, identity, amounts.network, amounts.file);
}

#endif
