#include "survey.h"

#include "futexes.h"
#include "linux/decode/decode.h"
#include "linux/decode/params.h"
#include "linux/proc/locks.h"
#include "linux/proc/text.h"
#include "under_way.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

/* Readings are a second apart, give or take. */
#define LEAST_SLEEP_NS (SCAP_NS_PER_SECOND * 3 / 4)
/* A lock can change hands without waking all who wait. Reading /proc/locks holds up every locker a little. */
#define ROUNDS_PER_FILE_LOCK 4
#define PATH_LIMIT 512
#define EVENT_ROOM (PATH_LIMIT + WAIT_CHANNEL_SIZE + 256)

struct sleeper {
    int64_t pid, tid;
    uint64_t runtime;
    uint64_t since; /* it has not run after this */
    int64_t holder; /* as last told: the pid for a file lock, or the owner of a mutex */
    bool is_told, awaits_file_lock;
    bool may_hold_memory_map;
};

struct sighting {
    struct sleeper *sleeper;
    struct proc_sleep sleep;
    uint64_t last_run;
};

/* What a call waits for. A member is 0 where it has no meaning, and `fd` is -1. */
struct object {
    int64_t fd, holder, owner, awaited;
    uint64_t address;
    bool is_shared;
    char path[PATH_LIMIT];
};

static int compare_sleepers(const void *one, const void *other)
{
    const struct sleeper *a = one, *b = other;
    return a->pid != b->pid ? (a->pid > b->pid) - (a->pid < b->pid) : (a->tid > b->tid) - (a->tid < b->tid);
}

static void tell_unblocked(struct survey *survey, const struct sleeper *sleeper)
{
    if (sleeper->is_told)
        event_queue_put(&survey->events, &(struct scap_event){.tid = sleeper->tid,
                                                              .type = SCAP_UNBLOCKED_ENTER,
                                                              .params = (const uint8_t *)""});
}

static bool follow_runtimes(struct survey *survey, const struct cpu_times *times, uint64_t now)
{
    struct sleeper *fresh = calloc(times->count + 1, sizeof *fresh);
    if (!fresh)
        return false;
    for (size_t i = 0; i < times->count; i++) {
        const struct thread_time *thread = &times->threads[i];
        uint64_t runtime = thread->runtime ? thread->runtime : thread->process_ns;
        fresh[i] = (struct sleeper){thread->pid, thread->tid, runtime, .since = now};
    }
    qsort(fresh, times->count, sizeof *fresh, compare_sleepers);
    for (size_t i = 0, at = 0; i < survey->count; i++) {
        const struct sleeper *old = &survey->sleepers[i];
        while (at < times->count && compare_sleepers(&fresh[at], old) < 0)
            at++;
        if (at == times->count || compare_sleepers(&fresh[at], old) != 0)
            continue;
        if (fresh[at].runtime == old->runtime)
            fresh[at] = *old;
        else
            tell_unblocked(survey, old);
    }
    free(survey->sleepers);
    survey->sleepers = fresh;
    survey->count = times->count;
    return true;
}

static bool has_slept_long(const struct sleeper *sleeper, uint64_t now)
{
    return sleeper->since + LEAST_SLEEP_NS <= now;
}

static bool needs_look(const struct survey *survey, const struct sleeper *sleeper, uint64_t now)
{
    if (!sleeper->is_told)
        return survey->round == 0 || has_slept_long(sleeper, now);
    return sleeper->holder && (!sleeper->awaits_file_lock || survey->round % ROUNDS_PER_FILE_LOCK == 0);
}

/* A hung page fault or mmap can hold the process's memory map, and to read its memory would then hang us. */
static bool may_hold_memory_map(const struct proc_sleep *sleep)
{
    return sleep->state == SCAP_THREAD_STATES_UNINTERRUPTIBLE &&
           (!sleep->is_in_call ||
            scap_type_info(scap_plans[sleep->slot].type)->category == SCAP_CATEGORY_MEMORY);
}

static bool may_read_memory(const struct survey *survey, const struct sleeper *sleeper)
{
    const struct sleeper *each = sleeper, *end = survey->sleepers + survey->count;
    while (each > survey->sleepers && each[-1].pid == sleeper->pid)
        each--;
    for (; each < end && each->pid == sleeper->pid; each++)
        if (each->may_hold_memory_map)
            return false;
    return true;
}

static void look(struct survey *survey, int proc, uint64_t now, struct file_buffer *sightings)
{
    for (struct sleeper *sleeper = survey->sleepers; sleeper < survey->sleepers + survey->count; sleeper++) {
        struct sighting sighting = {.sleeper = sleeper};
        if (!needs_look(survey, sleeper, now) ||
            !proc_read_sleep(proc, sleeper->pid, sleeper->tid, &sighting.sleep))
            continue;
        if (survey->round == 0)
            sighting.last_run = proc_last_run(proc, &sighting.sleep);
        uint64_t runtime = proc_runtime(proc, sleeper->pid, sleeper->tid);
        if (runtime && runtime != sleeper->runtime) /* it has woken since the reading */
            continue;
        sleeper->may_hold_memory_map = may_hold_memory_map(&sighting.sleep);
        file_buffer_put(sightings, &sighting, sizeof sighting);
    }
}

/* For the first round. The latest run on a CPU also shows how far that CPU's clock has come. */
static void backdate(const struct sighting *sightings, size_t count, struct scheduler_clocks *clocks)
{
    for (const struct sighting *each = sightings; each < sightings + count; each++)
        if (each->sleep.cpu < clocks->count && each->last_run > clocks->least[each->sleep.cpu])
            clocks->least[each->sleep.cpu] = each->last_run;
    for (const struct sighting *each = sightings; each < sightings + count; each++)
        if (each->sleep.cpu < clocks->count && each->last_run)
            each->sleeper->since -= clocks->least[each->sleep.cpu] - each->last_run;
}

/* Of a call with two descriptors, it is not known which it waits for. */
static int64_t descriptor_of(const struct proc_sleep *sleep)
{
    const uint8_t *values = scap_plans[sleep->slot].descriptors;
    if ((values[0] < SD_ARG_COUNT) == (values[1] < SD_ARG_COUNT))
        return -1;
    return (int32_t)sleep->arguments[values[values[1] < SD_ARG_COUNT]];
}

static void find_object(const struct sighting *sighting, bool may_read, struct lock_table *locks,
                        struct object *object)
{
    const struct proc_sleep *sleep = &sighting->sleep;
    const struct sd_copy *copy = &scap_plans[sleep->slot].copies[0][0];
    const uint64_t *arguments = sleep->arguments;
    object->fd = descriptor_of(sleep);
    if (may_read && copy->kind == SD_COPY_STRING &&
        !under_way_read_text(sleep, arguments[copy->value], object->path, sizeof object->path))
        object->path[0] = '\0';

    switch (scap_plans[sleep->slot].type) {
    case SCAP_FLOCK_ENTER:
    case SCAP_FCNTL_ENTER:
        sighting->sleeper->awaits_file_lock = true;
        object->holder = lock_table_holder(locks, sleep, object->fd, sighting->sleeper->holder);
        break;
    case SCAP_FUTEX_ENTER:
        object->address = arguments[0];
        object->is_shared = futex_is_shared(sleep);
        object->owner = may_read ? futex_owner(sleep) : 0;
        object->awaited = object->owner ? 0 : futex_joined_thread(sleep);
        break;
    case SCAP_WAIT4_ENTER:
    case SCAP_WAITPID_ENTER:
        object->awaited = (int32_t)arguments[0] > 0 ? (int32_t)arguments[0] : 0;
        break;
    case SCAP_WAITID_ENTER:
        object->awaited = (uint32_t)arguments[0] == P_PID ? (int32_t)arguments[1] : 0;
        break;
    default:
        break;
    }
}

static void put_text_if_any(struct params *params, const char *text)
{
    put_bytes(params, text, *text ? strlen(text) + 1 : 0);
}

static void tell_blocked(struct survey *survey, const struct sighting *sighting, const struct object *object)
{
    const struct proc_sleep *sleep = &sighting->sleep;
    const uint16_t type = scap_plans[sleep->slot].type;
    uint8_t room[EVENT_ROOM];
    struct params params = start_params(room, scap_type_info(SCAP_BLOCKED_ENTER)->param_count);
    put_text_if_any(&params, sleep->is_in_call ? scap_type_info(type)->name : "");
    put_bytes(&params, &object->fd, object->fd >= 0 ? sizeof object->fd : 0);
    put_text_if_any(&params, object->path);
    put_nonzero_64(&params, object->address);
    put_8(&params, sleep->state);
    put_text_if_any(&params, sleep->wait_channel);
    put_64(&params, sighting->sleeper->since);
    put_nonzero_64(&params, (uint64_t)object->holder);
    put_nonzero_64(&params, (uint64_t)object->owner);
    put_nonzero_64(&params, (uint64_t)object->awaited);
    put_bytes(&params, "\1", object->is_shared);
    put_bytes(&params, &type, sleep->is_in_call ? sizeof type : 0);
    struct scap_event event = {.tid = sleep->tid, .type = SCAP_BLOCKED_ENTER, .cpu = sleep->cpu};
    finish_params(&params, &event);
    event_queue_put(&survey->events, &event);
}

static void tell(struct survey *survey, struct sighting *sightings, size_t count, struct lock_table *locks,
                 uint64_t now)
{
    bool may_read = false;
    for (struct sighting *each = sightings; each < sightings + count; each++) {
        struct sleeper *sleeper = each->sleeper;
        struct object object = {.fd = -1};
        if (each == sightings || each[-1].sleep.pid != sleeper->pid)
            may_read = may_read_memory(survey, sleeper);
        if (!has_slept_long(sleeper, now))
            continue;
        if (may_read)
            under_way_unwrap(&each->sleep);
        if (each->sleep.is_in_call)
            find_object(each, may_read, locks, &object);
        int64_t holder = object.holder ? object.holder : object.owner;
        if (!sleeper->is_told || (holder && holder != sleeper->holder)) {
            tell_blocked(survey, each, &object);
            sleeper->is_told = true;
            sleeper->holder = holder;
        }
    }
}

void survey_take(struct survey *survey, const struct cpu_times *times, const struct proc_scope *scope,
                 const struct host_clock *clock)
{
    struct lock_table locks = {.proc = proc_open_top_folder(scope->root, "proc"), .scope = scope};
    struct scheduler_clocks clocks = {0};
    struct file_buffer sightings = {0};
    if (locks.proc < 0)
        return;
    if (survey->round == 0)
        proc_read_scheduler_clocks(locks.proc, host_cpu_limit(), &clocks);
    /* After the scheduler's clocks, or a delay between the two would add to every sleep. */
    uint64_t now = host_clock_now(clock) + clock->wall_offset;
    if (follow_runtimes(survey, times, now))
        look(survey, locks.proc, now, &sightings);
    if (sightings.size) {
        size_t count = sightings.size / sizeof(struct sighting);
        backdate((struct sighting *)sightings.data, count, &clocks);
        tell(survey, (struct sighting *)sightings.data, count, &locks, now);
    }
    survey->round++;
    file_buffer_free(&sightings);
    free(clocks.least);
    lock_table_free(&locks);
    close(locks.proc);
}

void survey_end(struct survey *survey)
{
    for (size_t i = 0; i < survey->count; i++)
        tell_unblocked(survey, &survey->sleepers[i]);
    free(survey->sleepers);
    *survey = (struct survey){.events = survey->events};
}

void survey_free(struct survey *survey)
{
    free(survey->sleepers);
    file_buffer_free(&survey->events.bytes);
}
