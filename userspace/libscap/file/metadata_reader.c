#include "metadata_reader.h"

#include "amendment.h"

/* Walks the amendments of one kind of item, which stand in the order of their items. */
struct amendment_walk {
    const uint8_t *next_block;
    struct cursor body;
    uint32_t ordinal; /* of the next item */
    struct scap_bytes latest[AMENDMENT_MEMBER_LIMIT];
};

struct visit {
    const struct scap_snapshot_visitor *visitor;
    const uint8_t *end;
    const uint8_t *damage;
    struct amendment_walk walks[ITEM_KIND_COUNT];
};

uint32_t metadata_private_version(const uint8_t *block)
{
    struct cursor body = cursor_over_body(block);
    if (load32(block) != BLOCK_PRIVATE || body.left < PRIVATE_HEADER_SIZE ||
        memcmp(body.at, PRIVATE_SIGNATURE, PRIVATE_SIGNATURE_SIZE) != 0)
        return 0;
    return load32(body.at + PRIVATE_SIGNATURE_SIZE);
}

static void note_damage(struct visit *visit, const uint8_t *at)
{
    if (!visit->damage || at < visit->damage)
        visit->damage = at;
}

static bool has_amendment(const struct visit *visit, struct amendment_walk *walk)
{
    while (walk->body.left < AMENDMENT_HEADER_SIZE) {
        if (walk->next_block == visit->end)
            return false;
        if (metadata_private_version(walk->next_block) == PRIVATE_VERSION) {
            walk->body = cursor_over_body(walk->next_block);
            cursor_take(&walk->body, PRIVATE_HEADER_SIZE);
        }
        walk->next_block += block_total(walk->next_block);
    }
    return true;
}

static void amend(struct visit *visit, struct item *item)
{
    struct amendment_walk *walk = &visit->walks[item->kind];
    uint32_t ordinal = walk->ordinal++;
    while (has_amendment(visit, walk)) {
        struct cursor rest = walk->body;
        struct amendment amendment;
        if (!amendment_parse(&rest, &amendment))
            note_damage(visit, walk->body.at);
        else if (amendment.kind == item->kind && amendment.ordinal > ordinal)
            return;
        else if (amendment.kind == item->kind && amendment.ordinal == ordinal)
            amendment_apply(&amendment, walk->latest, item);
        walk->body = rest;
    }
}

/* Once entries are lost, later amendments of their kind would land on the wrong items. */
static void stop_amending(struct visit *visit, enum item_kind kind)
{
    visit->walks[kind] = (struct amendment_walk){.next_block = visit->end};
    if (kind == ITEM_USER)
        visit->walks[ITEM_GROUP] = visit->walks[kind];
}

static bool give(const struct scap_snapshot_visitor *visitor, const struct item *item)
{
    switch (item->kind) {
    case ITEM_MACHINE:
        return !visitor->machine || visitor->machine(visitor->context, &item->as.machine);
    case ITEM_INTERFACE:
        return !visitor->interface || visitor->interface(visitor->context, &item->as.interface);
    case ITEM_USER:
        return !visitor->user || visitor->user(visitor->context, &item->as.user);
    case ITEM_GROUP:
        return !visitor->group || visitor->group(visitor->context, &item->as.group);
    case ITEM_THREAD:
        return !visitor->thread || visitor->thread(visitor->context, &item->as.thread);
    default:
        return !visitor->fd || visitor->fd(visitor->context, &item->as.fd);
    }
}

static bool visit_list(struct visit *visit, const struct list_layout *layout, const uint8_t *block)
{
    struct cursor list = cursor_over_body(block);
    int64_t tid = layout->kind == ITEM_FD ? cursor_i64(&list) : -1;
    if (list.overrun)
        note_damage(visit, block);
    /* Fewer than four bytes are padding. */
    while (list.left >= 4) {
        const uint8_t *entry = list.at;
        struct item item;
        if (!item_parse(layout, &list, &item)) {
            note_damage(visit, entry);
            stop_amending(visit, layout->kind);
            break;
        }
        if (item.kind == ITEM_UNKNOWN)
            continue;
        if (item.kind == ITEM_FD)
            item.as.fd.tid = tid;
        amend(visit, &item);
        if (!give(visit->visitor, &item))
            return false;
    }
    return true;
}

bool metadata_visit(const uint8_t *blocks, size_t size, const struct scap_snapshot_visitor *visitor,
                    const uint8_t **damage)
{
    struct visit visit = {.visitor = visitor, .end = blocks + size};
    for (int kind = 0; kind < ITEM_KIND_COUNT; kind++)
        visit.walks[kind].next_block = blocks;
    bool whole = true;
    for (const uint8_t *block = blocks; whole && block < visit.end; block += block_total(block)) {
        const struct list_layout *layout = list_layout_of(load32(block));
        whole = !layout || visit_list(&visit, layout, block);
    }
    *damage = visit.damage;
    return whole;
}
