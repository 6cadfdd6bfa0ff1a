/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * The io_uring operations that are under way. A completion says little more than its result, so the
 * arguments wait here. The table holds kernel addresses, and is not shared with libscap.
 */
#ifndef SD_PROBES_URING_OPERATIONS_H
#define SD_PROBES_URING_OPERATIONS_H

#include "numbers.h"

#define SD_INDEX_ANY_SLOT 0xffffffffU

struct sd_operation {
    __u64 request, user_data;
    __u64 start;
    __u64 values[SD_ARG_COUNT + 2]; /* by a copy plan's index, of which the last two are 0 */
    __u32 tid, pid;                 /* of its owner */
    __u32 file_index;               /* for a file that it makes: 0 for a descriptor, or the slot plus one */
    __u32 vector_digest;
    __u32 preamble; /* the bytes that a multishot recvmsg puts before each message, and counts */
    __u8 opcode;
    __u8 marks;          /* enum sd_operation_mark */
    __u8 classes;        /* of an adopted operation's file */
    __u8 relative_names; /* a bit for each argument */
};

struct sd_operation_bucket {
    __u64 keys[SD_OPERATION_WAYS]; /* 0 where the place is free */
    struct sd_operation operations[SD_OPERATION_WAYS];
};

/* These follow the others, and hold for each CPU an operation that is first seen at its completion. */
#define SD_SPARE_BUCKETS 64
#define SD_ALL_BUCKETS (SD_OPERATION_BUCKETS + SD_SPARE_BUCKETS)

SD_INLINE struct sd_operation_bucket *sd_operation_bucket(struct sd_capture *capture, __u32 index);

/* A handle is an operation's place in the table. */
#define SD_NO_HANDLE 0xffffffffU

SD_INLINE struct sd_operation *sd_operation_at(struct sd_capture *capture, __u32 handle)
{
    struct sd_operation_bucket *bucket = sd_operation_bucket(capture, handle / SD_OPERATION_WAYS);

    if (!sd_exists(bucket))
        return NULL;
    SD_OPAQUE(bucket); /* or the compiler adds to it before that test */
    return &bucket->operations[handle % SD_OPERATION_WAYS];
}

SD_INLINE __u32 sd_spare_handle(void)
{
    return SD_OPERATION_LIMIT + sd_cpu() % (SD_SPARE_BUCKETS * SD_OPERATION_WAYS);
}

/*
 * An operation's key is its request's address, which is even. Only the last completion of a multishot one
 * names the request, so that kind goes by its ring and the program's tag.
 */
SD_INLINE __u64 sd_multishot_key(__u64 ring, __u64 user_data)
{
    return (ring + user_data * SD_HASH_FACTOR) << 1 | 1;
}

/* Finds the place that has the key `held`, in the bucket of `key`, and gives it `key`. */
SD_CAPTURE_FILLER(__u32, sd_search_operations, __u64 key, __u64 held)
{
    __u32 index = (key * SD_HASH_FACTOR >> 32) % SD_OPERATION_BUCKETS, way;
    struct sd_operation_bucket *bucket = sd_operation_bucket(capture, index);

    if (!sd_exists(bucket))
        return SD_NO_HANDLE;
    SD_LOOP
    for (way = 0; way < SD_OPERATION_WAYS; way++) {
        if (SD_LOAD(bucket->keys[way]) == held && (held || sd_claim(&bucket->keys[way], key)))
            return index * SD_OPERATION_WAYS + way;
    }
    return SD_NO_HANDLE;
}

SD_INLINE __u32 sd_find_operation(struct sd_capture *capture, __u64 key)
{
    return SD_WITH_CAPTURE(sd_search_operations, key, key);
}

/* One whose end was never seen keeps its place until its key is used again. */
SD_INLINE __u32 sd_place_operation(struct sd_capture *capture, __u64 key)
{
    __u32 handle = sd_find_operation(capture, key);

    return handle != SD_NO_HANDLE ? handle : SD_WITH_CAPTURE(sd_search_operations, key, 0);
}

SD_INLINE void sd_end_operation(struct sd_capture *capture, __u32 handle)
{
    struct sd_operation_bucket *bucket = sd_operation_bucket(capture, handle / SD_OPERATION_WAYS);

    /* Pairs with sd_claim() above: we have finished reading the operation. */
    if (sd_exists(bucket))
        sd_store_release(&bucket->keys[handle % SD_OPERATION_WAYS], 0);
}

SD_INLINE const struct sd_operation_plan *sd_operation_plan_of(struct sd_capture *capture, __u8 opcode)
{
    return &sd_settings_of(capture)->uring.plans[sd_bounded(opcode, SD_OPCODE_LIMIT - 1)];
}

#endif
