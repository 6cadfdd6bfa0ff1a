#include <scap/lists.h>

#include <string.h>

#include "schema/list_entries.h"

static struct scap_bytes take(struct scap_bytes *from, size_t size)
{
    struct scap_bytes taken = {size ? from->data : NULL, size};
    from->data += size;
    from->size -= size;
    return taken;
}

/* Copies the fixed part of the next entry, and gives the bytes that follow it. */
static bool next_entry(struct scap_bytes *list, void *fixed, size_t fixed_size, struct scap_bytes *rest)
{
    uint16_t size;
    if (list->size < fixed_size)
        return false;
    memcpy(&size, list->data, sizeof size);
    if (size < fixed_size || size > list->size)
        return false;
    memcpy(fixed, list->data, fixed_size);
    *rest = take(list, size);
    take(rest, fixed_size);
    return true;
}

bool scap_next_descriptor(struct scap_bytes *list, struct scap_passed_descriptor *descriptor)
{
    struct descriptor_entry entry;
    struct scap_bytes rest;
    if (!next_entry(list, &entry, sizeof entry, &rest) ||
        (size_t)entry.tuple_size + entry.path_size > rest.size)
        return false;
    *descriptor = (struct scap_passed_descriptor){
        .fd = entry.fd,
        .flags = entry.flags,
        .device = entry.device,
        .inode = entry.inode,
        .mode = entry.mode,
        .family = entry.family,
        .socket_type = entry.socket_type,
        .protocol = entry.protocol,
        .is_listening = entry.is_listening != 0,
    };
    descriptor->tuple = take(&rest, entry.tuple_size);
    descriptor->path = take(&rest, entry.path_size);
    return true;
}

bool scap_next_descriptor_was_accepted(struct scap_bytes list)
{
    struct descriptor_entry entry;
    struct scap_bytes rest;
    if (!next_entry(&list, &entry, sizeof entry, &rest))
        return false;
    size_t at = (size_t)entry.tuple_size + entry.path_size;
    return at < rest.size && rest.data[at] == 1;
}

bool scap_next_message(struct scap_bytes *list, struct scap_message *message)
{
    struct message_entry entry;
    struct scap_bytes rest;
    if (!next_entry(list, &entry, sizeof entry, &rest) || entry.tuple_size > rest.size)
        return false;
    message->length = entry.length;
    message->tuple = take(&rest, entry.tuple_size);
    return true;
}

static char *put(char *at, struct scap_bytes bytes)
{
    return bytes.size ? (char *)memcpy(at, bytes.data, bytes.size) + bytes.size : at;
}

size_t scap_put_descriptor(char *room, const struct scap_passed_descriptor *descriptor, bool was_accepted)
{
    char *end = put(put(room + sizeof(struct descriptor_entry), descriptor->tuple), descriptor->path);
    if (was_accepted)
        *end++ = 1;
    const struct descriptor_entry entry = {
        .size = (uint16_t)(end - room),
        .fd = descriptor->fd,
        .flags = descriptor->flags,
        .device = descriptor->device,
        .inode = descriptor->inode,
        .mode = descriptor->mode,
        .family = descriptor->family,
        .socket_type = descriptor->socket_type,
        .protocol = descriptor->protocol,
        .is_listening = descriptor->is_listening,
        .tuple_size = (uint16_t)descriptor->tuple.size,
        .path_size = (uint16_t)descriptor->path.size,
    };
    memcpy(room, &entry, sizeof entry);
    return (size_t)(end - room);
}

size_t scap_put_message(char *room, const struct scap_message *message)
{
    size_t size = (size_t)(put(room + sizeof(struct message_entry), message->tuple) - room);
    const struct message_entry entry = {(uint16_t)size, message->length, (uint16_t)message->tuple.size};
    memcpy(room, &entry, sizeof entry);
    return size;
}
