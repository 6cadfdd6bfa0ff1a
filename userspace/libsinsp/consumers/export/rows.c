#include "consumers/export/rows.h"

#include "ground/text/address.h"
#include "ground/text/append.h"
#include "model/event.h"
#include "questions/fields/field.h"

#include <stdio.h>

bool row_printer_init(struct row_printer *printer, struct sinsp *sinsp, const struct export_schema *schema,
                      struct scap_error *error)
{
    for (const struct export_column *given = schema->columns; given->name; given++) {
        struct printed_column *column = &printer->columns[printer->count++];
        if (given->field && !(column->field = sinsp_field(sinsp, given->field, error)))
            return false;
        column->key_size = (size_t)snprintf(column->key, sizeof column->key, ",\"%s\":", given->name);
        column->is_time = strcmp(given->type, "TIMESTAMP") == 0;
        if (!column->field || column->field->row->scope != FIELD_OF_THREAD)
            printer->first_of_thread = printer->count;
    }
    return true;
}

void row_printer_free(struct row_printer *printer)
{
    for (size_t i = 0; i < PRINTED_THREADS; i++)
        sinsp_text_free(&printer->threads[i].text);
}

void row_printer_declare(const struct row_printer *printer, struct sinsp_reader *reader)
{
    for (size_t i = 0; i < printer->count; i++)
        if (printer->columns[i].field)
            sinsp_reader_field(reader, printer->columns[i].field);
}

static void print_time(struct row_printer *printer, uint64_t time, struct sinsp_text *text)
{
    text_char(text, '"');
    clock_render(&printer->clock, text, time, CLOCK_DATE | CLOCK_FRACTION | CLOCK_ISO);
    if (!text->failed) /* not every engine takes a zone without a colon */
        text->size -= strlen("+0000");
    text_string(text, "Z\"");
}

static void print_value(struct row_printer *printer, const struct printed_column *column,
                        const struct sinsp_value *value, struct sinsp_text *text)
{
    if (value->kind == EXPORT_ABSENT || (value->kind == SINSP_STRING && !value->bytes.size) ||
        (column->is_time && !value->number))
        return;
    text_bytes(text, column->key, column->key_size);
    if (column->is_time) {
        print_time(printer, (uint64_t)value->number, text);
    } else if (value->kind == SINSP_STRING) {
        sinsp_text_append_json(text, value->bytes.data, value->bytes.size);
    } else if (value->kind == SINSP_ADDRESS) {
        text_char(text, '"');
        text_address(text, (const uint8_t *)value->bytes.data, value->bytes.size);
        text_char(text, '"');
    } else if (value->kind == SINSP_BOOL) {
        text_string(text, value->number ? "true" : "false");
    } else {
        text_signed(text, value->number);
    }
}

static void print_columns(struct row_printer *printer, size_t first, size_t end, struct sinsp_event *event,
                          const struct sinsp_value *given, struct sinsp_text *text)
{
    for (const struct printed_column *column = printer->columns + first; column < printer->columns + end;
         column++) {
        struct sinsp_value value;
        if (!column->field && given)
            print_value(printer, column, given++, text);
        else if (column->field && sinsp_field_value(column->field, event, &value))
            print_value(printer, column, &value, text);
    }
}

void row_print(struct row_printer *printer, struct sinsp_event *event, const struct sinsp_value *given,
               struct sinsp_text *text)
{
    size_t start = text->size;
    print_columns(printer, 0, printer->first_of_thread, event, given, text);
    if (event && event->thread) {
        struct printed_thread *printed = &printer->threads[event->thread->generation % PRINTED_THREADS];
        if (printed->generation != event->thread->generation) {
            printed->generation = event->thread->generation;
            printed->text.size = 0;
            print_columns(printer, printer->first_of_thread, printer->count, event, NULL, &printed->text);
        }
        text_bytes(text, printed->text.data, printed->text.size);
        text->failed |= printed->text.failed;
    }
    if (text->size > start)
        text->data[start] = '{';
    text_string(text, text->size > start ? "}\n" : "{}\n");
}
