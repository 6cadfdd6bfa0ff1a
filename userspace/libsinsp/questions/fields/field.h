/* A field is one row beside one extractor. Listing, filters, formats, chisels and push-down all use the row.
 */
#ifndef SINSP_QUESTIONS_FIELDS_FIELD_H
#define SINSP_QUESTIONS_FIELDS_FIELD_H

#include <sinsp/field.h>

/* What a value is a function of, and so how long a test of it may be cached. */
enum field_scope {
    FIELD_OF_EVENT,
    FIELD_OF_TYPE,     /* the event's type alone */
    FIELD_OF_THREAD,   /* the thread, until its generation changes */
    FIELD_OF_ANCESTRY, /* the thread and its relatives, until the handle's ancestry generation changes */
    FIELD_OF_FD,       /* the descriptor, until its generation changes */
};

/* What has to be captured for a value to be right, beyond the event and the births, execs and deaths. */
enum field_need {
    NEED_FDS = 1 << 0,         /* the descriptor that the event acts on, with its name */
    NEED_FD_TABLE = 1 << 1,    /* all of the process's descriptors */
    NEED_CWD = 1 << 2,         /* working and root directories */
    NEED_CREDENTIALS = 1 << 3, /* ids, capabilities, session, process group and limits */
    NEED_PAYLOAD = 1 << 4,
    NEED_ENTER = 1 << 5,    /* an exit's enter event */
    NEED_PARAMS = 1 << 6,   /* whatever rendering the type's parameters takes: names of descriptors, data */
    NEED_COUNTERS = 1 << 7, /* memory sizes, faults and run times, which many events update */
    NEED_OUTPUT_TIME = 1 << 8, /* whatever the handle's time_mode takes */
    NEED_CONNECTS = 1 << 9,    /* the outcome of a connect that did not wait */
    NEED_SCHEDULE = 1 << 10,   /* the thread's offcpu events, and an enter that comes before them */
    NEED_STACK = 1 << 15,
};

enum field_flag {
    FIELD_FILTER_ONLY = 1 << 0,
    FIELD_UNLISTED = 1 << 1,
    FIELD_STATEFUL = 1 << 2,  /* reading it changes it: never shared, cached, reordered or skipped */
    FIELD_OF_TABLES = 1 << 3, /* it has a meaning for a thread and a descriptor with no event */
    FIELD_NETWORK = 1 << 4,   /* an address that is compared with CIDR networks */
    FIELD_HOST_NAME = 1 << 5, /* an address that is compared with host names */
    FIELD_BOTH_ENDS = 1 << 6, /* its plurality is FIELD_EITHER_END */
    FIELD_TYPE_NAME = 1 << 7, /* the name of the event's type, so filters also accept the type's older name */
    FIELD_DIRECTION = 1 << 8, /* it tells enters from exits: a rule that reads it is judged on both */
    FIELD_THREAD_NAME = 1 << 9, /* a thread's name, of which Linux keeps only the start */
    FIELD_RESULT = 1 << 10,     /* a call's return value, which users mistake for the name of the error */
    FIELD_WORDS = 1 << 11, /* text that transformers accept as a list of words, unless an index picks one */
    FIELD_FD_OR_ERRNO = 1 << 12, /* negative after a failed call, where Falco's rules expect exactly -1 */
    FIELD_RAW_BYTES = 1 << 13,   /* a chisel gets a buffer's own bytes, whatever the buffer mode */
    /* A sum of it needs one more sample, from the tables, when a thread or the capture ends. */
    FIELD_HAS_REMAINDER = 1 << 14,
};

/* What a number counts, if that is not what its kind implies: nanoseconds for times, and otherwise bytes. */
enum field_unit {
    UNIT_OF_KIND,
    UNIT_MILLISECONDS,
    UNIT_SECONDS,
    UNIT_KIB,
};

/* What the kernel can test in place of the field. plan/kernel_tests.c turns a check into that test. */
enum field_kernel_test {
    KERNEL_NOTHING,
    KERNEL_PID,
    KERNEL_TID,
    KERNEL_UID,
    KERNEL_THREAD_NAME,
    KERNEL_CONTAINER,
    KERNEL_CONTAINER_NAME, /* the container's id, for those that are known to have another name */
    KERNEL_UNIT,           /* the start of the name of any of the thread's cgroups */
    KERNEL_RESULT,         /* the sign of the return value */
    KERNEL_RESULT_NAME,    /* the same, for a field that is RESULT_SUCCESS or the name of an error */
    KERNEL_FAILED,         /* the same, for a flag that is false on an event with no result */
    KERNEL_DURATION,       /* how long the call took, which is at least the field's value in its unit */
    KERNEL_IP_SOCKET,      /* the descriptor's class, since no other descriptor has the field */
    KERNEL_PORT,           /* the same, and whether either end of a TCP socket has the port */
    KERNEL_FD_CLASS,       /* the descriptor's class, by the vocabulary's `classes` */
    KERNEL_NETWORK_SUM,    /* no test, but it can add the field up over a thread's IP sockets */
};

#define RESULT_SUCCESS "SUCCESS"

/* The classes of descriptor on which a field can have this value. */
struct word_classes {
    const char *word;
    uint8_t classes; /* enum scap_fd_class */
};

/* Error messages list the words of a vocabulary that is no larger. */
#define SHORT_VOCABULARY 32

/* All the values that a field can have. Filters refuse any other. */
struct vocabulary {
    const char *(*word)(unsigned number); /* NULL for a number that has none */
    unsigned count;
    /* Optional: what a wrong value probably meant, where spelling is no guide; or NULL. */
    const char *(*advise)(struct scap_bytes value);
    const struct word_classes *classes; /* ends with a NULL word; an unlisted word allows any class */
};

/* With several values, how a test of them adds up. */
enum field_plurality {
    FIELD_ONE_VALUE,
    FIELD_EITHER_END, /* true if any passes, but != needs all to differ */
    FIELD_ANY_VALUE,  /* true if any passes */
};

/* What may follow a field's name. */
enum field_argument {
    ARGUMENT_NONE,
    ARGUMENT_ANCESTOR,     /* [N]; without it, every ancestor */
    ARGUMENT_INDEX,        /* [N], or nothing */
    ARGUMENT_WORD,         /* .WORD or [WORD] */
    ARGUMENT_KEY,          /* the same, and it may hold dots and slashes */
    ARGUMENT_OPTIONAL_KEY, /* [KEY], or nothing */
    ARGUMENT_VARIABLE,     /* [NAME]; without it, every ancestor */
    ARGUMENT_MOUNT,        /* [N] or [GLOB] */
    ARGUMENT_PARAM,        /* .NAME or [N] of an event's parameter */
    ARGUMENT_TYPE,         /* .NAME or .NUMBER of an event type */
    ARGUMENT_TIME,         /* [NS] */
};

/* The types of event that can have a field. */
enum field_presence {
    ON_ANY_EVENT,
    ON_FD, /* those that use or make a descriptor */
    ON_EXIT,
    ON_RESULT,    /* those with a return value */
    ON_IO,        /* those that move data */
    ON_IO_RESULT, /* the exits whose result evt.buflen counts */
    ON_DATA,      /* those with a payload */
    ON_PARAM,     /* those with the parameter that the argument names */
    ON_FD_LIST,
    ON_PATH,
    ON_PROCINFO,
    /* From here on, the field belongs to a private type, and to read it is to ask for that. */
    ON_DEATH,
    ON_REQUEST,
};

/* How a value is printed, where its kind does not say. */
enum field_style {
    STYLE_PLAIN,
    STYLE_NINE_DIGITS, /* at least; a plain number in JSON */
    STYLE_HEX,         /* a string in JSON */
    STYLE_WORD,        /* text from our own tables, which needs no escaping anywhere */
    STYLE_CLOCK,       /* text made from the event's time, and in JSON that time itself */
    STYLE_RENDERED,    /* text that is already fit for a terminal, and may hold a buffer's line breaks */
    STYLE_JSON,        /* the text is JSON */
};

struct field_row {
    const char *name;
    uint8_t kind;   /* enum sinsp_kind */
    uint8_t scope;  /* enum field_scope */
    uint16_t needs; /* enum field_need */
    uint16_t flags; /* enum field_flag */
    /* False if the event lacks the field. */
    bool (*extract)(struct sinsp_field *field, struct sinsp_event *event, struct sinsp_value *value);
    const char *help;
    /* For text that has to be put together: appends it, or nothing if the event lacks the field. */
    bool (*build)(struct sinsp_field *field, struct sinsp_event *event, struct sinsp_text *text);
    /* Optional: true for the types whose events all give what an empty event of that type gives. */
    bool (*is_settled)(const struct scap_type_info *info);
    uint8_t variant;                     /* tells apart the rows that share an extractor */
    uint8_t argument;                    /* enum field_argument */
    uint8_t presence;                    /* enum field_presence */
    uint8_t style;                       /* enum field_style */
    uint8_t unit;                        /* enum field_unit */
    uint8_t kernel_test;                 /* enum field_kernel_test */
    const struct vocabulary *vocabulary; /* NULL if it can have any value */
    const char *twin; /* ARGUMENT_PARAM: the name of the row that gives the parameter in its other form */
};

#define FIELD_NO_INDEX (-1)

/* As `nth`: the one value that stands for several where only one can be shown. */
#define FIELD_NTH_SHOWN UINT32_MAX

struct sinsp_field {
    const struct field_row *row;
    const char *text;  /* the name with its argument */
    uint8_t kind;      /* the row's, unless the argument settles it */
    uint8_t plurality; /* enum field_plurality */
    unsigned nth;      /* with several values: the one to extract, from 0, until extraction fails */
    struct sinsp_text scratch;

    /* The argument: a number, or else a name. */
    int64_t index;
    struct scap_bytes key;

    struct sinsp *sinsp;
    uint64_t memory;        /* what a stateful field keeps between events */
    uint64_t memory_source; /* the handle's source_generation that `memory` belongs to */
};

/*
 * The longest field, argument included, at the start of `text`, and in `used` its length. Filter-only fields
 * are found too. The handle owns it, and gives the same one for the same text unless it is stateful. NULL on
 * a mistake, with a "did you mean" where a name is near.
 */
struct sinsp_field *field_parse(struct sinsp *sinsp, struct scap_bytes text, size_t *used,
                                struct scap_error *error);

/* False only if no event of this type has the field. */
bool field_may_exist(const struct sinsp_field *field, unsigned type);

/* Whether reading the field asks for this private type. */
bool field_asks_for(const struct sinsp_field *field, unsigned type);

/* True if every event of this type has the field, with this same value. */
bool field_type_value(struct sinsp_field *field, unsigned type, struct sinsp_value *value);

/* Like field_parse(), but only for what can be printed, and with the same object even for a stateful field.
 */
struct sinsp_field *field_parse_shown(struct sinsp *sinsp, struct scap_bytes text, size_t *used,
                                      struct scap_error *error);

/* Says that the dotted name at the start of `text` is no field, and which one may have been meant. */
bool field_fail_unknown(struct scap_bytes text, struct scap_error *error);

#endif
