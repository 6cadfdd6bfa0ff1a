#include "packs.h"

#include "file/clip.h"

#include <stdlib.h>

#define RECORD_LIMIT 8192
#define PACK_LIMIT 32768 /* it takes no further call once it is this large, and so fits in a parameter */

/* A pack's parameters. They lie at any address, and so do the records after them. */
struct pack_head {
    uint16_t lengths[4];
    uint64_t until, wall_offset, count;
};

static bool moves_data(const struct sd_plan *plan)
{
    return scap_type_info(plan->type + 1U)->flags & (SCAP_TYPE_READS_FD | SCAP_TYPE_WRITES_FD);
}

void packing_choose(struct packing *packing, const uint64_t *quick_ns)
{
    packing->is_on = quick_ns != NULL;
    for (unsigned slot = 0; quick_ns && slot < SD_NUMBER_LIMIT; slot++) {
        const struct sd_plan *plan = &scap_plans[slot];
        bool is_plain_io = plan->descriptors[0] == 0 && plan->descriptors[1] == SD_NO_VALUE;
        bool is_packable = plan->role == SD_ROLE_PLAIN && (is_plain_io || !moves_data(plan));
        packing->quick_ns[slot] = is_packable ? quick_ns[plan->type] : 0;
    }
}

/* The probes' own test, in probes/gate.h; and a send that also connects. */
static inline bool may_change_descriptor(const struct sd_call_record *exit)
{
    const struct sd_change_test *test = &scap_plans[exit->header.slot].change_test;
    if (!test->argument)
        return false;
    uint64_t value = exit->values[test->argument];
    uint32_t command = (uint32_t)value;
    return test->is_address
               ? value != 0
               : command == test->commands[0] || command == test->commands[1] || command == test->commands[2];
}

static inline bool is_sound(const struct sd_record *record, const struct stretch *stretch)
{
    uintptr_t at = (uintptr_t)record;
    return at < stretch->stop && record->size - sizeof(struct sd_call_record) <= RECORD_LIMIT &&
           record->size % 8 == 0 && at + record->size <= stretch->head;
}

/* The exit of the call that starts here, if it can be packed. */
static inline const struct sd_record *
packable_exit(const struct packing *packing, const struct stretch *stretch, const struct sd_record *enter)
{
    if (!is_sound(enter, stretch) || enter->kind != SD_RECORD_ENTER || enter->slot >= SD_NUMBER_LIMIT)
        return NULL;
    const struct sd_record *exit = (const struct sd_record *)((const uint8_t *)enter + enter->size);
    bool is_packable = packing->quick_ns[enter->slot] && is_sound(exit, stretch) &&
                       exit->kind == SD_RECORD_EXIT && exit->tid == enter->tid && exit->slot == enter->slot &&
                       exit->time <= stretch->horizon &&
                       exit->time - enter->time < packing->quick_ns[enter->slot] &&
                       !may_change_descriptor((const struct sd_call_record *)exit);
    return is_packable ? exit : NULL;
}

size_t packing_take(const struct packing *packing, const struct stretch *stretch, uint8_t *room,
                    struct scap_event *event, uint64_t *count)
{
    const struct sd_record *last = NULL, *exit;
    size_t size = 0;
    uint64_t events = 0;
    while (size < PACK_LIMIT &&
           (exit = packable_exit(packing, stretch, (const struct sd_record *)(stretch->first + size)))) {
        last = exit;
        size = (size_t)((const uint8_t *)exit - stretch->first) + exit->size;
        events += 2;
    }
    if (!last)
        return 0;
    const struct pack_head head = {
        {sizeof head.until, sizeof head.wall_offset, sizeof head.count, (uint16_t)size},
        last->time + stretch->wall_offset,
        stretch->wall_offset,
        events};
    memcpy(room, &head, sizeof head);
    memcpy(room + sizeof head, stretch->first, size);
    event->tid = -1;
    event->params = room;
    event->params_size = (uint32_t)(sizeof head + size);
    event->truncated = 0;
    event->type = SCAP_PACK_ENTER;
    event->param_count = sizeof head.lengths / sizeof *head.lengths;
    event->flags = 0;
    *count += events - 1;
    return size;
}

/* What is left of a pack's records. */
struct open_pack {
    const uint8_t *at, *end;
    uint64_t time; /* of the record at `at` */
    uint16_t cpu;
};

static struct open_pack open_pack(const struct scap_event *pack)
{
    struct scap_bytes records = scap_event_param(pack, SCAP_PACK_ENTER_records);
    return (struct open_pack){(const uint8_t *)records.data, (const uint8_t *)records.data + records.size,
                              pack->time, pack->cpu};
}

/*
 * False at the end. It checks again what packing_take() did, since a file could hold a forged pack, and the
 * ring could have changed between that check and the copy.
 */
static inline bool read_header(const struct open_pack *pack, struct sd_record *header)
{
    size_t left = (size_t)(pack->end - pack->at);
    if (left < sizeof(struct sd_call_record))
        return false;
    memcpy(header, pack->at, sizeof *header);
    return header->size - sizeof(struct sd_call_record) <= RECORD_LIMIT && header->size % 8 == 0 &&
           header->size <= left && header->slot < SD_NUMBER_LIMIT;
}

void scap_pack_visit_io(const struct scap_event *event, scap_io_visitor *visit, void *context)
{
    struct sd_record header;
    for (struct open_pack pack = open_pack(event); read_header(&pack, &header); pack.at += header.size) {
        if (header.kind != SD_RECORD_EXIT || !moves_data(&scap_plans[header.slot]))
            continue;
        struct sd_call_record exit;
        memcpy(&exit, pack.at, sizeof exit);
        visit(context, header.tid, (int32_t)exit.values[0], (int64_t)exit.values[SD_RESULT]);
    }
}

#define ROOM_SIZE (64U << 10) /* for the parameters of a batch */

/* A pack runs on past the events of other CPUs, so unpacking is a merge. */
struct unpacker {
    struct open_pack *packs;
    size_t count, capacity;
    uint64_t wall_offset; /* of them all */
    uint64_t record[(sizeof(struct sd_call_record) + RECORD_LIMIT) / sizeof(uint64_t)];
    size_t room_used;
    uint8_t room[ROOM_SIZE + SCAP_DECODE_ROOM(sizeof(struct sd_call_record) + RECORD_LIMIT)];
};

struct unpacker *unpacker_new(void)
{
    return calloc(1, sizeof(struct unpacker));
}

void unpacker_free(struct unpacker *unpacker)
{
    if (unpacker)
        free(unpacker->packs);
    free(unpacker);
}

static uint64_t wall_offset_of(const struct scap_event *pack)
{
    int64_t offset = 0;
    scap_event_integer(pack, SCAP_PACK_ENTER_wall_offset, &offset);
    return (uint64_t)offset;
}

bool unpacker_add(struct unpacker *unpacker, const struct scap_event *pack)
{
    if (unpacker->count == unpacker->capacity) {
        struct open_pack *packs = reallocarray(unpacker->packs, 2 * unpacker->capacity + 1, sizeof *packs);
        if (!packs)
            return false;
        unpacker->packs = packs;
        unpacker->capacity = 2 * unpacker->capacity + 1;
    }
    unpacker->packs[unpacker->count++] = open_pack(pack);
    unpacker->wall_offset = wall_offset_of(pack);
    return true;
}

/* Decodes the pack's next record, and moves on. False if it makes no event. */
static bool unpack_one(struct unpacker *unpacker, struct open_pack *pack, struct scap_event *event)
{
    struct sd_record header;
    bool is_decoded = read_header(pack, &header);
    if (is_decoded) {
        memcpy(unpacker->record, pack->at, header.size);
        pack->at += header.size;
        event->time = pack->time;
        event->cpu = pack->cpu;
        is_decoded = scap_decode_record((const struct sd_record *)unpacker->record,
                                        unpacker->room + unpacker->room_used, event);
    }
    if (is_decoded)
        unpacker->room_used = (size_t)(event->params - unpacker->room) + event->params_size;
    if (!read_header(pack, &header))
        *pack = unpacker->packs[--unpacker->count];
    else if (header.time + unpacker->wall_offset > pack->time)
        pack->time = header.time + unpacker->wall_offset;
    return is_decoded;
}

bool unpacker_take(struct unpacker *unpacker, const struct scap_event *next, struct scap_event *events,
                   size_t capacity, size_t *count)
{
    if (!*count)
        unpacker->room_used = 0;
    bool has_stepped = next && next->type == SCAP_PACK_ENTER && wall_offset_of(next) != unpacker->wall_offset;
    while (unpacker->count) {
        struct open_pack *oldest = unpacker->packs;
        for (struct open_pack *pack = oldest + 1; pack < unpacker->packs + unpacker->count; pack++)
            oldest = pack->time < oldest->time ? pack : oldest;
        if (next && !has_stepped && oldest->time > next->time)
            break;
        if (*count == capacity || unpacker->room_used >= ROOM_SIZE)
            return false;
        *count += unpack_one(unpacker, oldest, &events[*count]);
    }
    return *count < capacity;
}
