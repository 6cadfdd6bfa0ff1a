/* What a wait on each of a process's descriptors means. */
#ifndef SINSP_CONSUMERS_WAITS_DESCRIPTORS_H
#define SINSP_CONSUMERS_WAITS_DESCRIPTORS_H

#include "consumers/waits/ledger.h"

enum direction {
    NO_DIRECTION,
    READING,
    WRITING,
};

enum fd_class {
    CLASS_FILE,
    CLASS_SOCKET,
    CLASS_PIPE,
    CLASS_EVENTS, /* it is read by waiting for something to happen, as a terminal or a timer is */
};

enum fd_class class_of_fd(struct sinsp_fd *fd);

/* How a process has used a socket, or the pipe that it writes to. */
struct channel {
    uint64_t serial;
    int64_t tid, number; /* where it was last seen, to tell when it has gone */
    uint8_t role;        /* enum scap_role */
    uint8_t last;        /* enum direction: of the latest data */
    bool is_connecting;
    bool has_answered;
    uint64_t counted_in; /* see cause_join() */
    bool has_tcp_facts;
    uint64_t round_trip, retransmissions, counted_retransmissions;
};

/* A descriptor in use. It is valid for the current event. */
struct descriptor {
    struct sinsp_fd *fd; /* NULL if it is unknown */
    enum fd_class class;
    struct channel *channel; /* of a socket */
};

/* `fd` is the thread's descriptor `number`, or NULL. */
struct descriptor descriptor_of(struct ledger *ledger, struct account *account,
                                const struct sinsp_thread *thread, struct sinsp_fd *fd, int64_t number);
void descriptor_note_data(struct ledger *ledger, struct account *account, const struct sinsp_thread *thread,
                          const struct descriptor *descriptor, int64_t number, enum direction direction);
void descriptor_forget(struct account *account, const struct sinsp_fd *fd);

static inline bool is_datagram(const struct sinsp_fd *fd)
{
    return fd_is_ip(fd) && fd->protocol != SCAP_PROTOCOL_TCP;
}

/* What waiting to read or write it is: SINSP_WAIT_IDLE if the thread just has nothing to do. */
enum sinsp_wait_kind kind_of_wait(const struct account *account, const struct descriptor *descriptor,
                                  enum direction direction);

/* Sockets that share a server make one cause. `scratch` is overwritten. */
struct cause *descriptor_cause(struct ledger *ledger, struct account *account, enum sinsp_wait_kind kind,
                               const struct descriptor *descriptor, struct sinsp_text *scratch);
/* Notes a tcpinfo event, which may come before or after the wait is charged. */
void descriptor_note_tcp_facts(struct ledger *ledger, struct account *account,
                               const struct descriptor *descriptor, const struct sinsp_event *event,
                               struct sinsp_text *scratch);

/* An epoll_wait gives back the program's own tag for a descriptor, often a pointer. */
void descriptors_note_epoll_ctl(struct ledger *ledger, struct descriptors *descriptors,
                                const struct sinsp_event *event);

struct ready_descriptor {
    int64_t number; /* -1 if the capture does not tell */
    enum direction direction;
};

/* Of those that ended a poll, a select or an epoll_wait. False past the last. */
bool descriptors_ready(const struct descriptors *descriptors, const struct sinsp_event *exit, size_t index,
                       struct ready_descriptor *ready);

void descriptors_free(struct descriptors *descriptors);

#endif
