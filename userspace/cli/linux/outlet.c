#include "outlet.h"

#include "platform.h"

#include <errno.h>
#include <string.h>
#include <time.h>

#define QUEUE_LIMIT ((size_t)OUTLET_LIMIT_MIB << 20)
/* A signal handler cannot wake a condition variable, so a wait looks for a signal this often. */
#define WAIT_SLICE_NS 20000000

static void write_all(struct outlet *outlet, const struct sinsp_text *text)
{
    for (size_t done = 0; done < text->size;) {
        size_t size = text->size - done;
        ssize_t count =
            outlet_failure(outlet) ? (ssize_t)size : outlet->write(outlet, text->data + done, size);
        int cause = errno;
        pthread_mutex_lock(&outlet->lock);
        if (count < 0) {
            outlet->failure = cause;
        } else {
            done += (size_t)count;
            outlet->unwritten -= (size_t)count;
        }
        outlet->progress_at = platform_monotonic_ns();
        if (!outlet->unwritten)
            pthread_cond_broadcast(&outlet->changed);
        pthread_mutex_unlock(&outlet->lock);
    }
}

static void *run(void *context)
{
    struct outlet *outlet = context;
    struct sinsp_text taken = {0};
    for (;;) {
        pthread_mutex_lock(&outlet->lock);
        while (!outlet->queue.size)
            pthread_cond_wait(&outlet->changed, &outlet->lock);
        struct sinsp_text spare = {taken.data, 0, taken.capacity, false};
        taken = outlet->queue;
        outlet->queue = spare;
        pthread_mutex_unlock(&outlet->lock);
        write_all(outlet, &taken);
    }
    return NULL;
}

/* Gives 0 or an errno. */
static int start_thread(struct outlet *outlet)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&outlet->changed, &attributes);
    pthread_mutex_init(&outlet->lock, NULL);

    /* Stop signals have to reach the main thread, to end its sleep. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread;
    outlet->has_thread = true;
    int failure = pthread_create(&thread, NULL, run, outlet);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (failure)
        outlet->has_thread = false;
    return failure;
}

/* Up to and with the first line's end, or all if there is none. */
static size_t first_line_size(const struct outlet *outlet, const char *bytes, size_t size)
{
    const char *end = memchr(bytes, outlet->line_end, size);
    return end ? (size_t)(end - bytes) + 1 : size;
}

static void lose(struct outlet *outlet, const char *bytes, size_t size)
{
    outlet->lost_bytes += size;
    if (size)
        outlet->lost_half_a_line = bytes[size - 1] != outlet->line_end;
}

static void enqueue(struct outlet *outlet, const char *bytes, size_t size)
{
    if (!size)
        return;
    sinsp_text_append(&outlet->queue, bytes, size);
    if (outlet->queue.failed) {
        outlet->failure = ENOMEM;
        return;
    }
    if (!outlet->unwritten)
        outlet->progress_at = platform_monotonic_ns();
    outlet->unwritten += size;
    outlet->queued_half_a_line = bytes[size - 1] != outlet->line_end;
    pthread_cond_broadcast(&outlet->changed);
}

bool outlet_put(struct outlet *outlet, const char *bytes, size_t size)
{
    if (!outlet->has_thread && (errno = start_thread(outlet)))
        return false;
    pthread_mutex_lock(&outlet->lock);
    /* No line is torn: the rest of one goes the way of its start, unless it is longer than the whole queue.
     */
    size_t rest =
        outlet->lost_half_a_line || outlet->queued_half_a_line ? first_line_size(outlet, bytes, size) : 0;
    (outlet->lost_half_a_line || outlet->unwritten > 2 * QUEUE_LIMIT ? lose : enqueue)(outlet, bytes, rest);
    (outlet->unwritten > QUEUE_LIMIT ? lose : enqueue)(outlet, bytes + rest, size - rest);
    int failure = outlet->failure;
    pthread_mutex_unlock(&outlet->lock);
    errno = failure;
    return !failure;
}

size_t outlet_wait(struct outlet *outlet, uint64_t patience_ns, bool is_unhurried)
{
    if (!outlet->has_thread)
        return 0;
    pthread_mutex_lock(&outlet->lock);
    while (outlet->unwritten) {
        uint64_t now = platform_monotonic_ns();
        if (now - outlet->progress_at >= patience_ns && !(is_unhurried && !platform_stop_signal))
            break;
        uint64_t until = now + WAIT_SLICE_NS;
        struct timespec time = {(time_t)(until / SCAP_NS_PER_SECOND), (long)(until % SCAP_NS_PER_SECOND)};
        pthread_cond_timedwait(&outlet->changed, &outlet->lock, &time);
    }
    size_t left = outlet->unwritten;
    pthread_mutex_unlock(&outlet->lock);
    return left;
}

int outlet_failure(struct outlet *outlet)
{
    if (!outlet->has_thread)
        return 0;
    pthread_mutex_lock(&outlet->lock);
    int failure = outlet->failure;
    pthread_mutex_unlock(&outlet->lock);
    return failure;
}
