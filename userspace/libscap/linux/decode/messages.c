#include "linux/decode/messages.h"

#include "linux/decode/files.h"
#include "schema/list_entries.h"

#include "abi/uring.h"

#include <scap/snapshot.h>

/* No entry starts past this, which leaves room in the parameter for the longest one. */
#define PASSED_SIZE_LIMIT 32768

/* An IP connection inherits the limit of its listener's queue. Unless that was 0, a client has none. */
static bool was_accepted(const struct sd_socket *facts)
{
    return facts->peer_port && facts->queue_limit;
}

static uint8_t *append_descriptor(uint8_t *start, const struct file_items *file,
                                  const struct socket_items *socket, bool closes_on_exec)
{
    const struct sd_file *facts = file->facts;
    if (facts == (const void *)&scap_no_facts)
        return start;
    uint8_t *tuple = start + sizeof(struct descriptor_entry);
    uint8_t *path = scap_append_tuple(tuple, socket, &scap_no_item, OUTGOING);
    uint8_t *end = append_file_path(path, file);
    uint16_t path_size = (uint16_t)(end - path);
    if (was_accepted(socket->facts))
        *end++ = 1;
    uint32_t flags = opening_flags(facts->open_flags) & ~SCAP_FILE_FLAGS_O_CLOEXEC;
    struct descriptor_entry entry = {
        .size = (uint16_t)(end - start),
        .fd = facts->fd,
        .flags = flags | (closes_on_exec ? SCAP_FILE_FLAGS_O_CLOEXEC : 0),
        .device = device_number(facts->device),
        .inode = facts->inode,
        .mode = facts->mode,
        .family = socket->facts->family,
        .socket_type = socket->facts->type,
        .protocol = socket->facts->protocol,
        .is_listening = socket->facts->state == SCAP_SOCKET_LISTEN,
        .tuple_size = (uint16_t)(path - tuple),
        .path_size = path_size,
    };
    memcpy(start, &entry, sizeof entry);
    return end;
}

void scap_put_taken_descriptor(struct params *params, const struct file_items *file,
                               const struct socket_items *socket)
{
    put_up_to(params, append_descriptor(params->cursor, file, socket, true));
}

void scap_put_listed_descriptor(struct params *params, const uint8_t *bytes, size_t record_size, int64_t fd)
{
    struct items items = {bytes, bytes + record_size - sizeof(struct sd_uring_file_record)};
    struct file_items file = take_file_and_path(&items);
    struct socket_items socket = take_socket(&items);
    bool closes_on_exec = fd >= SD_FIRST_MADE_UP_FD || file.facts->flags & SD_FILE_CLOSE_ON_EXEC;
    put_up_to(params, append_descriptor(params->cursor, &file, &socket, closes_on_exec));
}

static bool starts_with_descriptor(struct items items)
{
    return has_items(&items) && take_item(&items)->kind == SD_ITEM_FILE;
}

void scap_put_passed_descriptors(struct params *params, const struct message_items *first)
{
    uint8_t *cursor = params->cursor;
    struct items items = first->after;
    while (has_items(&items) && cursor - params->cursor < PASSED_SIZE_LIMIT) {
        if (starts_with_descriptor(items)) {
            struct file_items file = take_file_and_path(&items);
            struct socket_items socket = take_socket(&items);
            cursor = append_descriptor(cursor, &file, &socket, file.facts->flags & SD_FILE_CLOSE_ON_EXEC);
        } else {
            take_message(&items);
        }
    }
    mark_truncated(params, has_items(&items));
    put_up_to(params, cursor);
}

static struct message_items next_message(struct items items)
{
    while (starts_with_descriptor(items)) {
        take_file_and_path(&items);
        take_socket(&items);
    }
    return take_message(&items);
}

void scap_put_messages(struct params *params, const struct socket_items *socket,
                       const struct messages_items *messages, enum direction direction)
{
    size_t count = at_most(messages->lengths->size / sizeof(uint32_t), SD_MESSAGE_LIMIT);
    struct message_items message = messages->first;
    uint8_t *cursor = params->cursor;
    for (size_t i = 0; i < count; i++) {
        uint8_t *tuple = cursor + sizeof(struct message_entry);
        uint8_t *end = append_message_tuple(tuple, socket, message.address, direction);
        struct message_entry entry = {
            .size = (uint16_t)(end - cursor),
            .length = (uint32_t)u32_at(messages->lengths, i * sizeof(uint32_t)),
            .tuple_size = (uint16_t)(end - tuple),
        };
        memcpy(cursor, &entry, sizeof entry);
        cursor = end;
        message = next_message(message.after);
    }
    mark_truncated(params, messages->lengths->marks & SD_TRUNCATED);
    put_up_to(params, cursor);
}
