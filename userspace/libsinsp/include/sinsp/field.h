/* Fields: the named values of an event, such as proc.name, that filters, formats and chisels read. */
#ifndef SINSP_FIELD_H
#define SINSP_FIELD_H

#include <sinsp/sinsp.h>
#include <sinsp/text.h>

enum sinsp_kind {
    SINSP_BOOL,     /* in `number` */
    SINSP_SIGNED,   /* in `number` */
    SINSP_UNSIGNED, /* in `number`, to be cast to uint64_t */
    SINSP_PORT,     /* in `number` */
    SINSP_DURATION, /* in `number`: ns */
    SINSP_TIME,     /* in `number`: ns since the epoch */
    SINSP_REAL,     /* in `real` */
    SINSP_STRING,   /* in `bytes`, without a NUL */
    SINSP_BUFFER,   /* in `bytes`: raw I/O data */
    SINSP_ADDRESS,  /* in `bytes`: 4 or 16, in network order */
    SINSP_LIST,     /* in `bytes`: strings that each end in a NUL */
    SINSP_VARYING,  /* only as a field's kind: each value has its own */
};

/* Bytes are borrowed until the same field is read again or the next event comes. */
struct sinsp_value {
    enum sinsp_kind kind;
    union {
        int64_t number;
        double real;
        struct scap_bytes bytes;
    };
};

/* A name with its argument, such as proc.aname[2]. */
struct sinsp_field;

/*
 * The handle owns the field, and gives the same one for the same text. NULL if the text is not exactly one
 * field, or is one that only a filter can use.
 */
SCAP_API struct sinsp_field *sinsp_field(struct sinsp *sinsp, const char *text, struct scap_error *error);

SCAP_API enum sinsp_kind sinsp_field_kind(const struct sinsp_field *field);

/* Which of a field's two readings is the one to hand on to a script. */
enum sinsp_form {
    SINSP_FORM_BY_KIND,  /* the value of a number or a string, and the text of any other kind */
    SINSP_FORM_RENDERED, /* the text, which is already fit for a terminal, as evt.args is */
    SINSP_FORM_RAW,      /* as by kind, but a buffer is its bytes */
};

SCAP_API enum sinsp_form sinsp_field_form(const struct sinsp_field *field);

/* Both are false if the event lacks the field. The second appends the value as a format prints it. */
SCAP_API bool sinsp_field_value(struct sinsp_field *field, struct sinsp_event *event,
                                struct sinsp_value *value);
SCAP_API bool sinsp_field_text(struct sinsp_field *field, struct sinsp_event *event, struct sinsp_text *text);

/* Append the reference of all fields, and of all event types, as -l and -L show them. */
enum sinsp_listing {
    SINSP_LIST_PLAIN,
    SINSP_LIST_WITH_TYPES,
    SINSP_LIST_MARKDOWN,
};
SCAP_API void sinsp_list_fields(enum sinsp_listing style, struct sinsp_text *text);
SCAP_API void sinsp_list_events(enum sinsp_listing style, struct sinsp_text *text);

#endif
