/*
 * The one cursor over a record's items. An item that is missing or runs past the record reads as empty, and a
 * struct that is too short as all zero, so a decoder needs no checks of its own.
 */
#ifndef SCAP_DECODE_ITEMS_H
#define SCAP_DECODE_ITEMS_H

#include <scap/base.h>

#include "abi/record.h"

/* Inlined, a decoder is a straight line in which the parameters' positions are constants. */
#define DECODER_STEP static inline __attribute__((always_inline))

struct items {
    const uint8_t *next, *end;
};

extern const struct sd_item scap_no_item;
extern const struct sd_process scap_no_facts; /* the largest of the structs */

DECODER_STEP struct items items_of(const struct sd_call_record *record)
{
    return (struct items){(const uint8_t *)(record + 1), (const uint8_t *)record + record->header.size};
}

DECODER_STEP bool has_items(const struct items *items)
{
    return items->next != items->end;
}

/* A record's size is a multiple of 8, so where anything is left there is room for an item's header. */
DECODER_STEP const struct sd_item *take_item(struct items *items)
{
    const struct sd_item *item = (const struct sd_item *)items->next;
    if (!has_items(items) || SD_ITEM_SPAN(item->size) > (size_t)(items->end - items->next)) {
        items->next = items->end;
        return &scap_no_item;
    }
    items->next += SD_ITEM_SPAN(item->size);
    return item;
}

DECODER_STEP const uint8_t *bytes_of(const struct sd_item *item)
{
    return (const uint8_t *)(item + 1);
}

DECODER_STEP const void *facts_of(const struct sd_item *item, size_t size)
{
    return item->size >= size ? (const void *)(item + 1) : &scap_no_facts;
}

struct file_items {
    const struct sd_file *facts;
    const struct sd_item *path;
};

DECODER_STEP struct file_items take_file(struct items *items)
{
    return (struct file_items){facts_of(take_item(items), sizeof(struct sd_file)), &scap_no_item};
}

DECODER_STEP struct file_items take_file_and_path(struct items *items)
{
    const struct sd_item *item = take_item(items);
    const struct sd_item *path = item->marks & SD_SKIPPED ? &scap_no_item : take_item(items);
    return (struct file_items){facts_of(item, sizeof(struct sd_file)), path};
}

struct socket_items {
    const struct sd_socket *facts; /* the family is 0 if the descriptor is no socket */
    size_t name_size;              /* of the sun_path that follows them */
    bool is_skipped;
};

DECODER_STEP struct socket_items take_socket(struct items *items)
{
    const struct sd_item *item = take_item(items);
    size_t size = sizeof(struct sd_socket);
    return (struct socket_items){facts_of(item, size), item->size > size ? item->size - size : 0,
                                 item->marks & SD_SKIPPED};
}

DECODER_STEP bool is_skipped(const struct socket_items *socket)
{
    return socket->is_skipped;
}

struct memory_items {
    const struct sd_memory *facts;
};

DECODER_STEP struct memory_items take_memory(struct items *items)
{
    return (struct memory_items){facts_of(take_item(items), sizeof(struct sd_memory))};
}

struct credentials_items {
    const struct sd_credentials *facts;
};

DECODER_STEP struct credentials_items take_credentials(struct items *items)
{
    return (struct credentials_items){facts_of(take_item(items), sizeof(struct sd_credentials))};
}

struct message_items {
    const struct sd_item *address, *data, *control;
    struct items after; /* starts with the descriptors that it brought */
};

DECODER_STEP struct message_items take_message(struct items *items)
{
    struct message_items message;
    message.address = take_item(items);
    message.data = take_item(items);
    message.control = take_item(items);
    message.after = *items;
    return message;
}

struct messages_items {
    const struct sd_item *lengths;
    struct message_items first;
};

DECODER_STEP struct messages_items take_messages(struct items *items)
{
    struct messages_items messages;
    messages.lengths = take_item(items);
    messages.first = take_message(items);
    return messages;
}

struct process_items {
    const struct sd_process *facts;
    const struct sd_item *arguments, *environment, *executable, *directory;
    struct items cgroups;
};

DECODER_STEP struct process_items take_process(struct items *items)
{
    struct process_items process;
    process.facts = facts_of(take_item(items), sizeof(struct sd_process));
    process.arguments = take_item(items);
    process.environment = take_item(items);
    process.executable = take_item(items);
    process.directory = take_item(items);
    process.cgroups = *items;
    return process;
}

#endif
