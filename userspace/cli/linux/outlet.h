/* A bounded queue of lines, with a thread that writes them out, so that only that thread ever blocks. */
#ifndef CLI_LINUX_OUTLET_H
#define CLI_LINUX_OUTLET_H

#include <sinsp/text.h>

#include <pthread.h>
#include <sys/types.h>

#define OUTLET_LIMIT_MIB 4

struct outlet {
    const char *name;
    char line_end;
    /* Blocks until it has written some of the bytes. Gives their count, or -1 with errno. */
    ssize_t (*write)(const struct outlet *outlet, const char *bytes, size_t size);
    int descriptor;

    uint64_t lost_bytes;

    /* The rest is outlet.c's own. Start with all zero. */
    bool has_thread, queued_half_a_line, lost_half_a_line;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct sinsp_text queue;
    size_t unwritten;     /* in the queue, and in the thread's hands */
    uint64_t progress_at; /* when it last wrote, or last got something to write, by platform_monotonic_ns() */
    int failure;          /* the errno of the write that failed; everything after it is discarded */
};

/* Queues the bytes or, if there is no room, loses whole lines. False, with errno, after a failed write. */
bool outlet_put(struct outlet *outlet, const char *bytes, size_t size);

/*
 * Waits until all is written, or the reader has taken nothing for `patience_ns`. Until a stop signal comes,
 * `is_unhurried` makes that patience endless. Gives how many bytes are left.
 */
size_t outlet_wait(struct outlet *outlet, uint64_t patience_ns, bool is_unhurried);

/* The errno of a write that has failed, or 0. */
int outlet_failure(struct outlet *outlet);

#endif
