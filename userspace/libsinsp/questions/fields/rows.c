#include "questions/fields/rows.h"

const struct field_class *const FIELD_CLASSES[] = {
    &EVENT_FIELDS,   &TIME_FIELDS,       &SCHEDULE_FIELDS, &PARAM_FIELDS,     &IO_FIELDS,
    &PROCESS_FIELDS, &EXECUTABLE_FIELDS, &THREAD_FIELDS,   &USER_FIELDS,      &FD_FIELDS,
    &SOCKET_FIELDS,  &FD_LIST_FIELDS,    &PATH_FIELDS,     &CONTAINER_FIELDS, &POD_FIELDS,
    &SYSLOG_FIELDS,  &DEATH_FIELDS,      &REQUEST_FIELDS,  &STACK_FIELDS,     NULL,
};

bool field_extract_built(struct sinsp_field *field, struct sinsp_event *event, struct sinsp_value *value)
{
    field->scratch.size = 0;
    return field->row->build(field, event, &field->scratch) &&
           give_bytes(field, value, text_since(&field->scratch, 0));
}

void append_items(struct sinsp_text *text, struct scap_bytes items)
{
    struct scap_bytes item;
    for (bool first = true; bytes_next_item(&items, '\0', &item); first = false) {
        if (!first)
            text_char(text, ' ');
        append_value(text, item);
    }
}
