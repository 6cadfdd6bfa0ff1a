/* Rows are found by their keys' raw values. A key is turned into text only once, when its row is made. */
#include <sinsp/top.h>

#include "columns.h"
#include "keys.h"
#include "model/event.h"
#include "pipeline/pipeline.h"
#include "questions/fields/field.h"
#include "questions/filter/filter.h"
#include "questions/plan/sums.h"

#include <sinsp/tables.h>

#include <stdlib.h>

#define NO_ROW KEY_SET_ABSENT

struct field_list {
    struct sinsp_field *fields[SINSP_TOP_FIELD_LIMIT];
    unsigned count;
};

struct row {
    double value;
    size_t labels; /* where its keys start in the table's `labels` */
};

struct sinsp_top {
    const char *name; /* for --explain */
    struct sinsp_pipeline *pipeline;
    uint64_t end_time;
    struct sinsp_filter *filter;
    struct sinsp_field *sum;
    struct field_list keys, distinct;
    uint32_t optional_keys;
    bool sums_transfers;
    enum kernel_sum kernel_sum;
    struct columns *columns; /* NULL unless the rows have columns, which then hold all that is counted */
    bool has_exit_samples;

    struct key_set row_numbers;
    struct key_set seen; /* a row's number followed by the values of `distinct` */
    struct row *rows;
    size_t row_capacity;
    struct sinsp_text labels; /* each is a size_t, then that many bytes */
    struct sinsp_text key;    /* the one being looked up */
    uint64_t overflow;
    uint32_t read_row; /* where the read side of the transfer with this number was counted */
    uint64_t read_number;
};

static bool find_fields(struct sinsp *sinsp, const char *const *names, struct field_list *list,
                        struct scap_error *error)
{
    for (; names && *names; names++) {
        if (list->count == SINSP_TOP_FIELD_LIMIT)
            return scap_fail(error, "a table takes at most %d fields", SINSP_TOP_FIELD_LIMIT);
        struct sinsp_field *field = sinsp_field(sinsp, *names, error);
        if (!field)
            return false;
        list->fields[list->count++] = field;
    }
    return true;
}

static bool find_sum(struct sinsp_top *top, struct sinsp *sinsp, const char *name, struct scap_error *error)
{
    top->sum = sinsp_field(sinsp, name, error);
    if (!top->sum)
        return false;
    enum sinsp_kind kind = top->sum->kind;
    if (is_integer(kind) || kind == SINSP_REAL || kind == SINSP_VARYING)
        return true;
    return scap_fail(error, "%s is not a number, so it cannot be added up; use one such as evt.count", name);
}

static bool set_up(struct sinsp_top *top, struct sinsp *sinsp, const struct sinsp_top_options *options,
                   struct scap_error *error)
{
    top->optional_keys = options->optional_keys;
    top->sums_transfers = options->sums_transfers;
    if (!find_fields(sinsp, options->keys, &top->keys, error) ||
        !find_fields(sinsp, options->distinct, &top->distinct, error))
        return false;
    if (top->keys.count == 0)
        return scap_fail(error, "a table needs at least one key field");
    if (options->columns && (options->sum || top->distinct.count))
        return scap_fail(error, "a table with columns takes neither `sum` nor `distinct`");
    if (options->columns && !(top->columns = columns_new(sinsp, options, error)))
        return false;
    if (!options->columns && (options->sum != NULL) == (top->distinct.count > 0))
        return scap_fail(error, "a table needs either a field to add up or fields to count the values of");
    if (options->sum && !find_sum(top, sinsp, options->sum, error))
        return false;
    if (!options->filter)
        return true;
    top->filter = sinsp_filter_new(sinsp, options->filter, error);
    top->kernel_sum = top->sum ? kernel_sum_for(top->sum, top->filter) : SUM_OF_NOTHING;
    return top->filter != NULL;
}

struct sinsp_top *sinsp_top_new(struct sinsp *sinsp, const struct sinsp_top_options *given,
                                struct scap_error *error)
{
    struct sinsp_top_options options;
    if (!scap_options_copy(&options, sizeof options, given, error))
        return NULL;
    struct sinsp_top *top = calloc(1, sizeof *top);
    if (!top) {
        scap_fail(error, "out of memory");
        return NULL;
    }
    if (set_up(top, sinsp, &options, error))
        return top;
    sinsp_top_free(top);
    return NULL;
}

void sinsp_top_free(struct sinsp_top *top)
{
    if (!top)
        return;
    sinsp_filter_free(top->filter);
    columns_free(top->columns);
    key_set_free(&top->row_numbers);
    key_set_free(&top->seen);
    sinsp_text_free(&top->labels);
    sinsp_text_free(&top->key);
    free(top->rows);
    free(top);
}

void sinsp_reader_top(struct sinsp_reader *reader, const struct sinsp_top *top)
{
    sinsp_reader_filter(reader, top->filter);
    if (top->sum)
        sinsp_reader_field(reader, top->sum);
    for (unsigned i = 0; i < top->keys.count; i++)
        sinsp_reader_field(reader, top->keys.fields[i]);
    for (unsigned i = 0; i < top->distinct.count; i++)
        sinsp_reader_field(reader, top->distinct.fields[i]);
    if (top->columns)
        columns_declare_fields(top->columns, reader);
}

bool sinsp_top_may_count(const struct sinsp_top *top, unsigned type)
{
    return scap_type_info(type) && (!top->filter || expr_verdict(top->filter->root, type) != VERDICT_NEVER);
}

/* False if the event lacks a field that is not optional. */
static bool append_values(struct sinsp_text *key, const struct field_list *list, uint32_t optional,
                          struct sinsp_event *event)
{
    for (unsigned i = 0; i < list->count; i++) {
        struct sinsp_value value;
        if (sinsp_field_value(list->fields[i], event, &value))
            append_value(key, &value);
        else if (optional >> i & 1)
            append_word(key, UINT64_MAX);
        else
            return false;
    }
    return !key->failed;
}

static void append_label(struct sinsp_text *labels, struct sinsp_field *field, struct sinsp_event *event)
{
    size_t start = labels->size, size = 0;
    sinsp_text_append(labels, &size, sizeof size);
    struct sinsp_value value;
    if (!sinsp_field_value(field, event, &value))
        return;
    if (value.kind == SINSP_STRING)
        sinsp_text_append(labels, value.bytes.data, value.bytes.size);
    else
        sinsp_field_text(field, event, labels);
    if (labels->failed)
        return;
    size = labels->size - start - sizeof size;
    memcpy(labels->data + start, &size, sizeof size);
}

static bool make_room_for_row(struct sinsp_top *top)
{
    if (top->row_numbers.count < top->row_capacity)
        return true;
    size_t capacity = top->row_capacity ? top->row_capacity * 2 : 64;
    struct row *rows = realloc(top->rows, capacity * sizeof *rows);
    if (!rows)
        return false;
    top->rows = rows;
    top->row_capacity = capacity;
    return true;
}

static uint32_t add_row(struct sinsp_top *top, struct sinsp_event *event)
{
    size_t labels = top->labels.size;
    for (unsigned i = 0; i < top->keys.count; i++)
        append_label(&top->labels, top->keys.fields[i], event);
    uint32_t number = NO_ROW;
    if (!top->labels.failed && make_room_for_row(top))
        number = key_set_add(&top->row_numbers, &top->key);
    if (number == NO_ROW) {
        top->labels.size = labels;
        top->overflow++;
        return NO_ROW;
    }
    top->rows[number] = (struct row){0, labels};
    return number;
}

static uint32_t row_of(struct sinsp_top *top, struct sinsp_event *event)
{
    top->key.size = 0;
    if (!append_values(&top->key, &top->keys, top->optional_keys, event))
        return NO_ROW;
    uint32_t number = key_set_find(&top->row_numbers, &top->key);
    return number != NO_ROW ? number : add_row(top, event);
}

static double amount_of(struct sinsp_field *field, struct sinsp_event *event)
{
    struct sinsp_value value;
    if (!sinsp_field_value(field, event, &value))
        return 0;
    if (value.kind == SINSP_REAL)
        return value.real;
    if (value.kind == SINSP_UNSIGNED)
        return (double)(uint64_t)value.number;
    return is_integer(value.kind) ? (double)value.number : 0;
}

/* Gives the event's row, and adds nothing to it if that is `already_counted`. */
static uint32_t add_amount(struct sinsp_top *top, struct sinsp_event *event, uint32_t already_counted)
{
    double amount = amount_of(top->sum, event);
    if (!(amount > 0))
        return NO_ROW;
    uint32_t number = row_of(top, event);
    if (number != NO_ROW && number != already_counted)
        top->rows[number].value += amount;
    return number;
}

static void count_if_new(struct sinsp_top *top, struct sinsp_event *event)
{
    uint32_t number = row_of(top, event);
    if (number == NO_ROW)
        return;
    top->key.size = 0;
    append_word(&top->key, number);
    if (!append_values(&top->key, &top->distinct, 0, event))
        return;
    if (key_set_find(&top->seen, &top->key) != KEY_SET_ABSENT)
        return;
    if (key_set_add(&top->seen, &top->key) == KEY_SET_ABSENT)
        top->overflow++;
    else
        top->rows[number].value++;
}

static void count_in_columns(struct sinsp_top *top, struct sinsp_event *event)
{
    top->key.size = 0;
    if (append_values(&top->key, &top->keys, top->optional_keys, event) &&
        !columns_count(top->columns, &top->key, event))
        top->overflow++;
}

static uint32_t count_side(struct sinsp_top *top, struct sinsp_event *event, uint32_t already_counted)
{
    if (top->filter && !sinsp_filter_matches(top->filter, event))
        return NO_ROW;
    if (top->sum)
        return add_amount(top, event, already_counted);
    if (top->columns)
        count_in_columns(top, event);
    else
        count_if_new(top, event);
    return NO_ROW;
}

/* The event is viewed as it is to be counted. */
static void count_view(struct sinsp_top *top, struct sinsp_event *event)
{
    if (event->marks & EVENT_READ_SIDE) {
        top->read_row = count_side(top, event, NO_ROW);
        top->read_number = event->number;
        return;
    }
    bool follows_read_side = (event->marks & EVENT_WRITE_SIDE) && top->read_number == event->number;
    count_side(top, event, follows_read_side && !top->sums_transfers ? top->read_row : NO_ROW);
}

void sinsp_top_transfer(struct sinsp_top *top, struct sinsp_event *event, bool read_side, bool write_side)
{
    top->read_row = NO_ROW;
    if (read_side) {
        sinsp_event_view(event, SINSP_SIDE_READ);
        count_view(top, event);
    }
    if (write_side) {
        sinsp_event_view(event, SINSP_SIDE_WRITE);
        count_view(top, event);
    }
    sinsp_event_view(event, SINSP_SIDE_USUAL);
}

void sinsp_top_event(struct sinsp_top *top, struct sinsp_event *event)
{
    if (sinsp_event_sides(event) == 2)
        sinsp_top_transfer(top, event, true, true);
    else
        count_view(top, event);
}

static enum sinsp_intake declare(void *context, struct sinsp_plan *plan)
{
    struct sinsp_top *top = context;
    top->read_row = NO_ROW; /* event numbers start again with each source */
    if (top->columns) {
        const struct column_readers readers = {plan,
                                               top->name,
                                               top->pipeline->filter,
                                               top->filter,
                                               top->keys.fields,
                                               top->keys.count,
                                               top->pipeline->is_live};
        top->has_exit_samples = columns_declare(top->columns, &readers);
        return SINSP_EACH_SIDE;
    }
    struct sinsp_reader *reader = sinsp_plan_reader(plan, top->name);
    sinsp_reader_top(reader, top);
    if (top->sum && top->sums_transfers)
        reader_adds_up(reader, top->sum, top->filter);
    return SINSP_EACH_SIDE;
}

/* The kernel has made the tests of the table's own filter. */
static void count_kernel_sum(struct sinsp_top *top, struct sinsp_event *event)
{
    if (top->columns) {
        count_view(top, event);
        return;
    }
    int64_t bytes = kernel_sum_amount(top->kernel_sum, event);
    if (!bytes || !kernel_sum_passes(filter_expr(top->filter), event))
        return;
    uint32_t number = row_of(top, event);
    if (number != NO_ROW)
        top->rows[number].value += (double)bytes;
}

static bool on_event(void *context, struct sinsp_event *event, struct scap_error *error)
{
    (void)error;
    if (SCAP_LIKELY(event->raw->type != SCAP_NETBYTES_ENTER))
        count_view(context, event);
    else
        count_kernel_sum(context, event);
    return true;
}

/* Counts the CPU sample that would have been taken of this thread at `end_time`. */
static bool count_remainder(void *context, struct sinsp_event *event)
{
    struct sinsp_top *top = context;
    struct sinsp_filter *filter = top->pipeline->filter, *unsuppressed = top->pipeline->unsuppressed;
    struct scap_event raw = {.time = top->end_time, .tid = event->raw->tid, .type = SCAP_PROCINFO_ENTER};
    struct sinsp_event sample = {.raw = &raw,
                                 .info = scap_type_info(raw.type),
                                 .thread = event->thread,
                                 .number = event->sinsp->event.number,
                                 .stamp = next_serial(event->sinsp),
                                 .marks = EVENT_OF_TABLES,
                                 .sinsp = event->sinsp};
    if (event->thread && !event->thread->exited &&
        (!unsuppressed || sinsp_filter_matches(unsuppressed, &sample)) &&
        (!filter || sinsp_filter_matches(filter, &sample)))
        count_view(top, &sample);
    return true;
}

static bool watch_for_exit(void *context, struct sinsp_event *event, struct scap_error *error)
{
    struct sinsp_top *top = context;
    (void)error;
    top->end_time = event->raw->time;
    return event->info->effect != SCAP_EFFECT_PROCEXIT || !top->has_exit_samples ||
           count_remainder(top, event);
}

static bool on_event_or_exit(void *context, struct sinsp_event *event, struct scap_error *error)
{
    return on_event(context, event, error) && watch_for_exit(context, event, error);
}

static bool count_remainders(void *context, uint64_t now, struct sinsp_event *row, struct scap_error *error)
{
    struct sinsp_top *top = context;
    (void)now;
    top->end_time = row->raw->time;
    return sinsp_each_thread(row->sinsp, count_remainder, top) || scap_fail(error, "out of memory");
}

bool sinsp_top_end_interval(struct sinsp_top *top, uint64_t start, uint64_t end)
{
    if (!top->columns || !top->pipeline)
        return true;
    top->end_time = end;
    bool wants_samples = columns_begin_sampling(top->columns, start, end);
    bool succeeded = !wants_samples || sinsp_each_thread(top->pipeline->sinsp, count_remainder, top);
    columns_end_sampling(top->columns);
    return succeeded;
}

struct sinsp_consumer *sinsp_pipeline_add_top(struct sinsp_pipeline *pipeline, struct sinsp_top *top,
                                              const char *name, struct sinsp_consumer *before,
                                              struct scap_error *error)
{
    struct sinsp_consumer_calls calls = {sizeof calls, .declare = declare, .event = on_event};
    top->has_exit_samples = top->sum && (top->sum->row->flags & FIELD_HAS_REMAINDER);
    if (top->has_exit_samples)
        calls.end = count_remainders;
    if (top->has_exit_samples || top->columns) {
        calls.event = on_event_or_exit;
        calls.hidden_event = watch_for_exit;
    }
    top->name = name;
    top->pipeline = pipeline;
    return sinsp_pipeline_add(pipeline, &calls, top, before, error);
}

/* A row with all that qsort's comparison needs. */
struct ranked_row {
    double value;
    const char *labels;
    unsigned key_count;
};

static struct scap_bytes next_label(const char **cursor)
{
    struct scap_bytes label = {*cursor + sizeof label.size, 0};
    memcpy(&label.size, *cursor, sizeof label.size);
    *cursor = label.data + label.size;
    return label;
}

static int compare_rows(const void *first, const void *second)
{
    const struct ranked_row *a = first, *b = second;
    if (a->value != b->value)
        return a->value > b->value ? -1 : 1;
    const char *a_labels = a->labels, *b_labels = b->labels;
    for (unsigned i = 0; i < a->key_count; i++) {
        struct scap_bytes x = next_label(&a_labels), y = next_label(&b_labels);
        int order = memcmp(x.data, y.data, x.size < y.size ? x.size : y.size);
        if (order)
            return order;
        if (x.size != y.size)
            return x.size < y.size ? -1 : 1;
    }
    return 0;
}

bool sinsp_top_visit(const struct sinsp_top *top, size_t limit,
                     void (*visit)(void *context, const struct sinsp_top_row *row), void *context)
{
    struct ranked_row *ranked = malloc((top->row_numbers.count + 1) * sizeof *ranked);
    if (!ranked)
        return false;
    size_t count = 0;
    for (uint32_t i = 0; i < top->row_numbers.count; i++) {
        const struct row *row = &top->rows[i];
        if (row->value > 0)
            ranked[count++] =
                (struct ranked_row){row->value, top->labels.data + row->labels, top->keys.count};
    }
    qsort(ranked, count, sizeof *ranked, compare_rows);
    if (limit && limit < count)
        count = limit;
    for (size_t i = 0; i < count; i++) {
        struct sinsp_top_row row = {.value = ranked[i].value};
        const char *labels = ranked[i].labels;
        for (unsigned key = 0; key < top->keys.count; key++)
            row.keys[key] = next_label(&labels);
        visit(context, &row);
    }
    free(ranked);
    return true;
}

bool sinsp_top_visit_cells(const struct sinsp_top *top, sinsp_cells_visitor *visit, void *context)
{
    return !top->columns || columns_visit(top->columns, visit, context);
}

uint64_t sinsp_top_overflow(const struct sinsp_top *top)
{
    return top->overflow;
}

void sinsp_top_clear(struct sinsp_top *top)
{
    key_set_clear(&top->row_numbers);
    key_set_clear(&top->seen);
    if (top->columns)
        columns_clear(top->columns);
    top->labels.size = 0;
    top->labels.failed = false;
    top->key.failed = false;
    top->overflow = 0;
}
