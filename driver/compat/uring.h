/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What probes/uring.h needs from the module, and its hooks. features.c says which release changed what. */
#ifndef SD_COMPAT_URING_H
#define SD_COMPAT_URING_H

#include "probes/uring_operations.h"

#define SD_OPERATIONS_SIZE (SD_ALL_BUCKETS * sizeof(struct sd_operation_bucket))

SD_INLINE struct sd_operation_bucket *sd_operation_bucket(struct sd_capture *capture, __u32 index)
{
    return &capture->operations[index];
}

#if defined(CONFIG_IO_URING) && (defined(SD_HAS_URING_SUBMIT_SQE) || defined(SD_HAS_URING_SUBMIT_REQ))
#define SD_FOLLOWS_URING 1

#include <linux/io_uring_types.h>
#include <trace/events/io_uring.h>

SD_INLINE struct task_struct *sd_request_task(struct io_kiocb *request)
{
#ifdef SD_HAS_URING_REQUEST_TASK
    return request->task;
#else
    return request->tctx->task;
#endif
}

/* A lock and a table both keep flags in the low bits of an address. */
#define SD_WITHOUT_FLAGS(word) ((unsigned long)(word) & ~7UL)

SD_INLINE bool sd_holds_ring(struct io_ring_ctx *ring)
{
#ifdef CONFIG_PREEMPT_RT
    return SD_WITHOUT_FLAGS(READ_ONCE(ring->uring_lock.rtmutex.owner)) == (unsigned long)current;
#else
    return SD_WITHOUT_FLAGS(atomic_long_read(&ring->uring_lock.owner)) == (unsigned long)current;
#endif
}

/* The start of struct io_rsrc_node, which is private to io_uring/. */
struct sd_resource_node {
    __u64 type_and_references, tag;
    unsigned long file;
};

/* 0 unless this thread holds the ring's lock, without which the file could be freed under us. */
SD_SUBROUTINE __u64 sd_fixed_file(__u64 address, __u32 slot)
{
    struct io_ring_ctx *ring = (struct io_ring_ctx *)address;
    struct file *file = NULL;
    struct inode *inode;

    if (!sd_holds_ring(ring))
        return 0;
#ifdef SD_HAS_URING_FILE_NODES
    if (slot < ring->file_table.data.nr && ring->file_table.data.nodes[slot])
        file = (struct file *)SD_WITHOUT_FLAGS(
            SD_PEEK((struct sd_resource_node *)ring->file_table.data.nodes[slot], file));
#else
    if (slot < ring->nr_user_files && ring->file_table.files)
        file = (struct file *)SD_WITHOUT_FLAGS(ring->file_table.files[slot].file_ptr);
#endif
    /* In case a release has moved the member that we cannot name. */
    inode = file ? SD_PEEK(file, f_inode) : NULL;
    return inode && SD_PEEK(SD_PEEK((struct path *)&file->f_path, dentry), d_inode) == inode ? (__u64)file
                                                                                             : 0;
}

#include "probes/uring.h"

#ifdef SD_HAS_URING_SUBMIT_SQE
#define SD_SUBMISSION_TRACEPOINT "io_uring_submit_sqe"
static void probe_submission(void *capture, struct io_kiocb *request, bool nonblocking)
#else
#define SD_SUBMISSION_TRACEPOINT "io_uring_submit_req"
static void probe_submission(void *capture, struct io_kiocb *request)
#endif
{
    sd_on_submission(capture, (__u64)request);
}

#ifdef SD_HAS_URING_COMPLETION_STRUCT
static void probe_completion(void *capture, struct io_ring_ctx *ring, void *request,
                             struct io_uring_cqe *entry)
{
    sd_on_completion(capture, (__u64)ring, (__u64)request, entry->user_data, entry->res, entry->flags);
}
#else
static void probe_completion(void *capture, void *ring, void *request, u64 user_data, int result,
                             unsigned int flags, u64 extra1, u64 extra2)
{
    sd_on_completion(capture, (__u64)ring, (__u64)request, user_data, result, flags);
}
#endif

static void probe_request_ready(void *capture, struct io_kiocb *request, int events)
{
    sd_on_request_ready(capture, (__u64)request);
}

static void probe_overflow(void *capture, void *ring, unsigned long long user_data, s32 result, u32 flags,
                           void *entry)
{
    sd_on_completion_overflow(capture);
}

static void __maybe_unused check_uring_probe_types(void)
{
    check_trace_callback_type_io_uring_complete(probe_completion);
    check_trace_callback_type_io_uring_task_add(probe_request_ready);
    check_trace_callback_type_io_uring_cqe_overflow(probe_overflow);
}

/* Submissions come last, so that nothing is noted whose end cannot be seen. */
#define SD_URING_HOOKS                                                                                       \
    {"io_uring_complete", probe_completion}, {"io_uring_cqe_overflow", probe_overflow},                      \
        {"io_uring_task_add", probe_request_ready}, {SD_SUBMISSION_TRACEPOINT, probe_submission},

#else
#define SD_FOLLOWS_URING 0
#define SD_URING_HOOKS
#endif

#endif
