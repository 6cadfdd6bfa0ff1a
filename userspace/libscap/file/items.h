/* Snapshot items as the common format's list entries. */
#ifndef SCAP_FILE_ITEMS_H
#define SCAP_FILE_ITEMS_H

#include "buffer.h"
#include "cursor.h"

#include <scap/snapshot.h>

/* Amendments store these numbers. */
enum item_kind {
    ITEM_MACHINE,
    ITEM_INTERFACE,
    ITEM_USER,
    ITEM_GROUP,
    ITEM_THREAD,
    ITEM_FD,
    ITEM_KIND_COUNT,
    ITEM_UNKNOWN = ITEM_KIND_COUNT, /* a well-formed entry of a newer kind */
};

struct item {
    enum item_kind kind;
    union item_value {
        struct scap_machine machine;
        struct scap_interface interface;
        struct scap_user user;
        struct scap_group group;
        struct scap_thread thread;
        struct scap_fd fd;
    } as;
};

enum {
    INTERFACE_IPV4 = 1,
    INTERFACE_IPV6 = 2,
    INTERFACE_IPV4_NO_SPEED = 3,
    INTERFACE_IPV6_NO_SPEED = 4,
};

enum {
    ACCOUNT_USER = 0,
    ACCOUNT_GROUP = 1,
};

#define HOSTNAME_SIZE 128
#define IPV4_SIZE 4
#define IPV6_SIZE 16

/* 0 for a kind that is no IP socket. */
static inline size_t fd_address_size(unsigned kind)
{
    if (kind == SCAP_FD_IPV4 || kind == SCAP_FD_IPV4_LISTENER)
        return IPV4_SIZE;
    return kind == SCAP_FD_IPV6 || kind == SCAP_FD_IPV6_LISTENER ? IPV6_SIZE : 0;
}

static inline bool fd_is_connection(unsigned kind)
{
    return kind == SCAP_FD_IPV4 || kind == SCAP_FD_IPV6;
}

/* How the entries of one block type are laid out. Groups stand in the list of ITEM_USER. */
struct list_layout {
    uint32_t block_type;
    enum item_kind kind;
    unsigned version;
};

/* NULL if the block holds no items. */
const struct list_layout *list_layout_of(uint32_t block_type);

/*
 * Reads one entry, whose texts stay in the list. A descriptor's thread is the block's to give. False if
 * damaged.
 */
bool item_parse(const struct list_layout *layout, struct cursor *list, struct item *item);

/* Appends an entry of the latest version that every reader accepts, losing what does not fit. */
void item_encode(const struct item *item, struct file_buffer *list);

#endif
