// SPDX-License-Identifier: MIT OR GPL-2.0-only
/*
 * Compile tests. Vendors backport, so a version number says little. detect.sh compiles this file once for
 * each SD_TRY_NAME, and defines SD_HAS_NAME where that succeeds.
 */
#include <linux/fs.h>
#include <linux/kernfs.h>
#include <linux/mm_types.h>
#include <trace/events/sched.h>

/* io_uring's types came to the headers with Linux 6.0. */
#if __has_include(<linux/io_uring_types.h>)
#include <trace/events/io_uring.h>
#endif

void sd_try(struct inode *inode, struct kernfs_node *node, struct mm_struct *mm);

void sd_try(struct inode *inode, struct kernfs_node *node, struct mm_struct *mm)
{
#if defined(SD_TRY_CONTROL) /* must pass, or the tests themselves are broken */
    (void)inode->i_ino;
#elif defined(SD_TRY_RENAMED_TASK_STATE)       /* 5.14 */
    (void)current->__state;
#elif defined(SD_TRY_SWITCH_STATE)             /* 5.18 */
    check_trace_callback_type_sched_switch(
        (void (*)(void *, bool, struct task_struct *, struct task_struct *, unsigned int))NULL);
#elif defined(SD_TRY_URING_SUBMIT_SQE)         /* 6.0 to 6.3 */
    check_trace_callback_type_io_uring_submit_sqe((void (*)(void *, struct io_kiocb *, bool))NULL);
#elif defined(SD_TRY_URING_SUBMIT_REQ)         /* 6.4 */
    check_trace_callback_type_io_uring_submit_req((void (*)(void *, struct io_kiocb *))NULL);
#elif defined(SD_TRY_CTIME_ACCESSOR)           /* 6.6 */
    (void)inode_get_ctime(inode);
#elif defined(SD_TRY_MTIME_ACCESSOR)           /* 6.7 */
    (void)inode_get_mtime(inode);
#elif defined(SD_TRY_FILE_RCU_BY_ADDRESS)      /* 6.7 */
    (void)(get_file_rcu)(&mm->exe_file);
#elif defined(SD_TRY_URING_REQUEST_TASK)       /* up to 6.12 */
    (void)((struct io_kiocb *)NULL)->task;
#elif defined(SD_TRY_URING_FILE_NODES)         /* 6.13 */
    (void)((struct io_ring_ctx *)NULL)->file_table.data.nodes;
#elif defined(SD_TRY_URING_COMPLETION_STRUCT)  /* 6.13 */
    check_trace_callback_type_io_uring_complete(
        (void (*)(void *, struct io_ring_ctx *, void *, struct io_uring_cqe *))NULL);
#elif defined(SD_TRY_KERNFS_RCU_PARENT)        /* 6.15 */
    (void)node->__parent;
#elif defined(SD_TRY_EXIT_GROUP_DEAD)          /* 6.16 */
    check_trace_callback_type_sched_process_exit((void (*)(void *, struct task_struct *, bool))NULL);
#elif defined(SD_TRY_COMMON_PAGE_FAULT_HEADER) /* 6.16 */
#if !__has_include(<trace/events/exceptions.h>)
#error "still x86's own"
#endif
#elif defined(SD_TRY_TASK_THROTTLING) /* 6.18 */
    (void)current->throttled;
#endif
}
