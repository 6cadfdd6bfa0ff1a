/* A row for each event: lists, echo and dig. On the screen the last two are rows of one cell, a line of text.
 */
#include "cells.h"
#include "feed.h"

#include <stdlib.h>

struct events {
    struct sinsp_format *format; /* of dig */
    struct sinsp_field *fields[VIEW_COLUMN_LIMIT];
    struct sinsp_text texts[VIEW_COLUMN_LIMIT], line;
};

static bool open_events(struct feed *feed, struct scap_error *error)
{
    const struct chisel_host *host = feed->host->chisels;
    struct events *events = feed->state = calloc(1, sizeof *events);
    if (!events)
        return scap_fail(error, "out of memory");
    for (unsigned i = 0; i < feed->view->column_count; i++) {
        if (!(events->fields[i] = sinsp_field(host->sinsp, feed->view->columns[i].field, error)))
            return false;
        feed->sheet.kinds[i] = sinsp_field_kind(events->fields[i]);
    }
    if (feed->view->type != VIEW_DIG)
        return true;
    struct display plain = {.line_style = host->display->line_style};
    events->format = sinsp_format_new(host->sinsp, display_standard_line(&plain), false, error);
    return events->format != NULL;
}

static void close_events(struct feed *feed)
{
    struct events *events = feed->state;
    if (events->format)
        sinsp_format_free(events->format);
    for (unsigned i = 0; i < VIEW_COLUMN_LIMIT; i++)
        sinsp_text_free(&events->texts[i]);
    sinsp_text_free(&events->line);
    free(events);
}

static void declare(struct feed *feed, struct sinsp_reader *reader)
{
    struct events *events = feed->state;
    sinsp_reader_format(reader, events->format);
    for (unsigned i = 0; i < feed->view->column_count; i++)
        sinsp_reader_field(reader, events->fields[i]);
    if (events->format)
        sinsp_reader_skip_internal(reader);
}

static struct sinsp_value string_of(const struct sinsp_text *text)
{
    return (struct sinsp_value){SINSP_STRING, .bytes = {text->size ? text->data : "", text->size}};
}

static void add_text(struct sheet *sheet, struct scap_bytes text, enum tone tone)
{
    const struct sinsp_value value = {SINSP_STRING, .bytes = text}, *cell = &value;
    struct row *row = sheet_add(sheet, &cell, 1);
    if (row)
        row->tone = tone;
}

/* Rendered data may start and end with a line break. */
static void add_lines(struct sheet *sheet, struct scap_bytes text, enum tone tone)
{
    for (size_t at = text.size && text.data[0] == '\n'; at < text.size; at++) {
        const char *end = memchr(text.data + at, '\n', text.size - at);
        size_t size = end ? (size_t)(end - text.data) - at : text.size - at;
        add_text(sheet, (struct scap_bytes){text.data + at, size}, tone);
        at += size;
    }
}

static void append_cell(struct sinsp_text *text, const char *before, const struct sinsp_value *cell)
{
    sinsp_text_printf(text, "%s", before);
    if (cell && cell->kind == SINSP_STRING)
        sinsp_text_append_printable(text, cell->bytes.data, cell->bytes.size);
    else if (cell)
        cell_append_exact(text, cell);
}

static void add_echo(struct feed *feed, const struct sinsp_value *const *cells)
{
    struct sinsp_text *line = &((struct events *)feed->state)->line;
    bool is_read = cells[ECHO_DIRECTION] && cells[ECHO_DIRECTION]->bytes.data[0] == 'r';
    line->size = 0;
    append_cell(line, "--- ", cells[ECHO_TIME]);
    append_cell(line, " ", cells[ECHO_PROCESS]);
    append_cell(line, " (", cells[ECHO_PID]);
    append_cell(line, is_read ? ") read " : ") wrote ", cells[ECHO_SIZE]);
    append_cell(line, is_read ? " B from " : " B to ", cells[ECHO_FD_NAME]);
    add_text(&feed->sheet, string_of(line).bytes, TONE_PLAIN);
    if (cells[ECHO_DATA])
        add_lines(&feed->sheet, cells[ECHO_DATA]->bytes, is_read ? TONE_READ : TONE_WRITE);
}

static bool read_cell(struct feed *feed, unsigned column, struct sinsp_event *event,
                      struct sinsp_value *value)
{
    struct events *events = feed->state;
    struct sinsp_field *field = events->fields[column];
    if (!sinsp_field_value(field, event, value))
        return false;
    if (value->kind <= SINSP_STRING && value->kind != SINSP_PORT)
        return true;
    events->texts[column].size = 0;
    sinsp_field_text(field, event, &events->texts[column]);
    *value = string_of(&events->texts[column]);
    return true;
}

static void add_dig(struct feed *feed, struct sinsp_event *event)
{
    struct events *events = feed->state;
    events->line.size = 0;
    if (sinsp_event_info(event)->flags & SCAP_TYPE_INTERNAL ||
        !sinsp_format_event(events->format, event, &events->line))
        return;
    if (feed->host->chisels->display->json)
        add_text(&feed->sheet, string_of(&events->line).bytes, TONE_PLAIN);
    else
        add_lines(&feed->sheet, string_of(&events->line).bytes, TONE_PLAIN);
}

static void add_event(struct feed *feed, struct sinsp_event *event)
{
    const struct view *view = feed->view;
    struct sinsp_value values[VIEW_COLUMN_LIMIT];
    const struct sinsp_value *cells[VIEW_COLUMN_LIMIT] = {0};
    for (unsigned i = 0; i < view->column_count; i++) {
        cells[i] = read_cell(feed, i, event, &values[i]) ? &values[i] : NULL;
        if (!cells[i] && !view->uses_defaults)
            return;
    }
    if (view->type == VIEW_DIG)
        add_dig(feed, event);
    else if (view->type == VIEW_ECHO && !feed->host->chisels->display->json)
        add_echo(feed, cells);
    else
        sheet_add(&feed->sheet, cells, view->column_count);
}

const struct feed_type EVENT_FEED = {open_events, close_events, .declare = declare, .event = add_event,
                                     .appends = true};
