/*
 * Parameters of our own that hold a list. Each entry starts with its u16 size, so later versions can append
 * to it. What these functions give is borrowed from the list. They take one entry off its front, and return
 * false at its end or at an entry that is damaged.
 */
#ifndef SCAP_LISTS_H
#define SCAP_LISTS_H

#include <scap/base.h>

/* An entry of `passed`: a descriptor that came from another process. */
struct scap_passed_descriptor {
    int32_t fd;
    uint32_t flags;  /* file_flags, O_CLOEXEC included */
    uint32_t device; /* as the parameter `dev` */
    uint64_t inode;
    uint16_t mode;                          /* as st_mode */
    uint16_t family, socket_type, protocol; /* Linux's numbers; 0 unless it is a socket */
    bool is_listening;
    struct scap_bytes tuple; /* an SCAP_SOCKTUPLE, ordered as for a send */
    struct scap_bytes path;  /* with its NUL; a bare name, such as "[eventfd]", if it is in no directory */
};

SCAP_API bool scap_next_descriptor(struct scap_bytes *list, struct scap_passed_descriptor *descriptor);
/* Whether the next entry is a socket that is known to have come from a listener. */
SCAP_API bool scap_next_descriptor_was_accepted(struct scap_bytes list);

/* An entry of `messages`: one of those that sendmmsg or recvmmsg moved. */
struct scap_message {
    uint32_t length;
    struct scap_bytes tuple; /* an SCAP_SOCKTUPLE; no value if the message named no peer */
};

SCAP_API bool scap_next_message(struct scap_bytes *list, struct scap_message *message);

/* Each writes an entry and gives its size, which is at most SCAP_LIST_ENTRY_ROOM more than its tuple and
 * path. */
#define SCAP_LIST_ENTRY_ROOM 64
SCAP_API size_t scap_put_descriptor(char *room, const struct scap_passed_descriptor *descriptor,
                                    bool was_accepted);
SCAP_API size_t scap_put_message(char *room, const struct scap_message *message);

#endif
