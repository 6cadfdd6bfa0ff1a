/*
 * Notes where each descriptor came from, and follows no close: a descriptor is unclosed if the tables still
 * have the same open file at its number.
 */
#include <sinsp/leaks.h>

#include "ground/text/append.h"
#include "model/param.h"
#include "pipeline/pipeline.h"

#include <stdlib.h>

#define DESCRIPTOR_LIMIT 1000000
#define PATH_BYTES_LIMIT ((size_t)64 << 20)
#define FIRST_SWEEP 1024
#define LAST_STANDARD_FD 2 /* a shell puts files at these on purpose */

/* What one process has left unclosed of one path, or what several have. */
struct tally {
    uint64_t unclosed, most;
    int64_t pid;
    bool has_ended;
    uint64_t oldest_time;
    struct sinsp_text names; /* of the oldest descriptor, and its container's id and name; each with a NUL */
};

struct path {
    uint64_t opened;
    struct tally ended, all;
    /* While one process is being counted. */
    uint64_t count, oldest_time;
    struct sinsp_fd *oldest;
    struct path *next_counted;

    size_t key_size;
    char key[]; /* the process's name, the call, evt.stack and evt.stack.lines; each with a NUL */
};

struct origin_of_fd {
    struct path *path;
    uint64_t serial, time;
};

struct sinsp_leaks {
    struct sinsp *sinsp;
    struct sinsp_consumer *consumer;
    struct sinsp_filter *makers, *ends;
    struct sinsp_field *name, *stack, *lines; /* the last two are NULL without stacks */

    struct text_map paths;
    struct id_map processes; /* by pid: a struct id_map of struct origin_of_fd by number */
    size_t path_bytes, descriptor_count, sweep_at;
    uint64_t overflow;
    struct sinsp_text key;
};

static void append_item(struct sinsp_text *text, struct scap_bytes item)
{
    item = bytes_before(item, '\0');
    text_bytes(text, item.data, item.size);
    text_char(text, '\0');
}

static void add_to_tally(struct tally *tally, const struct path *path, const struct sinsp_thread *thread,
                         bool has_ended)
{
    tally->unclosed += path->count;
    if (path->count < tally->most || (path->count == tally->most && thread->process->pid > tally->pid))
        return;
    *tally = (struct tally){tally->unclosed, path->count,       thread->process->pid,
                            has_ended,       path->oldest_time, tally->names};
    tally->names.size = 0;
    append_item(&tally->names, fd_name(path->oldest));
    append_item(&tally->names, thread->container ? thread->container->id : thread_host_label(thread));
    append_item(&tally->names,
                thread->container ? thread->container->details.name : thread_host_label(thread));
}

static void count_process(const struct id_map *origins, const struct sinsp_thread *thread, bool has_ended)
{
    struct path *counted = NULL;
    const struct id_entry *entry;
    for (size_t cursor = 0; (entry = id_map_next(origins, &cursor));) {
        const struct origin_of_fd *origin = entry->value;
        struct sinsp_fd *fd = fd_table_get(thread->fds, entry->key);
        struct path *path = origin->path;
        if (!fd || fd->serial != origin->serial)
            continue;
        if (!path->count++) {
            path->next_counted = counted;
            counted = path;
        }
        if (path->count == 1 || origin->time < path->oldest_time) {
            path->oldest_time = origin->time;
            path->oldest = fd;
        }
    }
    for (struct path *path = counted; path; path = path->next_counted) {
        add_to_tally(has_ended ? &path->ended : &path->all, path, thread, has_ended);
        path->count = 0;
    }
}

static void free_origins(struct sinsp_leaks *leaks, struct id_map *origins)
{
    const struct id_entry *entry;
    for (size_t cursor = 0; (entry = id_map_next(origins, &cursor));)
        free(entry->value);
    leaks->descriptor_count -= origins->count;
    id_map_free(origins);
    free(origins);
}

/* For the processes whose end was lost. */
static void sweep(struct sinsp_leaks *leaks)
{
    const struct id_entry *entry;
    for (size_t cursor = 0; (entry = id_map_next(&leaks->processes, &cursor));) {
        if (!tables_thread(leaks->sinsp->tables, entry->key)) {
            free_origins(leaks, id_map_remove(&leaks->processes, entry->key));
            cursor--; /* a removal may move a later entry into this place */
        }
    }
    leaks->sweep_at = 2 * (size_t)leaks->processes.count + FIRST_SWEEP;
}

/* NULL if there is no room. */
static struct path *path_of(struct sinsp_leaks *leaks, struct sinsp_event *event)
{
    struct sinsp_text *key = &leaks->key;
    key->size = 0;
    append_item(key, event->thread->process->leader->comm);
    append_item(key, bytes_of(event->info->name));
    struct sinsp_field *const fields[] = {leaks->stack, leaks->lines};
    for (size_t i = 0; i < sizeof fields / sizeof(struct sinsp_field *); i++) {
        struct sinsp_value value;
        append_item(key, fields[i] && sinsp_field_value(fields[i], event, &value) ? value.bytes : NO_BYTES);
    }
    struct path *path = text_map_get(&leaks->paths, text_since(key, 0));
    if (path || key->failed || leaks->path_bytes > PATH_BYTES_LIMIT ||
        !(path = calloc(1, sizeof *path + key->size)))
        return path;
    path->key_size = key->size;
    memcpy(path->key, key->data, key->size);
    if (!text_map_put(&leaks->paths, (struct scap_bytes){path->key, path->key_size}, path)) {
        free(path);
        return NULL;
    }
    leaks->path_bytes += sizeof *path + key->size;
    return path;
}

/* The map's value for the key, which is made with `size` zeros if it is new. NULL if memory ran out. */
static void *find_or_add(struct id_map *map, int64_t key, size_t size)
{
    void *value = id_map_get(map, key);
    if (value || ((value = calloc(1, size)) && id_map_put(map, key, value)))
        return value;
    free(value);
    return NULL;
}

static void note_descriptor(struct sinsp_leaks *leaks, struct sinsp_event *event, int64_t number)
{
    const struct sinsp_fd *fd = fd_table_get(event->thread->fds, number);
    if (!fd || number <= LAST_STANDARD_FD)
        return;
    if (leaks->processes.count >= leaks->sweep_at)
        sweep(leaks);
    struct path *path = path_of(leaks, event);
    struct id_map *origins = find_or_add(&leaks->processes, event->thread->process->pid, sizeof *origins);
    struct origin_of_fd *origin = origins ? id_map_get(origins, number) : NULL;
    if (path && origins && !origin && leaks->descriptor_count < DESCRIPTOR_LIMIT &&
        (origin = find_or_add(origins, number, sizeof *origin)))
        leaks->descriptor_count++;
    if (!path || !origin) {
        leaks->overflow++;
        return;
    }
    *origin = (struct origin_of_fd){path, fd->serial, event->raw->time};
    path->opened++;
}

/* The pipeline's filter may hide it. */
static bool on_hidden_event(void *context, struct sinsp_event *event, struct scap_error *error)
{
    struct sinsp_leaks *leaks = context;
    (void)error;
    if (event->info->effect != SCAP_EFFECT_PROCEXIT || !event->thread ||
        event->thread->process->thread_count > 1)
        return true;
    struct id_map *origins = id_map_remove(&leaks->processes, event->thread->process->pid);
    if (origins) {
        count_process(origins, event->thread, true);
        free_origins(leaks, origins);
    }
    return true;
}

static bool on_event(void *context, struct sinsp_event *event, struct scap_error *error)
{
    struct sinsp_leaks *leaks = context;
    int64_t first, second, command;
    if (!event->thread || !sinsp_filter_matches(leaks->makers, event))
        return on_hidden_event(context, event, error);
    if (event->info->effect == SCAP_EFFECT_FCNTL &&
        !(event_named_integer(event, SCAP_P_cmd, &command) &&
          (command == SCAP_FCNTL_COMMANDS_F_DUPFD || command == SCAP_FCNTL_COMMANDS_F_DUPFD_CLOEXEC)))
        return true;
    if (event_named_integer(event, SCAP_P_fd1, &first) && event_named_integer(event, SCAP_P_fd2, &second)) {
        note_descriptor(leaks, event, first);
        note_descriptor(leaks, event, second);
    } else if (event_result(event, &first)) {
        note_descriptor(leaks, event, first);
    }
    return true;
}

static enum sinsp_intake declare(void *context, struct sinsp_plan *plan)
{
    const struct sinsp_leaks *leaks = context;
    struct sinsp_reader *reader = sinsp_plan_reader(plan, "unclosed descriptors");
    sinsp_reader_filter(reader, leaks->makers);
    sinsp_reader_field(reader, leaks->name);
    sinsp_reader_field(reader, leaks->stack);
    sinsp_reader_filter(sinsp_plan_reader(plan, "unclosed descriptors"), leaks->ends);
    return SINSP_PASSING_EVENTS;
}

static bool forget_all(void *context, struct scap_error *error)
{
    struct sinsp_leaks *leaks = context;
    (void)error;
    const struct id_entry *process;
    for (size_t cursor = 0; (process = id_map_next(&leaks->processes, &cursor));)
        free_origins(leaks, process->value);
    id_map_free(&leaks->processes);
    const struct text_entry *entry;
    for (size_t cursor = 0; (entry = text_map_next(&leaks->paths, &cursor));) {
        struct path *path = entry->value;
        sinsp_text_free(&path->ended.names);
        sinsp_text_free(&path->all.names);
        free(path);
    }
    text_map_free(&leaks->paths);
    leaks->path_bytes = leaks->overflow = 0;
    return true;
}

static bool on_close(void *context, struct scap_error *error)
{
    struct sinsp_leaks *leaks = context;
    forget_all(leaks, error);
    sinsp_filter_free(leaks->makers);
    sinsp_filter_free(leaks->ends);
    sinsp_text_free(&leaks->key);
    free(leaks);
    return true;
}

static struct sinsp_filter *filter_of_makers(struct sinsp *sinsp, struct scap_error *error)
{
    struct sinsp_text text = {0};
    text_string(&text, "evt.dir=< and evt.failed=false and evt.type in (fcntl");
    for (unsigned type = 1; type < SCAP_TYPE_LIMIT; type += 2)
        if (scap_type_info(type) && scap_type_info(type)->flags & SCAP_TYPE_CREATES_FD)
            sinsp_text_printf(&text, ", %s", scap_type_info(type)->name);
    text_bytes(&text, ")", sizeof ")");
    struct sinsp_filter *filter = text.failed ? NULL : sinsp_filter_new(sinsp, text.data, error);
    if (text.failed)
        scap_fail(error, "out of memory");
    sinsp_text_free(&text);
    return filter;
}

struct sinsp_leaks *sinsp_pipeline_add_leaks(struct sinsp_pipeline *pipeline, bool with_stacks,
                                             struct sinsp_consumer *before, struct scap_error *error)
{
    static const struct sinsp_consumer_calls calls = {
        sizeof calls,
        .declare = declare,
        .start = forget_all,
        .event = on_event,
        .hidden_event = on_hidden_event,
        .close = on_close,
    };
    struct sinsp_leaks *leaks = calloc(1, sizeof *leaks);
    if (!leaks) {
        scap_fail(error, "out of memory");
        return NULL;
    }
    struct sinsp *sinsp = leaks->sinsp = pipeline->sinsp;
    if ((leaks->makers = filter_of_makers(sinsp, error)) &&
        (leaks->ends = sinsp_filter_new(sinsp, "evt.type=procexit", error)) &&
        (leaks->name = sinsp_field(sinsp, "fd.name", error)) &&
        (!with_stacks || ((leaks->stack = sinsp_field(sinsp, "evt.stack", error)) &&
                          (leaks->lines = sinsp_field(sinsp, "evt.stack.lines", error)))) &&
        (leaks->consumer = sinsp_pipeline_add(pipeline, &calls, leaks, before, error)))
        return leaks;
    on_close(leaks, error);
    return NULL;
}

void sinsp_leaks_remove(struct sinsp_leaks *leaks)
{
    sinsp_consumer_remove(leaks->consumer);
    on_close(leaks, NULL);
}

static void count_all(struct sinsp_leaks *leaks)
{
    const struct text_entry *entry;
    for (size_t cursor = 0; (entry = text_map_next(&leaks->paths, &cursor));) {
        struct path *path = entry->value;
        struct sinsp_text names = path->all.names;
        names.size = 0;
        if (path->ended.names.size)
            text_bytes(&names, path->ended.names.data, path->ended.names.size);
        path->all = path->ended;
        path->all.names = names;
    }
    const struct id_entry *process;
    for (size_t cursor = 0; (process = id_map_next(&leaks->processes, &cursor));) {
        const struct sinsp_thread *leader = tables_thread(leaks->sinsp->tables, process->key);
        if (leader)
            count_process(process->value, leader->exited ? leader->next_in_process : leader, false);
    }
}

static int compare_paths(const void *left_place, const void *right_place)
{
    const struct path *left = *(const struct path *const *)left_place,
                      *right = *(const struct path *const *)right_place;
    if (left->all.most != right->all.most)
        return left->all.most > right->all.most ? -1 : 1;
    if (left->all.unclosed != right->all.unclosed)
        return left->all.unclosed > right->all.unclosed ? -1 : 1;
    return memcmp(left->key, right->key, left->key_size < right->key_size ? left->key_size : right->key_size);
}

static struct scap_bytes take_item(struct scap_bytes *items)
{
    struct scap_bytes item = {"", 0};
    bytes_next_item(items, '\0', &item);
    return item;
}

static struct sinsp_leak describe(const struct path *path)
{
    const struct tally *all = &path->all;
    struct sinsp_leak leak = {.opened = path->opened,
                              .unclosed = all->unclosed,
                              .most = all->most,
                              .pid = all->pid,
                              .has_ended = all->has_ended,
                              .oldest_time = all->oldest_time};
    struct scap_bytes key = {path->key, path->key_size}, names = text_since(&all->names, 0);
    leak.process = take_item(&key);
    leak.call = take_item(&key);
    leak.stack = take_item(&key);
    leak.lines = take_item(&key);
    leak.oldest_name = take_item(&names);
    leak.container_id = take_item(&names);
    leak.container_name = take_item(&names);
    return leak;
}

bool sinsp_leaks_visit(struct sinsp_leaks *leaks, void (*visit)(void *context, const struct sinsp_leak *leak),
                       void *context)
{
    const struct path **ranked = malloc((leaks->paths.count + 1) * sizeof(struct path *));
    if (!ranked)
        return false;
    count_all(leaks);
    size_t count = 0;
    const struct text_entry *entry;
    for (size_t cursor = 0; (entry = text_map_next(&leaks->paths, &cursor));)
        if (((const struct path *)entry->value)->all.unclosed)
            ranked[count++] = entry->value;
    qsort(ranked, count, sizeof(struct path *), compare_paths);
    for (size_t i = 0; i < count; i++) {
        struct sinsp_leak leak = describe(ranked[i]);
        visit(context, &leak);
    }
    free(ranked);
    return true;
}

uint64_t sinsp_leaks_overflow(const struct sinsp_leaks *leaks)
{
    return leaks->overflow;
}
