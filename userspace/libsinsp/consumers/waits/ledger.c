#include "consumers/waits/ledger.h"
#include "consumers/waits/descriptors.h"

#include <inttypes.h>
#include <stdlib.h>

#define CAUSES_OF_ONE_KIND 1000 /* in one account */
#define CAUSES_IN_ALL 50000     /* past it, an account gets only as many of a kind as it can show */
#define BEYOND_LIMIT "many others, beyond those that fit"

const char *sinsp_wait_kind_name(unsigned kind)
{
    static const char *const names[] = {"cpu",   "file", "network",  "locks",     "sleep",
                                        "other", "idle", "runnable", "throttled", "faults"};
    return kind < sizeof names / sizeof *names ? names[kind] : NULL;
}

static uint64_t active_time(const struct account *account)
{
    const uint64_t *times = account->times;
    return times[SINSP_WAIT_CPU] + times[SINSP_WAIT_FILE] + times[SINSP_WAIT_NETWORK] +
           times[SINSP_WAIT_LOCKS] + times[SINSP_WAIT_RUNNABLE] + times[SINSP_WAIT_THROTTLED] +
           times[SINSP_WAIT_FAULTS];
}

static uint64_t busy_time(const struct account *account)
{
    return active_time(account) + account->times[SINSP_WAIT_SLEEP] + account->times[SINSP_WAIT_OTHER];
}

static bool is_blank(const struct account *account)
{
    return !busy_time(account) && !account->times[SINSP_WAIT_IDLE];
}

static int greater_first(uint64_t a, uint64_t b)
{
    return (a < b) - (a > b);
}

static int busier_first(const void *first, const void *second)
{
    const struct account *a = *(struct account *const *)first, *b = *(struct account *const *)second;
    int order = greater_first(busy_time(a), busy_time(b));
    if (!order)
        order = greater_first((uint64_t)b->label.pid, (uint64_t)a->label.pid);
    return order ? order : greater_first(b->order, a->order);
}

static int more_active_first(const void *first, const void *second)
{
    int order = greater_first(active_time(*(struct account *const *)first),
                              active_time(*(struct account *const *)second));
    return order ? order : busier_first(first, second);
}

/* Ends in NULL, and is the caller's to free. */
static struct account **list_accounts(struct ledger *ledger, int (*compare)(const void *, const void *))
{
    struct account **list = calloc(ledger->account_count + 1, sizeof(struct account *));
    size_t count = 0;
    const struct id_entry *entry;
    for (size_t cursor = 0; list && (entry = id_map_next(&ledger->accounts, &cursor));)
        for (struct account *account = entry->value; account; account = account->next)
            list[count++] = account;
    if (list)
        qsort(list, count, sizeof(struct account *), compare);
    ledger->out_of_memory |= !list;
    return list;
}

static void free_causes(struct ledger *ledger, struct account *account)
{
    for (struct text_map *causes = account->causes; causes < account->causes + SINSP_WAIT_KIND_LIMIT;
         causes++) {
        const struct text_entry *entry;
        for (size_t cursor = 0; (entry = text_map_next(causes, &cursor));) {
            struct cause *cause = entry->value;
            sinsp_text_free(&cause->first_member);
            free(cause);
        }
        ledger->cause_count -= causes->count;
        text_map_free(causes);
    }
}

static void free_ended(struct ledger *ledger, struct account *account)
{
    struct account *first = id_map_get(&ledger->accounts, account->label.pid), **link = &first;
    while (*link && *link != account)
        link = &(*link)->next;
    *link = account->next;
    if (first)
        id_map_put(&ledger->accounts, account->label.pid, first);
    else
        id_map_remove(&ledger->accounts, account->label.pid);
    free_causes(ledger, account);
    sinsp_text_free(&account->keys);
    free(account);
    ledger->account_count--;
    ledger->ended_count--;
}

static void keep_busiest_ended(struct ledger *ledger, size_t count)
{
    struct account **list = list_accounts(ledger, busier_first);
    size_t seen = 0;
    for (struct account **each = list; list && *each; each++)
        if (!(*each)->users && seen++ >= count)
            free_ended(ledger, *each);
    free(list);
}

struct account *ledger_open(struct ledger *ledger, const struct sinsp_thread *thread)
{
    const struct sinsp_thread *leader = thread->process->leader;
    struct account *first = id_map_get(&ledger->accounts, thread->process->pid), *account = first;
    while (account && !bytes_equal(thread_name_text(&account->label.name), leader->comm))
        account = account->next;
    if (account) {
        ledger->ended_count -= !account->users;
    } else {
        account = calloc(1, sizeof *account);
        if (!account || !id_map_put(&ledger->accounts, thread->process->pid, account)) {
            free(account);
            ledger->out_of_memory = true;
            return NULL;
        }
        account->next = first;
        account->order = account->epoch = ++ledger->serial;
        ledger->account_count++;
    }
    process_label_set(&account->label, leader);
    account->users++;
    return account;
}

void ledger_close(struct ledger *ledger, struct account *account)
{
    if (!account || --account->users)
        return;
    descriptors_free(&account->descriptors);
    id_map_free(&account->mutexes);
    ledger->ended_count++;
    if (is_blank(account))
        free_ended(ledger, account);
    uint32_t limit = ledger->options->ended_limit;
    if (ledger->ended_count <= limit)
        return;
    if (!ledger->told_of_limit)
        sinsp_notice(ledger->sinsp,
                     "%s: there are more than %" PRIu32 " processes that have ended, so the least busy are "
                     "left out; narrow the filter",
                     ledger->options->name, limit);
    ledger->told_of_limit = true;
    keep_busiest_ended(ledger, limit / 2);
}

struct cause *ledger_cause(struct ledger *ledger, struct account *account, enum sinsp_wait_kind kind,
                           struct scap_bytes name)
{
    struct text_map *causes = &account->causes[kind];
    struct cause *cause = text_map_get(causes, name);
    size_t room = ledger->cause_count < CAUSES_IN_ALL ? CAUSES_OF_ONE_KIND : ledger->options->cause_limit;
    if (!cause && causes->count >= room)
        cause = text_map_get(causes, name = bytes_of(BEYOND_LIMIT));
    if (cause)
        return cause;
    if ((cause = malloc(sizeof *cause + name.size))) {
        *cause = (struct cause){{(char *)(cause + 1), name.size}, ++ledger->serial, .kind = kind};
        put_bytes((char *)(cause + 1), name.data, name.size);
    }
    if (!cause || !text_map_put(causes, cause->name, cause)) {
        free(cause);
        ledger->out_of_memory = true;
        return NULL;
    }
    ledger->cause_count++;
    return cause;
}

bool cause_join(struct cause *cause, uint64_t *counted_in)
{
    if (*counted_in == cause->serial || bytes_equal(cause->name, bytes_of(BEYOND_LIMIT)))
        return false;
    *counted_in = cause->serial;
    cause->member_count++;
    return true;
}

static int longer_cause_first(const void *first, const void *second)
{
    const struct cause *a = *(struct cause *const *)first, *b = *(struct cause *const *)second;
    int order = greater_first(a->span.time, b->span.time);
    if (!order)
        order = greater_first(b->kind, a->kind);
    if (!order)
        order = memcmp(a->name.data, b->name.data, a->name.size < b->name.size ? a->name.size : b->name.size);
    return order ? order : greater_first(b->name.size, a->name.size);
}

struct shown_cause {
    struct sinsp_wait_cause cause;
    struct sinsp_text label;
};

static void show_cause(const struct cause *cause, struct shown_cause *shown)
{
    struct sinsp_text *label = &shown->label;
    label->size = 0;
    if (cause->member_count > 1 && cause->rival_pid)
        text_string(label, "several processes named ");
    else if (cause->member_count > 1)
        sinsp_text_printf(label, "%" PRIu64 " connections ", cause->member_count);
    struct scap_bytes name = cause->member_count == 1 ? text_since(&cause->first_member, 0) : cause->name;
    text_bytes(label, name.data, name.size);
    shown->cause = (struct sinsp_wait_cause){
        .size = sizeof shown->cause,
        .kind = cause->kind,
        .on = text_since(label, 0),
        .time = cause->span.time,
        .count = cause->span.count ? cause->span.count : 1, /* it began in an earlier interval */
        .longest = cause->span.longest,
        .disk = cause->span.disk,
        .waker_tid = cause->waker_tid,
        .waker_name = thread_name_text(&cause->waker_name),
        .has_tcp_facts = cause->has_tcp_facts,
        .round_trip = cause->round_trip,
        .retransmissions = cause->retransmissions,
    };
}

/* Room for showing one row at a time. */
struct showing {
    const struct cause **sorted;
    struct shown_cause *shown;
    const struct sinsp_wait_cause **pointers;
};

static struct sinsp_waits_row row_of(const struct account *account, size_t limit, const struct showing *room)
{
    struct sinsp_waits_row row = {
        .size = sizeof row,
        .pid = account->label.pid,
        .name = thread_name_text(&account->label.name),
        .container_id = bytes_of(account->label.container_id),
        .container_name = bytes_of(account->label.container_name),
        .threads = account->threads,
        .disk = account->disk,
        .causes = room->pointers,
    };
    memcpy(row.times, account->times, sizeof row.times);
    struct scap_bytes keys = text_since(&account->keys, 0);
    for (size_t i = 0; i < SINSP_WAITS_KEY_LIMIT && bytes_next_item(&keys, '\0', &row.keys[i]); i++)
        continue;
    size_t count = 0;
    const struct text_entry *entry;
    for (unsigned kind = 0; kind < SINSP_WAIT_KIND_LIMIT; kind++)
        for (size_t cursor = 0; (entry = text_map_next(&account->causes[kind], &cursor));)
            if (((const struct cause *)entry->value)->span.time)
                room->sorted[count++] = entry->value;
    qsort(room->sorted, count, sizeof(struct cause *), longer_cause_first);
    row.cause_count = count < limit ? count : limit;
    for (size_t i = 0; i < row.cause_count; i++) {
        show_cause(room->sorted[i], &room->shown[i]);
        room->pointers[i] = &room->shown[i].cause;
    }
    return row;
}

bool ledger_visit(struct ledger *ledger, size_t limit,
                  void (*visit)(void *context, const struct sinsp_waits_row *row), void *context)
{
    size_t shown = ledger->options->cause_limit < ledger->cause_count ? ledger->options->cause_limit
                                                                      : ledger->cause_count;
    struct account **list = list_accounts(ledger, more_active_first);
    struct showing room = {calloc(ledger->cause_count + 1, sizeof(struct cause *)),
                           calloc(shown + 1, sizeof *room.shown),
                           calloc(shown + 1, sizeof(struct sinsp_wait_cause *))};
    bool has_room = list && room.sorted && room.shown && room.pointers;
    size_t left = limit ? limit : SIZE_MAX;
    for (struct account **each = list; has_room && *each && left; each++) {
        if (is_blank(*each))
            continue;
        struct sinsp_waits_row row = row_of(*each, shown, &room);
        visit(context, &row);
        left--;
    }
    for (size_t i = 0; room.shown && i < shown; i++)
        sinsp_text_free(&room.shown[i].label);
    free(room.sorted);
    free(room.shown);
    free(room.pointers);
    free(list);
    return has_room && !ledger->out_of_memory;
}

void ledger_clear(struct ledger *ledger)
{
    keep_busiest_ended(ledger, 0);
    const struct id_entry *entry;
    for (size_t cursor = 0; (entry = id_map_next(&ledger->accounts, &cursor));) {
        for (struct account *account = entry->value; account; account = account->next) {
            free_causes(ledger, account);
            memset(account->times, 0, sizeof account->times);
            account->disk = account->threads = 0;
            account->epoch = ++ledger->serial;
        }
    }
}
