/*
 * What a live capture asks the kernel for. It is a hint that only ever errs towards delivering more: the
 * caller runs its whole filter again on whatever arrives.
 */
#ifndef SCAP_SELECTION_H
#define SCAP_SELECTION_H

#include <scap/event.h>

#define SCAP_CLAUSE_LIMIT 32
#define SCAP_SET_LIMIT 128
#define SCAP_NAME_SIZE 16
/* The calls in one of the kernel's sums all end between two multiples of this, on the events' clock. */
#define SCAP_SUM_SPAN_NS 1000000

/* With `count` 0 a set admits everything. */
struct scap_id_set {
    uint32_t count;
    bool negated;
    uint32_t ids[SCAP_SET_LIMIT];
};

struct scap_name_set {
    uint32_t count;
    bool negated;
    char names[SCAP_SET_LIMIT][SCAP_NAME_SIZE]; /* padded with NULs */
};

enum scap_outcome {
    SCAP_SUCCEEDED = 1 << 0,
    SCAP_FAILED = 1 << 1,
    SCAP_ANY_OUTCOME = SCAP_SUCCEEDED | SCAP_FAILED,
};

/*
 * Of the descriptor that a call acts on. One that the kernel cannot find belongs to every class, and so does
 * a send that also connects (TCP Fast Open). A call on two descriptors belongs to the classes of both.
 */
enum scap_fd_class {
    SCAP_CLASS_TCP = 1 << 0, /* any IP stream */
    SCAP_CLASS_OTHER_IP = 1 << 1,
    SCAP_CLASS_LOCAL_STREAM = 1 << 2, /* unix stream and seqpacket */
    SCAP_CLASS_OTHER_SOCKET = 1 << 3,
    SCAP_CLASS_NOT_SOCKET = 1 << 4,
    SCAP_CLASS_IP_SOCKET = SCAP_CLASS_TCP | SCAP_CLASS_OTHER_IP,
    SCAP_ANY_CLASS = (1 << 5) - 1,
};

/* Holds when all of its tests do. */
struct scap_clause {
    struct scap_id_set pids, tids, uids; /* global ids; the effective uid */
    struct scap_name_set names;          /* the thread's comm */
    struct scap_name_set containers; /* 12-digit ids or "host"; unless negated, also the starts of units */
    uint8_t outcomes;                /* enum scap_outcome; an enter has none yet, and passes */
    uint8_t fd_classes;              /* enum scap_fd_class; an event with no descriptor passes */
    /*
     * Leaves out the calls whose arguments show that no descriptor changes: a sendto or recvfrom with no
     * address, and an fcntl or ioctl that neither copies one nor marks it for exec.
     */
    bool only_changes;
};

/* All zero drops the type. */
struct scap_type_selection {
    uint32_t clauses;         /* bit n: deliver it when clause n holds */
    uint32_t payload_clauses; /* those of them that want the I/O data too, or what else needs_payload */
};

/*
 * Whatever this says, the births, renamings, successful execs and deaths of threads are delivered, and so are
 * gaps. The enter of a call that can change a thread's name, user or container passes every test of the
 * thread.
 */
struct scap_selection {
    size_t size;
    uint32_t clause_count;
    struct scap_clause clauses[SCAP_CLAUSE_LIMIT];
    struct scap_type_selection types[SCAP_TYPE_LIMIT];
    /*
     * By clause: it holds only for a call that takes at least this many nanoseconds. If every clause of an
     * enter has one, that enter may come just before its exit, with its own earlier time, as
     * SCAP_EVENT_STATE_ONLY.
     */
    uint64_t least_durations[SCAP_CLAUSE_LIMIT];
    /* A successful execveat may come as an execve. Telling them apart costs a probe on every call's enter. */
    bool execs_may_look_alike;
    /*
     * By type: a call or a signal that is delivered, and for which one of these clauses holds, follows a
     * hidden `stackcopy` event, or an empty `stack` event if it is past the rate. `mapping` events flow too.
     */
    uint32_t stack_clauses[SCAP_TYPE_LIMIT];
    uint32_t stack_rate;    /* a second, at most; 0 for no stacks */
    uint32_t kernel_stacks; /* if not 0, an exit whose enter is selected also tells where its call slept */
    /* By clause: a call on a TCP socket passes only if one end has one of these ports. Never negated. */
    struct scap_id_set ports[SCAP_CLAUSE_LIMIT];
    uint64_t sums_files; /* if not 0, `netbytes` events count the bytes of files too */
};

/* Whether the kernel tests the duration of this type's calls. If not, they pass however short they are. */
SCAP_API bool scap_selection_times(const struct scap_selection *selection, unsigned type);

#endif
