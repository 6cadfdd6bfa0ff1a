/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What probes/uring.h needs from eBPF, and its programs. */
#ifndef SD_BPF_URING_H
#define SD_BPF_URING_H

#include "probes/uring_operations.h"

#define PF_IO_WORKER 0x10

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct io_file_table {
    void *files;
};

struct io_ring_ctx {
    unsigned int flags;
    __u32 *sq_array;
    void *sq_sqes;
    unsigned int cached_sq_head, sq_entries, nr_user_files;
    struct io_file_table file_table;
};

struct io_cqe {
    __u64 user_data;
};

struct io_kiocb {
    struct file *file;
    __u8 opcode;
    struct io_cqe cqe;
    struct io_ring_ctx *ctx;
    struct task_struct *task;
};

struct io_uring_cqe {
    __u64 user_data;
    __s32 res;
    __u32 flags;
};

struct io_rsrc_node {
    unsigned long file_ptr;
};

struct io_rsrc_data {
    unsigned int nr;
    struct io_rsrc_node **nodes;
};

struct io_file_table___6_13 {
    struct io_rsrc_data data;
};

struct io_uring_task {
    struct task_struct *task;
};

struct io_kiocb___6_13 {
    struct io_uring_task *tctx;
};

#pragma clang attribute pop

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(max_entries, SD_ALL_BUCKETS);
    __uint(key_size, sizeof(__u32));
    __uint(value_size, sizeof(struct sd_operation_bucket));
} operations SEC(".maps");

SD_INLINE struct sd_operation_bucket *sd_operation_bucket(struct sd_capture *unused, __u32 index)
{
    return bpf_map_lookup_elem(&operations, &index);
}

SD_INLINE struct sd_held_file sd_hold_descriptor(struct task_struct *own_task, int fd)
{
    return sd_hold_in_any_table(own_task->files->fdt, fd);
}

SD_INLINE struct task_struct *sd_request_task(struct io_kiocb *request)
{
    if (bpf_core_field_exists(request->task))
        return SD_READ(request, task);
    return SD_READ(SD_READ((struct io_kiocb___6_13 *)request, tctx), task);
}

/* The table keeps flags in the low bits of each address. */
SD_FILLER __u64 sd_fixed_file(__u64 address, __u32 slot)
{
    struct io_ring_ctx *ring = (struct io_ring_ctx *)address;
    struct io_file_table___6_13 *late = (void *)&ring->file_table;
    __u64 word = 0;

    if (bpf_core_field_exists(ring->nr_user_files)) {
        if (slot < SD_READ(ring, nr_user_files))
            sd_peek(&word, (__u64 *)SD_READ(ring, file_table.files) + slot, sizeof word);
    } else if (slot < SD_READ(late, data.nr) &&
               sd_peek(&word, SD_READ(late, data.nodes) + slot, sizeof word) && word) {
        word = SD_READ((struct io_rsrc_node *)word, file_ptr);
    }
    return word & ~7ULL;
}

#include "probes/uring.h"

SEC("tp_btf/io_uring_complete") int on_completion(__u64 *arguments)
{
    __u64 ring = SD_ADDRESS(arguments[0]), request = SD_ADDRESS(arguments[1]);
    struct io_uring_cqe *entry = (struct io_uring_cqe *)arguments[2];
    __u64 user_data = arguments[2], result, flags;

    if (constants.completion_is_struct) {
        user_data = entry->user_data;
        result = entry->res;
        flags = entry->flags;
    } else {
        result = arguments[3];
        flags = arguments[4];
    }
    sd_on_completion(capture, ring, request, user_data, result, flags);
    return 0;
}

SEC("tp_btf/io_uring_cqe_overflow") int on_overflow(__u64 *arguments)
{
    sd_on_completion_overflow(capture);
    return 0;
}

SEC("tp_btf/io_uring_task_add") int on_request_ready(__u64 *arguments)
{
    sd_on_request_ready(capture, SD_ADDRESS(arguments[0]));
    return 0;
}

/* A kernel has one of these two. They come last, so that nothing is noted whose end cannot be seen. */
SEC("tp_btf/io_uring_submit_sqe") int on_submitted_entry(__u64 *arguments)
{
    sd_on_submission(capture, SD_ADDRESS(arguments[0]));
    return 0;
}

SEC("tp_btf/io_uring_submit_req") int on_submitted_request(__u64 *arguments)
{
    sd_on_submission(capture, SD_ADDRESS(arguments[0]));
    return 0;
}

#endif
