/* Who waits for whom, worked out from the tables. It points into them, and so lasts until the next event. */
#ifndef SINSP_CONSUMERS_STUCK_GRAPH_H
#define SINSP_CONSUMERS_STUCK_GRAPH_H

#include "model/handle.h"

#include <sinsp/stuck.h>

#define OTHER_LIMIT 8

enum awaited {
    AWAITS_CALL, /* one that has no word of its own */
    AWAITS_INPUT,
    AWAITS_ROOM,
    AWAITS_CLIENT,
    AWAITS_SERVER,
    AWAITS_FILE_LOCK,
    AWAITS_MUTEX,
    AWAITS_FUTEX,
    AWAITS_THREAD,
    AWAITS_CHILD,
    AWAITS_EVENT,
    AWAITS_TIME,
    AWAITS_KERNEL, /* outside any call that is known */
    AWAITS_RELEASE,
};

/* A thread or a process that could end a wait. */
struct party {
    int64_t pid;
    const struct sinsp_process *process; /* NULL if it is not in the tables */
    const struct sinsp_thread *thread;   /* NULL if any of its threads could */
};

struct wait {
    struct sinsp_thread *thread;
    const struct scap_event *blocked;  /* NULL where only the call's enter is known */
    const struct scap_type_info *call; /* or NULL */
    uint16_t type;                     /* of the call's enter */
    uint8_t awaits;                    /* enum awaited */
    uint8_t state;                     /* SCAP_THREAD_STATES_SLEEPING and so on; 0 if unknown */
    uint64_t since, address;
    int64_t fd_number; /* or NO_FD_NUMBER */
    struct sinsp_fd *fd;
    struct scap_bytes path;

    struct party others[OTHER_LIMIT];
    unsigned other_count;
    bool has_more_others;
    bool is_unaccepted;    /* the other end is a listener, which has yet to take the connection */
    int64_t missing_owner; /* of a mutex: its id in its own namespace, if there is no such thread */

    bool is_hopeless;       /* only threads that are as badly off could end it */
    struct wait *in_circle; /* the next of its deadlock, or NULL */
    struct wait *next;      /* scratch */
    size_t walk;            /* scratch */
};

struct wait_graph {
    struct sinsp *sinsp;
    struct wait *waits; /* by tid */
    size_t count;
};

/* graph.c. False if memory ran out; free `waits` either way. */
bool graph_build(struct wait_graph *graph, struct sinsp *sinsp, uint64_t now);
/* Why the source may lack waits, for a notice; or NULL. */
const char *graph_blind_spot(const struct wait_graph *graph);
/* NULL if the thread is not blocked. */
struct wait *graph_wait_of(const struct wait_graph *graph, const struct sinsp_thread *thread);
void wait_add_other(struct wait *wait, const struct sinsp_process *process,
                    const struct sinsp_thread *thread);
/* A parameter of its blocked event; 0 if that is absent. */
int64_t wait_number(const struct wait *wait, unsigned index);

/* other_ends.c. False if memory ran out. */
bool graph_find_other_ends(struct wait_graph *graph);
struct scap_bytes path_of_unix(struct sinsp_fd *fd);

/* circles.c */
void graph_find_circles(struct wait_graph *graph);

/* words.c */
enum sinsp_stuck_level wait_level(const struct wait *wait);
const char *wait_word(const struct wait *wait);
const char *wait_state_word(const struct wait *wait);
bool wait_is_for_reply(const struct wait *wait);
void wait_tell_object(const struct wait *wait, struct sinsp_text *text);
void wait_tell_summary(const struct wait_graph *graph, const struct wait *wait, struct sinsp_text *text);
void wait_tell_circle(const struct wait *first, struct sinsp_text *text);

#endif
