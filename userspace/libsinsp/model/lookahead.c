#include "model/lookahead.h"

/* Smaller tables stay in the caches. */
#define LARGE_STATE_BYTES (4 << 20)
#define CACHE_LINE 64

/* A thread that the batch has, and the descriptors that it uses before the next one's turn. */
struct turn {
    const struct scap_event *first, *end;
    const struct sinsp_thread *thread;
};

static void fetch_entry(const struct id_map *map, int64_t key)
{
    if (map->entries)
        __builtin_prefetch(&map->entries[id_hash(key) & map->mask]);
}

static void fetch_two_lines(const void *object)
{
    __builtin_prefetch(object);
    __builtin_prefetch((const char *)object + CACHE_LINE);
}

static size_t fetch_threads(const struct tables *tables, const struct scap_event *events, size_t count,
                            struct turn *turns)
{
    size_t turn_count = 0, known_count = 0;
    for (const struct scap_event *event = events; event < events + count; event++) {
        if (!turn_count || event->tid != event[-1].tid) {
            turns[turn_count++].first = event;
            fetch_entry(&tables->threads, event->tid);
        }
        turns[turn_count - 1].end = event + 1;
    }
    for (size_t i = 0; i < turn_count; i++) {
        turns[i].thread = tables_thread(tables, turns[i].first->tid);
        if (turns[i].thread) {
            fetch_two_lines(turns[i].thread);
            __builtin_prefetch(&turns[i].thread->comm);
            __builtin_prefetch(turns[i].thread->comm_storage);
            turns[known_count++] = turns[i];
        }
    }
    return known_count;
}

static void fetch_fds(const struct sinsp *sinsp, const struct turn *turns, size_t turn_count)
{
    for (size_t i = 0; i < turn_count; i++)
        __builtin_prefetch(turns[i].thread->fds);
    for (size_t i = 0; i < turn_count; i++)
        __builtin_prefetch(turns[i].thread->fds->slots);

    struct {
        const struct fd_table *table;
        int64_t number;
    } uses[BATCH_CAPACITY];
    size_t use_count = 0;
    for (const struct turn *turn = turns; turn < turns + turn_count; turn++) {
        for (const struct scap_event *event = turn->first; event < turn->end; event++) {
            const struct scap_type_info *info = sinsp->handling[event->type].info;
            if (!raw_integer(event, info->fd_param, &uses[use_count].number))
                continue;
            fetch_entry(&turn->thread->fds->slots->map, uses[use_count].number);
            uses[use_count++].table = turn->thread->fds;
            event += !scap_type_is_exit(event->type); /* its exit has the same one */
        }
    }
    for (size_t i = 0; i < use_count; i++) {
        const struct sinsp_fd *fd = fd_table_get(uses[i].table, uses[i].number);
        if (fd) {
            fetch_two_lines(fd);
            __builtin_prefetch(fd + 1); /* its name */
        }
    }
}

void look_ahead(struct sinsp *sinsp, const struct scap_event *events, size_t count)
{
    bool fds_are_read = sinsp->stream.fd_lookups > count / 4;
    sinsp->stream.fd_lookups = 0;
    if (sinsp->state_bytes < LARGE_STATE_BYTES)
        return;
    struct turn turns[BATCH_CAPACITY];
    size_t turn_count = fetch_threads(sinsp->tables, events, count, turns);
    if (fds_are_read)
        fetch_fds(sinsp, turns, turn_count);
}
