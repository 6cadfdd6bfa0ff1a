/* How the entries of scap/lists.h are stored. This is part of the file format. */
#ifndef SCAP_SCHEMA_LIST_ENTRIES_H
#define SCAP_SCHEMA_LIST_ENTRIES_H

#include <stdint.h>

#pragma pack(push, 1)

/* Followed by the tuple, then the path, then a byte of 1 if the socket is known to have been accepted. */
struct descriptor_entry {
    uint16_t size;
    int32_t fd;
    uint32_t flags, device;
    uint64_t inode;
    uint16_t mode, family, socket_type, protocol;
    uint8_t is_listening;
    uint16_t tuple_size, path_size;
};

/* Followed by the tuple. */
struct message_entry {
    uint16_t size;
    uint32_t length;
    uint16_t tuple_size;
};

#pragma pack(pop)

#endif
