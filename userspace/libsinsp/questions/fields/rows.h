/* For the files that define fields: each holds one class, as a table of rows under their extractors. */
#ifndef SINSP_QUESTIONS_FIELDS_ROWS_H
#define SINSP_QUESTIONS_FIELDS_ROWS_H

#include "ground/text/append.h"
#include "questions/fields/store.h"

struct field_class {
    const char *title;
    const char *about;
    const struct field_row *rows;
    size_t count;
    /* Added to each row's own. */
    uint16_t needs, flags;
    uint8_t presence;
};

/* In the order of the listing, and ended by NULL. */
extern const struct field_class *const FIELD_CLASSES[];

extern const struct field_class EVENT_FIELDS, TIME_FIELDS, PARAM_FIELDS, IO_FIELDS, PATH_FIELDS, FD_FIELDS,
    SOCKET_FIELDS, FD_LIST_FIELDS, PROCESS_FIELDS, EXECUTABLE_FIELDS, THREAD_FIELDS, USER_FIELDS,
    CONTAINER_FIELDS, POD_FIELDS, SYSLOG_FIELDS;
extern const struct field_class DEATH_FIELDS, REQUEST_FIELDS;
extern const struct field_class STACK_FIELDS, SCHEDULE_FIELDS;

/* After the help text come any other members, by name. */
#define FIELD(name_, kind_, scope_, extract_, ...)                                                           \
    {                                                                                                        \
        .name = (name_), .kind = SINSP_##kind_, .scope = FIELD_OF_##scope_, .extract = (extract_),           \
        .help = __VA_ARGS__                                                                                  \
    }
#define BUILT_FIELD(name_, scope_, build_, ...)                                                              \
    FIELD(name_, STRING, scope_, field_extract_built, __VA_ARGS__, .build = (build_))
#define ROWS_OF(table) .rows = (table), .count = sizeof(table) / sizeof *(table)

/* The heads of an extractor and of a builder. Few of them need all three parameters. */
#define MAYBE_UNUSED __attribute__((unused))
#define EXTRACTOR(name)                                                                                      \
    static bool name(struct sinsp_field *field MAYBE_UNUSED, struct sinsp_event *event MAYBE_UNUSED,         \
                     struct sinsp_value *value)
#define BUILDER(name)                                                                                        \
    static bool name(struct sinsp_field *field MAYBE_UNUSED, struct sinsp_event *event,                      \
                     struct sinsp_text *text)

bool field_extract_built(struct sinsp_field *field, struct sinsp_event *event, struct sinsp_value *value);

/* An extractor ends with one of these. */
static inline bool give_number(const struct sinsp_field *field, struct sinsp_value *value, int64_t number)
{
    value->kind = field->kind;
    value->number = number;
    return true;
}

static inline bool give_real(struct sinsp_value *value, double real)
{
    value->kind = SINSP_REAL;
    value->real = real;
    return true;
}

/* The field is absent if the bytes have no value. */
static inline bool give_bytes(const struct sinsp_field *field, struct sinsp_value *value,
                              struct scap_bytes bytes)
{
    value->kind = field->kind;
    value->bytes = bytes;
    return bytes.data != NULL;
}

static inline bool give_string(const struct sinsp_field *field, struct sinsp_value *value, const char *string)
{
    return give_bytes(field, value, bytes_of(string));
}

/* For a builder: false if the bytes have no value. */
static inline bool append_value(struct sinsp_text *text, struct scap_bytes bytes)
{
    text_bytes(text, bytes.data, bytes.size);
    return bytes.data != NULL;
}

/* Items that each end in a NUL, with spaces between them. */
void append_items(struct sinsp_text *text, struct scap_bytes items);

#endif
