/*
 * /proc gives a sleeping thread's registers. Here they become the record that the probe would have written,
 * by the same copy plan, so that the same decoder makes the event.
 */
#include "under_way.h"

#include "linux/decode/decode.h"
#include "linux/proc/text.h"

#include <scap/schema.h>

#include <limits.h>
#include <stdlib.h>
#include <sys/uio.h>
#include <unistd.h>

#define PAGE_SIZE_MIN 4096
/* A message, which leaves three items, is the last copy. */
#define RECORD_ROOM                                                                                          \
    (sizeof(struct sd_call_record) + (size_t)(SD_COPY_LIMIT + 2) * SD_ITEM_SPAN(SD_TEXT_LIMIT))

/* The words of a struct msghdr. */
enum {
    MESSAGE_ADDRESS,
    MESSAGE_ADDRESS_SIZE,
    MESSAGE_VECTOR,
    MESSAGE_VECTOR_COUNT,
    MESSAGE_WORDS
};

struct search {
    const struct under_way *calls;
    int proc;
    struct event_queue enters;
    struct proc_sleep sleep;
    uint8_t *end; /* of the record */
    _Alignas(uint64_t) uint8_t record[RECORD_ROOM];
    uint8_t room[SCAP_DECODE_ROOM(RECORD_ROOM)];
    uint8_t has_run[SD_PID_LIMIT / CHAR_BIT]; /* a bit for each tid */
};

void under_way_select(struct under_way *calls, const struct scap_selection *selection)
{
    for (unsigned type = 0; type < SCAP_TYPE_LIMIT; type += 2)
        calls->is_selected[type / 2] = !selection || selection->types[type].clauses;
}

static uint64_t at_most(uint64_t value, uint64_t limit)
{
    return value < limit ? value : limit;
}

static size_t word_size(const struct proc_sleep *sleep)
{
    return sleep->abi == SD_ABI_NATIVE ? sizeof(uint64_t) : sizeof(uint32_t);
}

/* Pointers or longs, up to SD_ARG_COUNT. Those of a 32-bit caller are widened. */
static bool read_words(const struct proc_sleep *sleep, uint64_t address, uint64_t *words, size_t count)
{
    uint8_t bytes[SD_ARG_COUNT * sizeof *words];
    if (!proc_read_memory(sleep, address, bytes, count * word_size(sleep)))
        return false;
    for (size_t i = 0; i < count; i++) {
        words[i] = 0;
        memcpy(&words[i], bytes + i * word_size(sleep), word_size(sleep));
    }
    return true;
}

void under_way_unwrap(struct proc_sleep *sleep)
{
    uint8_t role = sleep->is_in_call ? scap_plans[sleep->slot].role : SD_ROLE_PLAIN;
    uint64_t address = sleep->arguments[role == SD_ROLE_SOCKETCALL];
    if (role == SD_ROLE_SOCKETCALL && sleep->arguments[0] < SD_SOCKETCALL_LIMIT)
        sleep->slot = (uint16_t)SD_SLOT(sleep->abi, SD_SOCKETCALL_SLOT(sleep->arguments[0]));
    else if (role != SD_ROLE_ARGS_IN_MEMORY)
        return;
    sleep->is_in_call = read_words(sleep, address, sleep->arguments, scap_plans[sleep->slot].arg_count);
}

size_t under_way_read_text(const struct proc_sleep *sleep, uint64_t address, char *text, size_t size)
{
    /* Page by page, since the one after the text may be missing. */
    for (size_t used = 0, piece; used < size; used += piece) {
        piece = at_most(size - used, PAGE_SIZE_MIN - (address + used) % PAGE_SIZE_MIN);
        if (!proc_read_memory(sleep, address + used, text + used, piece))
            return 0;
        if (memchr(text + used, '\0', piece))
            return strlen(text) + 1;
    }
    text[size - 1] = '\0';
    return size;
}

static void *next_bytes(struct search *search)
{
    return search->end + sizeof(struct sd_item);
}

static void add_item(struct search *search, size_t size, unsigned marks, uint64_t total)
{
    const struct sd_item item = {(uint16_t)size, SD_ITEM_BYTES, (uint8_t)marks,
                                 (uint32_t)at_most(total, UINT32_MAX)};
    memcpy(search->end, &item, sizeof item);
    search->end += SD_ITEM_SPAN(item.size);
}

static void add_bytes(struct search *search, uint64_t address, uint64_t total, size_t limit)
{
    size_t size = at_most(total, limit);
    if (proc_read_memory(&search->sleep, address, next_bytes(search), size))
        add_item(search, size, size < total ? SD_TRUNCATED : 0, total);
    else
        add_item(search, 0, SD_UNREADABLE, total);
}

static void add_text(struct search *search, uint64_t address, size_t limit)
{
    size_t size = under_way_read_text(&search->sleep, address, next_bytes(search), limit);
    add_item(search, size, !size ? SD_UNREADABLE : size == limit ? SD_TRUNCATED : 0, size);
}

/* An enter holds only the sum of their lengths. */
static void add_vector(struct search *search, uint64_t address, uint64_t count)
{
    const struct proc_sleep *sleep = &search->sleep;
    uint64_t total = 0, segment[2], done = 0;
    while (done < at_most(count, UIO_MAXIOV) &&
           read_words(sleep, address + done * 2 * word_size(sleep), segment, 2)) {
        total += at_most(segment[1], UINT32_MAX);
        done++;
    }
    add_item(search, 0, done == count ? SD_SKIPPED : SD_UNREADABLE, total);
}

static void add_message(struct search *search, uint64_t address)
{
    uint64_t header[MESSAGE_WORDS] = {0};
    read_words(&search->sleep, address, header, MESSAGE_WORDS);
    add_bytes(search, header[MESSAGE_ADDRESS], (uint32_t)header[MESSAGE_ADDRESS_SIZE], SD_ADDRESS_LIMIT);
    add_vector(search, header[MESSAGE_VECTOR], header[MESSAGE_VECTOR_COUNT]);
    add_item(search, 0, SD_SKIPPED, 0);
}

static void add_copy(struct search *search, const struct sd_copy *copy)
{
    const uint64_t *arguments = search->sleep.arguments;
    uint64_t value = copy->value < SD_ARG_COUNT ? arguments[copy->value] : 0;
    uint64_t given = copy->count < SD_ARG_COUNT ? arguments[copy->count] : 0;
    uint64_t count = (int32_t)given < 0 ? 0 : (uint32_t)given;
    switch (copy->flags & SD_IF_GIVEN && !given ? SD_COPY_END : copy->kind) {
    case SD_COPY_STRING:
        add_text(search, value, copy->limit);
        break;
    case SD_COPY_STRUCT:
        add_bytes(search, value, copy->limit, copy->limit);
        break;
    case SD_COPY_ARRAY:
        add_bytes(search, value, copy->unit ? count * copy->unit : (count + 31) / 32 * 4, copy->limit);
        break;
    case SD_COPY_IOVEC:
        add_vector(search, value, count);
        break;
    case SD_COPY_MESSAGE:
        add_message(search, value);
        break;
    default: /* or the facts of a socket, which only the kernel has */
        add_item(search, 0, SD_SKIPPED, 0);
    }
}

static bool add_enter(void *context, int64_t pid, int64_t tid)
{
    struct search *search = context;
    struct proc_sleep *sleep = &search->sleep;
    if (!proc_read_sleep(search->proc, pid, tid, sleep))
        return true;
    under_way_unwrap(sleep);
    const struct sd_plan *plan = &scap_plans[sleep->slot];
    if (!sleep->is_in_call || !search->calls->is_selected[plan->type / 2])
        return true;

    search->end = search->record + sizeof(struct sd_call_record);
    for (unsigned i = 0; i < SD_COPY_LIMIT && plan->copies[0][i].kind != SD_COPY_END; i++)
        add_copy(search, &plan->copies[0][i]);
    struct sd_call_record *record = (struct sd_call_record *)search->record;
    *record = (struct sd_call_record){.header = {.tid = (uint32_t)tid,
                                                 .size = (uint32_t)(search->end - search->record),
                                                 .kind = SD_RECORD_ENTER,
                                                 .abi = sleep->abi,
                                                 .slot = sleep->slot,
                                                 .number = sleep->number}};
    memcpy(record->values, sleep->arguments, sizeof sleep->arguments);
    struct scap_event event = {.cpu = sleep->cpu};
    if (scap_decode_record(&record->header, search->room, &event))
        event_queue_put(&search->enters, &event);
    return true;
}

/* Pairs with the releasing store in sd_commit(). */
static uint64_t head_of(const struct ring_reader *reader)
{
    return __atomic_load_n(&reader->ring->head, __ATOMIC_ACQUIRE);
}

uint64_t under_way_start(const struct rings *rings, uint64_t now)
{
    for (const struct ring_reader *reader = rings->readers; reader < rings->readers + rings->count; reader++)
        if (head_of(reader))
            now = at_most(now, ((const struct sd_record *)reader->ring->data)->time);
    return now;
}

/* Marks the threads that have a record in the ring. */
static void find_runners(struct search *search, const struct ring_reader *reader, uint32_t ring_size)
{
    uint64_t head = head_of(reader);
    for (uint64_t at = reader->tail; at < head && at - reader->tail < ring_size;) {
        const struct sd_record *record = (const void *)(reader->ring->data + (at & (ring_size - 1)));
        uint32_t tid = record->tid % SD_PID_LIMIT, size = record->size;
        if (!scap_is_record_size(size))
            return;
        search->has_run[tid / CHAR_BIT] |= 1 << tid % CHAR_BIT;
        at += size;
    }
}

static bool selects_a_call(const struct under_way *calls)
{
    const struct sd_plan *plan = scap_plans;
    while (plan < scap_plans + SD_SLOT_COUNT && !calls->is_selected[plan->type / 2])
        plan++;
    return plan < scap_plans + SD_SLOT_COUNT;
}

void under_way_find(struct under_way *calls, const struct proc_scope *scope, const struct rings *rings)
{
    struct search *search = selects_a_call(calls) ? calloc(1, sizeof *search) : NULL;
    if (!search)
        return;
    search->calls = calls;
    search->proc = proc_open_top_folder(scope->root, "proc");
    if (search->proc >= 0) {
        proc_each_thread(scope, add_enter, search);
        close(search->proc);
    }
    /* A thread that has run since the probes were attached has its true enter in a ring. */
    for (uint32_t cpu = 0; cpu < rings->count; cpu++)
        find_runners(search, &rings->readers[cpu], rings->size);
    for (struct scap_event enter; event_queue_take(&search->enters, 0, &enter);)
        if (!(search->has_run[enter.tid / CHAR_BIT] >> enter.tid % CHAR_BIT & 1))
            event_queue_put(&calls->enters, &enter);
    free(search);
}
