/*
 * synthetic_capture FILE THREADS DESCRIPTORS EVENTS
 * Writes a capture of any size, to see how the cost of an event depends on the size of the tables. Threads
 * take turns at random, each making a few calls on random descriptors of its process.
 */
#include "support/values.h"

#include <scap/schema.h>
#include <scap/writer.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define THREADS_PER_PROCESS 10
#define CALLS_PER_TURN 4
#define FIRST_TID 1000

struct capture {
    struct scap_writer *writer;
    struct scap_error error;
    uint64_t threads, fds_per_process, events_left, time, random;
};

static uint64_t random_below(struct capture *capture, uint64_t limit)
{
    capture->random = capture->random * 6364136223846793005ULL + 1442695040888963407ULL;
    return (capture->random >> 33) % limit;
}

static bool write_tables(struct capture *capture)
{
    const struct scap_snapshot_visitor *visitor = scap_writer_section(capture->writer);
    bool written =
        visitor->machine(visitor->context, &(struct scap_machine){.hostname = "synthetic", .cpus = 1});
    for (uint64_t i = 0; written && i < capture->threads; i++) {
        int64_t tid = (int64_t)(FIRST_TID + i), pid = tid - (int64_t)(i % THREADS_PER_PROCESS);
        struct scap_thread thread = {.tid = tid,
                                     .pid = pid,
                                     .ptid = 1,
                                     .comm = {"worker", 6},
                                     .cwd = {"/srv", 4},
                                     .clone_flags = tid == pid ? 0 : SCAP_CLONE_FLAGS_CLONE_FILES};
        written = visitor->thread(visitor->context, &thread);
        for (uint64_t number = 0; written && tid == pid && number < capture->fds_per_process; number++) {
            char name[48];
            struct scap_fd fd = {.tid = tid, .number = (int64_t)number, .kind = SCAP_FD_FILE};
            fd.name = (struct scap_bytes){name, (size_t)snprintf(name, sizeof name, "/srv/%" PRIu64, number)};
            written = visitor->fd(visitor->context, &fd);
        }
    }
    return written || scap_fail(&capture->error, "out of memory");
}

static bool write_event(struct capture *capture, int64_t tid, unsigned type, const char *params,
                        uint64_t number)
{
    if (!capture->events_left)
        return true;
    capture->events_left--;
    char text[128];
    snprintf(text, sizeof text, "%s|fd=%" PRIu64, params, number);
    struct built_event *built = event_from_text(type, type == SCAP_OPEN_ENTER ? params : text);
    if (!built)
        return scap_fail(&capture->error, "out of memory");
    built->event.tid = tid;
    built->event.time = capture->time += 1000;
    bool written = scap_writer_event(capture->writer, &built->event, &capture->error);
    free(built);
    return written;
}

static bool write_call(struct capture *capture, int64_t tid)
{
    uint64_t number = random_below(capture, capture->fds_per_process), choice = random_below(capture, 10);
    if (!choice)
        return write_event(capture, tid, SCAP_CLOSE_ENTER, "fd=0", number) &&
               write_event(capture, tid, SCAP_CLOSE_EXIT, "res=0", number) &&
               write_event(capture, tid, SCAP_OPEN_ENTER, "name=data|flags=3|mode=0", number) &&
               write_event(capture, tid, SCAP_OPEN_EXIT, "name=data|flags=3|mode=0|dev=1|ino=1", number);
    unsigned enter = choice % 2 ? SCAP_READ_ENTER : SCAP_WRITE_ENTER;
    return write_event(capture, tid, enter, "size=16", number) &&
           write_event(capture, tid, enter + 1, "res=16|data=0123456789abcdef|size=16", number);
}

static bool write_events(struct capture *capture)
{
    while (capture->events_left) {
        int64_t tid = (int64_t)(FIRST_TID + random_below(capture, capture->threads));
        for (int call = 0; call < CALLS_PER_TURN; call++) {
            if (!write_call(capture, tid))
                return false;
        }
    }
    return true;
}

int main(int argc, char **argv)
{
    struct capture capture = {.time = 1700000000 * SCAP_NS_PER_SECOND, .random = 1};
    if (argc != 5 || !(capture.threads = strtoull(argv[2], NULL, 10))) {
        fprintf(stderr, "usage: synthetic_capture FILE THREADS DESCRIPTORS EVENTS\n");
        return 2;
    }
    uint64_t processes = (capture.threads + THREADS_PER_PROCESS - 1) / THREADS_PER_PROCESS;
    uint64_t descriptors = strtoull(argv[3], NULL, 10);
    capture.fds_per_process = descriptors > processes ? descriptors / processes : 1;
    capture.events_left = strtoull(argv[4], NULL, 10);
    capture.writer = scap_writer_open(argv[1], SCAP_PLAIN, &capture.error);
    if (capture.writer && write_tables(&capture) && write_events(&capture) &&
        scap_writer_close(capture.writer, &capture.error))
        return 0;
    fprintf(stderr, "synthetic_capture: %s\n", capture.error.message);
    return 1;
}
