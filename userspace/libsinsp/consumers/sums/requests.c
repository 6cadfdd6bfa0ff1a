/* Totals of requests. A row is found by its key: the text of each field, after two bytes for its size. */
#include <sinsp/requests.h>

#include "consumers/sums/durations.h"
#include "ground/text/append.h"
#include "model/param.h"
#include "model/requests/tracker.h"

#include <stdlib.h>

#define DEFAULT_ROW_LIMIT 10000
#define DURATION_LIMIT 1000000 /* of the different ones in all rows */
#define OTHER "(other)"

struct row {
    struct sinsp_requests_row totals;
    struct sinsp_durations durations;
    size_t sibling_count; /* in a row of OTHER: those that differ from it only in the last key */
    char key[];
};

struct sinsp_requests {
    struct sinsp_filter *only_requests, *filter;
    struct sinsp_field *keys[SINSP_REQUEST_KEY_LIMIT];
    unsigned key_count;
    size_t row_limit;

    struct text_map rows;
    struct sinsp_text key; /* the one being looked up */
    size_t duration_count;
    unsigned precision;
};

static bool set_up(struct sinsp_requests *totals, struct sinsp *sinsp,
                   const struct sinsp_requests_options *options, struct scap_error *error)
{
    static const char *const usual[] = {"proc.name",  "req.proto",  "req.side",
                                        "req.method", "req.target", NULL};
    totals->row_limit = options->row_limit ? options->row_limit : DEFAULT_ROW_LIMIT;
    totals->precision = FULL_PRECISION;
    for (const char *const *name = options->keys && *options->keys ? options->keys : usual; *name; name++) {
        if (totals->key_count == SINSP_REQUEST_KEY_LIMIT)
            return scap_fail(error, "requests can be grouped by at most %d fields", SINSP_REQUEST_KEY_LIMIT);
        if (!(totals->keys[totals->key_count++] = sinsp_field(sinsp, *name, error)))
            return false;
    }
    if (!(totals->only_requests = sinsp_filter_new(sinsp, "evt.type=request", error)))
        return false;
    return !options->filter || (totals->filter = sinsp_filter_new(sinsp, options->filter, error));
}

struct sinsp_requests *sinsp_requests_new(struct sinsp *sinsp, const struct sinsp_requests_options *given,
                                          struct scap_error *error)
{
    struct sinsp_requests_options options;
    if (!scap_options_copy(&options, sizeof options, given, error))
        return NULL;
    struct sinsp_requests *totals = calloc(1, sizeof *totals);
    if (totals ? set_up(totals, sinsp, &options, error) : scap_fail(error, "out of memory"))
        return totals;
    sinsp_requests_free(totals);
    return NULL;
}

void sinsp_requests_clear(struct sinsp_requests *totals)
{
    const struct text_entry *entry;
    for (size_t cursor = 0; (entry = text_map_next(&totals->rows, &cursor));) {
        id_map_free(&((struct row *)entry->value)->durations.counts);
        free(entry->value);
    }
    text_map_free(&totals->rows);
    totals->duration_count = 0;
    totals->precision = FULL_PRECISION;
}

void sinsp_requests_free(struct sinsp_requests *totals)
{
    if (!totals)
        return;
    sinsp_requests_clear(totals);
    sinsp_filter_free(totals->only_requests);
    sinsp_filter_free(totals->filter);
    sinsp_text_free(&totals->key);
    free(totals);
}

static inline void append_key(struct sinsp_text *key, struct scap_bytes text)
{
    uint16_t size = text.size < UINT16_MAX ? (uint16_t)text.size : UINT16_MAX;
    char *at = text_reserve(key, sizeof size + size);
    if (at)
        text_commit(key, put_bytes(put_bytes(at, (const char *)&size, sizeof size), text.data, size));
}

static void append_field(struct sinsp_text *key, struct sinsp_field *field, struct sinsp_event *event)
{
    struct sinsp_value value;
    if (!sinsp_field_value(field, event, &value)) {
        append_key(key, NO_BYTES);
    } else if (value.kind == SINSP_STRING) {
        append_key(key, value.bytes);
    } else {
        size_t start = key->size;
        append_key(key, NO_BYTES);
        sinsp_field_text(field, event, key);
        if (key->failed)
            return;
        uint16_t size = (uint16_t)(key->size - start - sizeof size);
        memcpy(key->data + start, &size, sizeof size);
        key->size = start + sizeof size + size;
    }
}

static struct row *add_row(struct sinsp_requests *totals, struct scap_bytes key)
{
    struct row *row = calloc(1, sizeof *row + key.size);
    if (!row)
        return NULL;
    row->totals.durations = &row->durations;
    const char *at = memcpy(row->key, key.data, key.size);
    for (unsigned i = 0; i < totals->key_count; i++) {
        uint16_t size;
        memcpy(&size, at, sizeof size);
        row->totals.keys[i] = (struct scap_bytes){at + sizeof size, size};
        at += sizeof size + size;
    }
    if (text_map_put(&totals->rows, (struct scap_bytes){row->key, key.size}, row))
        return row;
    free(row);
    return NULL;
}

/* The row with the key's first `kept` bytes, and then OTHER `count` times. The key stays as it was. */
static struct row *row_of_others(struct sinsp_requests *totals, size_t kept, unsigned count, bool may_add)
{
    struct sinsp_text *key = &totals->key;
    size_t size = key->size;
    char *copy = text_reserve(key, kept);
    if (copy)
        text_commit(key, put_bytes(copy, key->data, kept));
    while (count--)
        append_key(key, bytes_of(OTHER));
    struct scap_bytes others = text_since(key, size);
    key->size = size;
    if (key->failed)
        return NULL;
    struct row *row = text_map_get(&totals->rows, others);
    return row || !may_add ? row : add_row(totals, others);
}

/* A command with endless keys takes only a share of the rows, so that there is room for what comes later. */
static struct row *find_place(struct sinsp_requests *totals, size_t last_key_at)
{
    size_t count = totals->rows.count, limit = totals->row_limit;
    struct row *others = row_of_others(totals, last_key_at, 1, count < limit + limit / 10);
    if (!others)
        return row_of_others(totals, 0, totals->key_count, true);
    if (count >= limit || (totals->key_count > 1 && others->sibling_count > limit / 4))
        return others;
    others->sibling_count++;
    return add_row(totals, text_since(&totals->key, 0));
}

/* NULL if memory ran out. */
static struct row *row_of(struct sinsp_requests *totals, struct sinsp_event *event)
{
    size_t last_key_at = 0;
    totals->key.size = 0;
    for (unsigned i = 0; i < totals->key_count; i++) {
        last_key_at = totals->key.size;
        append_field(&totals->key, totals->keys[i], event);
    }
    if (totals->key.failed)
        return NULL;
    struct row *row = text_map_get(&totals->rows, text_since(&totals->key, 0));
    return row ? row : find_place(totals, last_key_at);
}

static bool coarsen(struct sinsp_requests *totals)
{
    totals->precision /= 10;
    totals->duration_count = 0;
    const struct text_entry *entry;
    for (size_t cursor = 0; (entry = text_map_next(&totals->rows, &cursor));) {
        struct sinsp_durations *durations = &((struct row *)entry->value)->durations;
        if (!durations_coarsen(durations, totals->precision))
            return false;
        totals->duration_count += durations->counts.count;
    }
    return true;
}

static bool add_duration(struct sinsp_requests *totals, struct row *row, uint64_t duration)
{
    row->totals.timed++;
    row->totals.total_time += duration;
    if (duration > row->totals.longest)
        row->totals.longest = duration;
    size_t before = row->durations.counts.count;
    if (!durations_add(&row->durations, duration & INT64_MAX, totals->precision))
        return false;
    totals->duration_count += row->durations.counts.count - before;
    return totals->duration_count <= DURATION_LIMIT || totals->precision == 10 || coarsen(totals);
}

static uint64_t number_in(struct scap_bytes value)
{
    uint64_t number = 0;
    if (value.size == sizeof number)
        memcpy(&number, value.data, sizeof number);
    return number;
}

static bool on_event(void *context, struct sinsp_event *event, struct scap_error *error)
{
    struct sinsp_requests *totals = context;
    const struct scap_event *raw = event->raw;
    if (raw->type != SCAP_REQUEST_ENTER || raw->param_count <= SCAP_REQUEST_ENTER_outcome ||
        (totals->filter && !sinsp_filter_matches(totals->filter, event)))
        return true;
    struct row *row = row_of(totals, event);
    if (!row)
        return scap_fail(error, "out of memory");

    struct scap_bytes params[SCAP_REQUEST_ENTER_outcome + 1];
    struct param_cursor cursor = param_cursor_of(raw);
    for (unsigned i = 0; i <= SCAP_REQUEST_ENTER_outcome; i++)
        params[i] = param_cursor_next(&cursor);
    struct scap_bytes stated = params[SCAP_REQUEST_ENTER_outcome],
                      duration = params[SCAP_REQUEST_ENTER_duration];
    unsigned outcome = stated.size ? (uint8_t)stated.data[0] : REQUEST_UNKNOWN;
    row->totals.count++;
    row->totals.failed += outcome == REQUEST_FAILED || outcome == REQUEST_UNANSWERED;
    row->totals.unanswered += outcome == REQUEST_UNANSWERED;
    row->totals.pending += outcome == REQUEST_PENDING;
    row->totals.unknown += outcome >= REQUEST_UNKNOWN;
    row->totals.request_bytes += number_in(params[SCAP_REQUEST_ENTER_request_bytes]);
    row->totals.reply_bytes += number_in(params[SCAP_REQUEST_ENTER_reply_bytes]);
    return !duration.size || add_duration(totals, row, number_in(duration)) ||
           scap_fail(error, "out of memory");
}

static enum sinsp_intake declare(void *context, struct sinsp_plan *plan)
{
    const struct sinsp_requests *totals = context;
    struct sinsp_reader *reader = sinsp_plan_reader(plan, "the totals of requests");
    sinsp_reader_filter(reader, totals->only_requests);
    sinsp_reader_filter(reader, totals->filter);
    for (unsigned i = 0; i < totals->key_count; i++)
        sinsp_reader_field(reader, totals->keys[i]);
    return SINSP_PASSING_EVENTS;
}

struct sinsp_consumer *sinsp_pipeline_add_requests(struct sinsp_pipeline *pipeline,
                                                   struct sinsp_requests *totals,
                                                   struct sinsp_consumer *before, struct scap_error *error)
{
    static const struct sinsp_consumer_calls calls = {sizeof calls, .declare = declare, .event = on_event};
    return sinsp_pipeline_add(pipeline, &calls, totals, before, error);
}

struct ranked_row {
    uint64_t rank;
    const struct sinsp_requests_row *row;
};

static uint64_t rank_of(const struct sinsp_requests_row *row, enum sinsp_requests_order order)
{
    switch (order) {
    case SINSP_REQUESTS_BY_COUNT:
        return row->count;
    case SINSP_REQUESTS_BY_FAILED:
        return row->failed;
    case SINSP_REQUESTS_BY_LONGEST:
        return row->longest;
    case SINSP_REQUESTS_BY_BYTES:
        return row->request_bytes + row->reply_bytes;
    default:
        return row->total_time;
    }
}

static int compare_rows(const void *first, const void *second)
{
    const struct ranked_row *a = first, *b = second;
    if (a->rank != b->rank)
        return a->rank > b->rank ? -1 : 1;
    int order = 0;
    for (unsigned i = 0; !order && i < SINSP_REQUEST_KEY_LIMIT && a->row->keys[i].data; i++) {
        struct scap_bytes x = a->row->keys[i], y = b->row->keys[i];
        order = memcmp(x.data, y.data, x.size < y.size ? x.size : y.size);
        order = order ? order : (int)x.size - (int)y.size;
    }
    return order;
}

bool sinsp_requests_visit(const struct sinsp_requests *totals, enum sinsp_requests_order order, size_t limit,
                          void (*visit)(void *context, const struct sinsp_requests_row *row), void *context)
{
    struct ranked_row *ranked = malloc((totals->rows.count + 1) * sizeof *ranked);
    if (!ranked)
        return false;
    size_t count = 0;
    const struct text_entry *entry;
    for (size_t cursor = 0; (entry = text_map_next(&totals->rows, &cursor));) {
        const struct sinsp_requests_row *row = &((const struct row *)entry->value)->totals;
        if (row->count)
            ranked[count++] = (struct ranked_row){rank_of(row, order), row};
    }
    qsort(ranked, count, sizeof *ranked, compare_rows);
    for (size_t i = 0; i < count && (!limit || i < limit); i++)
        visit(context, ranked[i].row);
    free(ranked);
    return true;
}
