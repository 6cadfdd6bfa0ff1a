/*
 * Drains the driver and prints how many events came in each second. It keeps no state. Run it as root:
 *
 *     cc count_events.c $(pkg-config --cflags --libs sysdrill-scap) -o count_events
 *     ./count_events SECONDS
 */
#include <scap/scap.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define BATCH 256

static bool count_events(struct scap *scap, long seconds, struct scap_error *error)
{
    uint64_t total = 0, second_ends = scap_clock(scap) + SCAP_NS_PER_SECOND;
    while (seconds > 0) {
        struct scap_event events[BATCH];
        size_t count;
        if (scap_next(scap, events, BATCH, &count, error) == SCAP_ERROR)
            return false;
        total += count;
        if (scap_clock(scap) >= second_ends) {
            struct scap_stats stats = {.size = sizeof stats};
            scap_stats(scap, &stats);
            printf("%" PRIu64 " events/s, %" PRIu64 " dropped so far\n", total, stats.dropped);
            total = 0;
            second_ends += SCAP_NS_PER_SECOND;
            seconds--;
        }
    }
    return true;
}

int main(int argc, char **argv)
{
    long seconds = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
    if (seconds <= 0) {
        fprintf(stderr, "usage: count_events SECONDS\n");
        return 1;
    }
    struct scap_error error;
    struct scap *scap = scap_open_live(NULL, &error);
    bool succeeded = scap && scap_start(scap, &error) && count_events(scap, seconds, &error);
    if (!succeeded)
        fprintf(stderr, "count_events: %s\n", error.message);
    scap_close(scap);
    return !succeeded;
}
