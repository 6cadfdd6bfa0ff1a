#include "listing.h"

#include <scap/scap.h>

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <unistd.h>

#define THREAD_LIMIT 32

struct account_reading {
    struct account_query query;
    struct account_answer answer;
    atomic_bool is_done;
    atomic_uint references; /* the caller's, and the thread's */
    int done_fd;            /* an eventfd; -1 with no thread */
};

static atomic_uint thread_count;

static bool is_hosts_own(int root, const char *name)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", scap_host_root(), name);
    struct stat theirs, hosts;
    return fstatat(root, name, &theirs, AT_SYMLINK_NOFOLLOW) == 0 && lstat(path, &hosts) == 0 &&
           theirs.st_dev == hosts.st_dev && theirs.st_ino == hosts.st_ino;
}

/* HOST_ROOT may be a folder with only some of the host's mounted in it. */
static bool is_host_root(int root)
{
    return is_hosts_own(root, ".") || (strcmp(scap_host_root(), "/") != 0 && is_hosts_own(root, "etc"));
}

static bool read_in_root_of(struct account_reading *reading, int64_t pid)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%" PRId64 "/root", pid);
    int root = open(pid ? path : scap_host_root(), O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (root < 0)
        return false;
    bool is_host = !pid || is_host_root(root), is_wanted = !is_host || reading->query.may_be_host;
    for (unsigned kind = 0; is_wanted && kind < ACCOUNT_KINDS; kind++) {
        reading->answer.listings[kind].stamp = reading->query.known[kind];
        account_listing_read(root, is_host ? 0 : pid, kind, &reading->answer.listings[kind]);
    }
    close(root);
    return is_wanted;
}

static void *work(void *context)
{
    struct account_reading *reading = context;
    if (!read_in_root_of(reading, reading->query.pids[0]))
        read_in_root_of(reading, reading->query.pids[1]);
    thread_count--;
    reading->is_done = true;
    eventfd_write(reading->done_fd, 1);
    account_reading_free(reading);
    return NULL;
}

/* Signals are left to the caller's threads. */
static bool start_thread(struct account_reading *reading)
{
    reading->done_fd = eventfd(0, EFD_CLOEXEC);
    reading->references++;
    pthread_t thread;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool started = thread_count++ < THREAD_LIMIT && reading->done_fd >= 0 &&
                   pthread_create(&thread, NULL, work, reading) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (started) {
        pthread_detach(thread);
        return true;
    }
    thread_count--;
    if (reading->done_fd >= 0)
        close(reading->done_fd);
    return false;
}

struct account_reading *account_reading_start(const struct account_query *query)
{
    struct account_reading *reading = calloc(1, sizeof *reading);
    if (!reading)
        return NULL;
    reading->query = *query;
    reading->references = 1;
    reading->done_fd = -1;
    if (!query->pids[0]) {
        read_in_root_of(reading, 0);
        reading->is_done = true;
    } else if (!start_thread(reading)) {
        free(reading);
        return NULL;
    }
    return reading;
}

const struct account_answer *account_reading_wait(struct account_reading *reading, uint64_t nanoseconds)
{
    struct timespec limit = {(time_t)(nanoseconds / SCAP_NS_PER_SECOND),
                             (long)(nanoseconds % SCAP_NS_PER_SECOND)};
    if (!reading->is_done && nanoseconds)
        ppoll(&(struct pollfd){.fd = reading->done_fd, .events = POLLIN}, 1, &limit, NULL);
    return reading->is_done ? &reading->answer : NULL;
}

void account_reading_free(struct account_reading *reading)
{
    if (!reading || --reading->references)
        return;
    for (unsigned kind = 0; kind < ACCOUNT_KINDS; kind++)
        account_listing_free(&reading->answer.listings[kind]);
    if (reading->done_fd >= 0)
        close(reading->done_fd);
    free(reading);
}
