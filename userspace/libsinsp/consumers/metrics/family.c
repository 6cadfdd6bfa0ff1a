#include "consumers/metrics/family.h"

#include "ground/bytes.h"
#include "ground/text/append.h"

#include <sinsp/metrics.h>

#include <stdlib.h>

#define LABEL_SIZE_LIMIT 256
#define OVERFLOW_LABELS "overflow=\"true\""
#define MS 1000000ULL

const uint64_t histogram_bounds[HISTOGRAM_BOUNDS] = {MS / 10,   MS / 2,    MS,        5 * MS,    10 * MS,
                                                     25 * MS,   50 * MS,   100 * MS,  250 * MS,  500 * MS,
                                                     1000 * MS, 2500 * MS, 5000 * MS, 10000 * MS};

struct series {
    uint64_t last_time;
    struct scap_bytes labels; /* they follow the totals */
    uint64_t totals[];
};

void labels_add(struct sinsp_text *labels, const char *name, struct scap_bytes value)
{
    struct sinsp_text printable = {0};
    sinsp_text_append_printable(&printable, value.data,
                                value.size < LABEL_SIZE_LIMIT ? value.size : LABEL_SIZE_LIMIT);
    sinsp_text_printf(labels, "%s%s=\"", labels->size ? "," : "", name);
    for (size_t i = 0; i < printable.size; i++) {
        if (printable.data[i] == '"' || printable.data[i] == '\\')
            text_char(labels, '\\');
        text_char(labels, printable.data[i]);
    }
    text_char(labels, '"');
    labels->failed |= printable.failed;
    sinsp_text_free(&printable);
}

static struct series *add_series(struct family *family, struct scap_bytes labels)
{
    size_t totals_size = (family->is_histogram ? HISTOGRAM_VALUES : 1) * sizeof(uint64_t);
    struct series *series = calloc(1, sizeof *series + totals_size + labels.size);
    if (!series)
        return NULL;
    series->labels = (struct scap_bytes){
        memcpy((char *)series->totals + totals_size, labels.data, labels.size), labels.size};
    if (text_map_put(&family->series, series->labels, series))
        return series;
    free(series);
    return NULL;
}

uint64_t *family_totals(struct family *family, const struct sinsp_text *labels, size_t limit, uint64_t now)
{
    struct scap_bytes key = text_since(labels, 0);
    struct series *series = labels->failed ? NULL : text_map_get(&family->series, key);
    if (!series && (labels->failed || family->series.count >= limit))
        series = text_map_get(&family->series, key = bytes_of(OVERFLOW_LABELS));
    if (!series && !(series = add_series(family, key)))
        return NULL;
    series->last_time = now;
    return series->totals;
}

void family_expire(struct family *family, uint64_t time)
{
    struct text_map kept = {0};
    const struct text_entry *entry;
    for (size_t cursor = 0; (entry = text_map_next(&family->series, &cursor));) {
        struct series *series = entry->value;
        if (series->last_time < time || !text_map_put(&kept, series->labels, series))
            free(series);
    }
    text_map_free(&family->series);
    family->series = kept;
}

/* Exact, and with a point whatever the locale. */
static void append_seconds(struct sinsp_text *text, uint64_t nanoseconds)
{
    sinsp_text_printf(text, "%llu.%09llu", (unsigned long long)(nanoseconds / SCAP_NS_PER_SECOND),
                      (unsigned long long)(nanoseconds % SCAP_NS_PER_SECOND));
    while (!text->failed && text->data[text->size - 1] == '0')
        text->size--;
    text->size -= !text->failed && text->data[text->size - 1] == '.';
}

/* Up to the end of its labels, to which a bucket adds one. */
static void begin_sample(struct sinsp_text *text, const struct family *family, const char *suffix,
                         const struct series *series)
{
    sinsp_text_printf(text, "%s%s{%.*s", family->name, suffix, (int)series->labels.size, series->labels.data);
}

static void end_sample(struct sinsp_text *text, uint64_t total, bool is_in_ns)
{
    text_string(text, "} ");
    (is_in_ns ? append_seconds : text_unsigned)(text, total);
    text_char(text, '\n');
}

static void render_histogram(struct sinsp_text *text, const struct family *family,
                             const struct series *series)
{
    for (size_t i = 0; i <= HISTOGRAM_COUNT; i++) {
        begin_sample(text, family, "_bucket", series);
        text_string(text, series->labels.size ? ",le=\"" : "le=\"");
        if (i < HISTOGRAM_BOUNDS)
            append_seconds(text, histogram_bounds[i]);
        text_string(text, i < HISTOGRAM_BOUNDS ? "\"" : "+Inf\"");
        end_sample(text, series->totals[i], false);
    }
    begin_sample(text, family, "_sum", series);
    end_sample(text, series->totals[HISTOGRAM_SUM], true);
    begin_sample(text, family, "_count", series);
    end_sample(text, series->totals[HISTOGRAM_COUNT], false);
}

static void render_heading(struct sinsp_text *text, const char *name, const char *help, bool is_histogram)
{
    bool is_counter = bytes_end_with(bytes_of(name), bytes_of("_total"));
    sinsp_text_printf(text, "# HELP %s %s\n# TYPE %s %s\n", name, help, name,
                      is_histogram ? "histogram"
                      : is_counter ? "counter"
                                   : "gauge");
}

void family_render(const struct family *family, struct sinsp_text *text)
{
    const struct text_entry *entry;
    if (family->series.count)
        render_heading(text, family->name, family->help, family->is_histogram);
    for (size_t cursor = 0; (entry = text_map_next(&family->series, &cursor));) {
        const struct series *series = entry->value;
        if (family->is_histogram) {
            render_histogram(text, family, series);
        } else {
            begin_sample(text, family, "", series);
            end_sample(text, series->totals[0], family->is_in_ns);
        }
    }
}

void sinsp_metrics_render_one(struct sinsp_text *text, const char *name, const char *help, double value)
{
    render_heading(text, name, help, false);
    sinsp_text_printf(text, "%s %.15g\n", name, value);
}
