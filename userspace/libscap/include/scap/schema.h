/* What is known about each event type. The tables are generated from driver/schema and live for ever. */
#ifndef SCAP_SCHEMA_H
#define SCAP_SCHEMA_H

#include <scap/event.h>

/*
 * Generated: the types (SCAP_READ_ENTER, SCAP_READ_EXIT), their parameters' indexes (SCAP_READ_EXIT_data),
 * enum scap_param_name (SCAP_P_fd), enum scap_category (SCAP_CATEGORY_IO_READ), enum scap_effect
 * (SCAP_EFFECT_OPEN), and the format's flag values (SCAP_FILE_FLAGS_O_CLOEXEC).
 */
#include <scap/names.h>

enum scap_param_type {
    SCAP_INT8,
    SCAP_INT16,
    SCAP_INT32,
    SCAP_INT64,
    SCAP_UINT8,
    SCAP_UINT16,
    SCAP_UINT32,
    SCAP_UINT64,
    SCAP_FLAGS8,
    SCAP_FLAGS16,
    SCAP_FLAGS32,
    SCAP_ENUMFLAGS8,
    SCAP_ENUMFLAGS16,
    SCAP_ENUMFLAGS32,
    SCAP_MODE,
    SCAP_ERRNO,
    SCAP_FD,
    SCAP_PID,
    SCAP_UID,
    SCAP_GID,
    SCAP_SYSCALLID,
    SCAP_SIGTYPE,
    SCAP_SIGSET,
    SCAP_RELTIME,
    SCAP_ABSTIME,
    SCAP_CHARBUF,
    SCAP_FSPATH,
    SCAP_FSRELPATH,
    SCAP_BYTEBUF,
    SCAP_SOCKADDR,
    SCAP_SOCKTUPLE,
    SCAP_FDLIST,
    SCAP_DYN,
};

enum scap_base {
    SCAP_BASE_NONE,
    SCAP_BASE_DEC,
    SCAP_BASE_HEX,
    SCAP_BASE_OCT,
};

struct scap_flag {
    const char *name;
    uint32_t value;
    bool newer; /* sysdig 0.29.3 knows the set but not this name */
};

struct scap_flag_set {
    const char *name;
    const struct scap_flag *flags; /* in printing order */
    uint16_t count;
    bool is_enum; /* one value, not bits */
};

#define SCAP_NO_PARAM 0xff

struct scap_param_info {
    const char *name;
    const char *newer_name; /* what later versions of the format call it, if that differs; or NULL */
    uint16_t name_id;       /* enum scap_param_name */
    uint8_t type;           /* enum scap_param_type */
    uint8_t base;           /* enum scap_base */
    uint8_t size;           /* of its values, or 0 if that varies */
    bool is_signed;
    uint8_t enter_param; /* in an exit: the enter's parameter that this one repeats, or SCAP_NO_PARAM */
    uint8_t dirfd_param; /* SCAP_FSRELPATH: the directory that it is relative to, or SCAP_NO_PARAM */
    bool unlisted;       /* a field and an input to state, but not part of the printed line */
    bool optional;       /* part of the printed line only when it has a value */
    uint8_t variant_count;
    bool needs_payload;                   /* live, it can be absent unless one of the payload_clauses holds */
    const uint8_t *variants;              /* SCAP_DYN: enum scap_param_type by selector */
    const struct scap_flag_set *flag_set; /* or NULL */
};

enum scap_type_flag {
    SCAP_TYPE_SYSCALL = 1 << 0,
    SCAP_TYPE_INTERNAL = 1 << 1, /* not printed unless asked for */
    SCAP_TYPE_CREATES_FD = 1 << 2,
    SCAP_TYPE_DESTROYS_FD = 1 << 3,
    SCAP_TYPE_USES_FD = 1 << 4,
    SCAP_TYPE_READS_FD = 1 << 5,
    SCAP_TYPE_WRITES_FD = 1 << 6,
    SCAP_TYPE_WAITS = 1 << 7,
    SCAP_TYPE_LARGE = 1 << 8,
    SCAP_TYPE_LIVE = 1 << 9,            /* today's engines produce it; the other types come only from files */
    SCAP_TYPE_SELDOM_CHANGES = 1 << 10, /* a clause's only_changes can leave out most of its calls */
    SCAP_TYPE_NEVER_RETURNS = 1 << 11,  /* a call that has no exit, because it ends its thread */
    SCAP_TYPE_PRIVATE = 1 << 12, /* only sysdrill has it: other readers skip it, and it has to be asked for */
};

struct scap_type_info {
    const char *name;
    const char *older_name; /* what sysdig 0.29.3 calls it, if that differs (accept for accept4); or NULL */
    const struct scap_param_info *params;
    uint16_t flags;             /* enum scap_type_flag */
    uint16_t file_type;         /* what it is written as, so that other readers understand it */
    uint8_t category;           /* enum scap_category */
    uint8_t effect;             /* enum scap_effect: what it does to state */
    uint8_t param_count;        /* the format's parameters, then our own */
    uint8_t format_param_count; /* the format's alone */
    uint8_t file_param_count;   /* how many of those every other reader accepts in a file */
    uint8_t result_param;       /* the return value, or SCAP_NO_PARAM */
    uint8_t fd_param;           /* the descriptor that the call acts on, or SCAP_NO_PARAM */
    uint8_t name_size;
};

/* NULL for a number that is no type. */
SCAP_API const struct scap_type_info *scap_type_info(unsigned type);

/* The size of a parameter type's values, or 0 if it varies. */
SCAP_API unsigned scap_param_type_size(enum scap_param_type type);
SCAP_API const char *scap_param_type_name(enum scap_param_type type);

/* As evt.category spells it ("io_read"); NULL for a number that is no category. */
SCAP_API const char *scap_category_name(unsigned category);

/* NULL if there is none of that name. The events of an SCAP_FDLIST are "poll_flags". */
SCAP_API const struct scap_flag_set *scap_flag_set_named(const char *name);

/* The index of a type's parameter with this enum scap_param_name, or SCAP_NO_PARAM. It searches. */
SCAP_API unsigned scap_param_index(const struct scap_type_info *info, unsigned name_id);

/* An integer parameter, extended by its type's sign. False if it is absent or no integer of the right size.
 */
SCAP_API bool scap_event_integer(const struct scap_event *event, unsigned index, int64_t *value);

/* Whether it describes a container, an account or the capture. Its time may then lie long before the others'.
 */
SCAP_API bool scap_event_is_description(const struct scap_event *event);

/* Linux's names on every platform; NULL for a number that has none. An errno may have either sign. */
SCAP_API const char *scap_errno_name(int64_t number);
SCAP_API const char *scap_signal_name(unsigned number);

/* Whether it is a read, a write or a transfer, whose result counts bytes or messages. */
static inline bool scap_type_moves_bytes(const struct scap_type_info *info)
{
    return (info->flags & (SCAP_TYPE_READS_FD | SCAP_TYPE_WRITES_FD)) || info->effect == SCAP_EFFECT_TRANSFER;
}

#endif
