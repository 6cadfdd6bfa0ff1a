/* What each effect of the schema does to state: one row, which parsing, fields and push-down all use. */
#ifndef SINSP_MODEL_PARSERS_EFFECTS_H
#define SINSP_MODEL_PARSERS_EFFECTS_H

#include "model/handle.h"

#include <scap/selection.h>

#define LOCAL_CLASSES (SCAP_CLASS_LOCAL_STREAM | SCAP_CLASS_OTHER_SOCKET)
#define DATAGRAM_CLASSES (SCAP_CLASS_OTHER_IP | SCAP_CLASS_OTHER_SOCKET)
#define SOCKET_CLASSES (SCAP_ANY_CLASS & ~SCAP_CLASS_NOT_SOCKET)

/* The parts of the tables that are kept true only when something depends on them. */
enum tracked {
    TRACK_DESCRIPTORS,
    TRACK_PEERS,    /* of datagram sockets, which any process that shares one can change */
    TRACK_CONNECTS, /* the outcome of a connect that did not wait, which later I/O can show */
    TRACK_DIRECTORIES,
    TRACK_CREDENTIALS,
    TRACK_COUNTERS,
    TRACK_CPU_TIME,
    TRACK_THREADS, /* always */
    TRACKED_COUNT,
};

/* Which entries of the descriptor table a call can change. */
enum effect_reach {
    REACH_NEW_FD,              /* only those that it makes, if its type has SCAP_TYPE_CREATES_FD */
    REACH_OWN_FD,              /* the descriptor that it acts on */
    REACH_SOCKET,              /* the same, and it works only on sockets */
    REACH_DATAGRAM,            /* the same, and it changes only datagram sockets */
    REACH_DATAGRAM_AND_PASSED, /* also any that a control message brings over a local socket */
    REACH_ANY_FD,              /* also descriptors of another class than the one that it acts on */
};

struct effect_row {
    event_parser *parse;  /* NULL if the tables hold nothing that it changes */
    uint8_t parts;        /* bit n: its events are needed to keep part n of enum tracked true */
    uint8_t reach;        /* enum effect_reach */
    uint8_t made_classes; /* enum scap_fd_class: those that its new descriptor can have */
    uint8_t made_kind;    /* enum scap_fd_kind of that descriptor, where the effect settles it */
    bool foretells_kind;  /* as in sysdig, fd.typechar shows it on the enter and after a failure */
    bool acts_when_failed;
    bool always_parsed; /* even where descriptors and counters are not kept, as in a plain recording */
};

extern const struct effect_row effect_rows[SCAP_EFFECT_COUNT];

static inline const struct effect_row *effect_of(const struct scap_type_info *info)
{
    return &effect_rows[info->effect];
}

/* Bit n: events of this type are needed to keep part n of enum tracked true. */
unsigned parts_kept_by(unsigned type);

#endif
