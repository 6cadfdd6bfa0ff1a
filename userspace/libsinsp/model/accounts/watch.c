#include "model/accounts/watch.h"

#include "model/accounts/files.h"
#include "model/built_event.h"
#include "model/state/snapshot.h"

#define NS_PER_MS 1000000ULL
#define STALE_AFTER SCAP_NS_PER_SECOND
/* A file's times move in clock ticks, so one that is this fresh can change again and keep its stamp. */
#define TICK_LIMIT (20 * NS_PER_MS)
/* A runtime's own processes are in a new container for a while before they leave the host's root. */
#define SETTING_UP_LIMIT (2 * SCAP_NS_PER_SECOND)
/* Events wait this long for a container's files. All such waits get a tenth of the time, saved up. */
#define WAIT_LIMIT SCAP_NS_PER_SECOND
#define WAIT_SHARE 10
#define SAVED_WAIT_LIMIT (10 * WAIT_LIMIT)

struct check {
    struct sinsp *sinsp;
    struct sinsp_container *container; /* NULL for the host */
    const struct sinsp_thread *thread; /* that prompted it, or NULL */
    uint64_t time;                     /* that the events have reached */
    bool is_told;                      /* to recorders */
};

static struct accounts *accounts_of(const struct check *check)
{
    return check->container ? &check->container->accounts : &check->sinsp->tables->accounts;
}

static void announce(const struct check *check, unsigned type, const struct scap_user *entry)
{
    struct scap_bytes container_id = check->container ? check->container->id : NO_BYTES;
    stream_insert(check->sinsp, account_event_new(type, entry, container_id), check->is_told);
}

static struct scap_user as_user(enum account_kind kind, const void *entry)
{
    return kind == ACCOUNT_USERS ? *(const struct scap_user *)entry : group_as_user(entry);
}

static bool are_alike(struct scap_user known, const struct scap_user *listed)
{
    return known.gid == listed->gid && bytes_equal(known.name, listed->name) &&
           bytes_equal(known.home, listed->home) && bytes_equal(known.shell, listed->shell);
}

/* With `only_adds`, an id that has a name keeps it. */
static void take_listing(const struct check *check, enum account_kind kind, const struct id_map *listed,
                         bool only_adds)
{
    bool is_user = kind == ACCOUNT_USERS;
    const struct id_map *known = is_user ? &accounts_of(check)->users : &accounts_of(check)->groups;
    const struct id_entry *entry;
    for (size_t cursor = 0; (entry = id_map_next(listed, &cursor));) {
        const void *before = id_map_get(known, entry->key);
        if (!before || !(only_adds || are_alike(as_user(kind, before), entry->value)))
            announce(check, is_user ? SCAP_USERADDED_ENTER : SCAP_GROUPADDED_ENTER, entry->value);
    }
    for (size_t cursor = 0; !only_adds && (entry = id_map_next(known, &cursor));) {
        if (id_map_get(listed, entry->key))
            continue;
        uint32_t count = known->count;
        struct scap_user gone = as_user(kind, entry->value);
        announce(check, is_user ? SCAP_USERDELETED_ENTER : SCAP_GROUPDELETED_ENTER, &gone);
        cursor -= known->count < count; /* a removal may move a later entry into this place */
    }
}

static void take_answer(const struct check *check, const struct account_answer *answer)
{
    struct accounts *accounts = accounts_of(check);
    struct account_source *source = &accounts->source;
    uint64_t read_time = source->checked_at;
    for (unsigned kind = 0; kind < ACCOUNT_KINDS; kind++) {
        const struct account_listing *listing = &answer->listings[kind];
        if (!listing->is_new)
            continue;
        /* Events lag behind the files. Those before the change keep their names, and a later one looks again.
         */
        uint64_t changed = listing->stamp.changed;
        bool is_ahead = changed > check->time && changed <= wall_clock();
        take_listing(check, kind, &listing->entries, is_ahead);
        source->stamps[kind] = listing->stamp;
        if (is_ahead || (changed <= read_time && changed + TICK_LIMIT > read_time))
            source->stamps[kind].size = UINT64_MAX;
        if (is_ahead && changed < source->checked_at)
            source->checked_at = changed;
    }
}

/*
 * A container has one table, so its oldest process speaks for it. A younger one may have a root of its own,
 * or not yet the container's.
 */
static int64_t find_witness(const struct check *check)
{
    const struct tables *tables = check->sinsp->tables;
    struct account_source *source = &check->container->accounts.source;
    const struct sinsp_thread *oldest = tables_thread(tables, source->witness);
    if (oldest && oldest->container == check->container && !oldest->exited)
        return source->witness;
    oldest = NULL;
    const struct id_entry *entry;
    for (size_t cursor = 0; (entry = id_map_next(&tables->threads, &cursor));) {
        const struct sinsp_thread *thread = entry->value;
        if (thread->container == check->container && !thread->exited &&
            (!oldest || thread->start_time < oldest->start_time ||
             (thread->start_time == oldest->start_time && thread->tid < oldest->tid)))
            oldest = thread;
    }
    return source->witness = oldest ? oldest->tid : 0;
}

static struct account_reading *start_reading(const struct check *check)
{
    const struct account_source *source = &accounts_of(check)->source;
    struct account_query query = {.may_be_host = true};
    memcpy(query.known, source->stamps, sizeof query.known);
    if (check->container) {
        query.pids[0] = find_witness(check);
        query.pids[1] = check->thread ? check->thread->tid : query.pids[0];
        const struct sinsp_thread *witness = tables_thread(check->sinsp->tables, query.pids[0]);
        if (!witness)
            return NULL;
        query.may_be_host = witness->start_time + SETTING_UP_LIMIT < check->time;
    }
    return account_reading_start(&query);
}

static const struct account_answer *wait_within_share(struct sinsp *sinsp, struct account_reading *reading,
                                                      uint64_t now)
{
    uint64_t *paid_until = &sinsp->account_waits_paid_until, longest = SAVED_WAIT_LIMIT * WAIT_SHARE;
    if (*paid_until < now - longest || *paid_until > now + longest)
        *paid_until = now - longest;
    uint64_t saved = *paid_until < now ? (now - *paid_until) / WAIT_SHARE : 0;
    const struct account_answer *answer =
        account_reading_wait(reading, saved < WAIT_LIMIT ? saved : WAIT_LIMIT);
    *paid_until += (wall_clock() - now) * WAIT_SHARE;
    return answer;
}

/* Whether no reading is left unfinished. */
static bool settle(const struct check *check, const struct account_answer *answer)
{
    struct account_source *source = &accounts_of(check)->source;
    if (!answer)
        return false;
    take_answer(check, answer);
    account_reading_free(source->reading);
    source->reading = NULL;
    return true;
}

static void run_check(const struct check *check)
{
    struct account_source *source = &accounts_of(check)->source;
    if (check->sinsp->options.exclude_users)
        return;
    uint64_t now = wall_clock();
    source->tried_at = now;
    if (source->reading && !settle(check, account_reading_wait(source->reading, 0)))
        return;
    source->checked_at = now;
    if ((source->reading = start_reading(check)))
        settle(check, wait_within_share(check->sinsp, source->reading, now));
}

void accounts_check_for(const struct sinsp_event *event)
{
    struct sinsp *sinsp = event->sinsp;
    if (!sinsp->lookup || !event->thread)
        return;
    struct check check = {sinsp, event->thread->container, event->thread, event->raw->time, true};
    /* One look serves all the events before it. */
    if (check.time >= accounts_of(&check)->source.checked_at)
        run_check(&check);
}

void accounts_check_stalest(struct sinsp *sinsp)
{
    struct check check = {.sinsp = sinsp, .time = scap_clock(sinsp->scap), .is_told = true};
    const struct text_entry *entry;
    for (size_t cursor = 0; (entry = text_map_next(&sinsp->containers, &cursor));) {
        struct sinsp_container *container = entry->value;
        if (container->references &&
            container->accounts.source.tried_at < accounts_of(&check)->source.tried_at)
            check.container = container;
    }
    if (wall_clock() - accounts_of(&check)->source.tried_at > STALE_AFTER)
        run_check(&check);
}

void accounts_check_all(struct sinsp *sinsp)
{
    struct check check = {.sinsp = sinsp, .time = wall_clock()};
    run_check(&check);
    const struct text_entry *entry;
    for (size_t cursor = 0; (entry = text_map_next(&sinsp->containers, &cursor));) {
        check.container = entry->value;
        if (check.container->references && !check.container->accounts.source.tried_at)
            run_check(&check);
    }
}
