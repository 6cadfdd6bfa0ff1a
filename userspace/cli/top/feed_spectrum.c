/* A spectrogram: a row for each interval, which counts its calls by their latency. */
#include "feed.h"

#include <math.h>
#include <stdlib.h>

struct spectrum {
    struct sinsp_field *latency;
    uint32_t counts[SPECTRUM_BINS];
};

static bool open_spectrum(struct feed *feed, struct scap_error *error)
{
    struct spectrum *spectrum = feed->state = calloc(1, sizeof *spectrum);
    if (!spectrum)
        return scap_fail(error, "out of memory");
    spectrum->latency = sinsp_field(feed->host->chisels->sinsp, "evt.latency", error);
    return spectrum->latency != NULL;
}

static void close_spectrum(struct feed *feed)
{
    free(feed->state);
}

static void declare(struct feed *feed, struct sinsp_reader *reader)
{
    sinsp_reader_field(reader, ((struct spectrum *)feed->state)->latency);
}

static void count(struct feed *feed, struct sinsp_event *event)
{
    struct spectrum *spectrum = feed->state;
    struct sinsp_value latency;
    if (!sinsp_field_value(spectrum->latency, event, &latency) || latency.number <= 0)
        return;
    int bin = (int)(log10((double)latency.number) * SPECTRUM_BINS / SPECTRUM_DECADES);
    spectrum->counts[bin < SPECTRUM_BINS ? bin : SPECTRUM_BINS - 1]++;
}

static bool collect(struct feed *feed, bool is_final)
{
    struct spectrum *spectrum = feed->state;
    (void)is_final;
    /* A file's last row has to include its last event. */
    uint64_t span = feed->end_time - feed->start_time + 1;
    const struct sinsp_value *cells[] = {
        [SPECTRUM_START] = &(struct sinsp_value){SINSP_TIME, .number = (int64_t)feed->start_time},
        [SPECTRUM_SPAN] = &(struct sinsp_value){SINSP_DURATION, .number = (int64_t)span},
        [SPECTRUM_COUNTS] = &(struct sinsp_value){
            SINSP_STRING, .bytes = {(const char *)spectrum->counts, sizeof spectrum->counts}}};
    return !feed->start || sheet_add(&feed->sheet, cells, SPECTRUM_CELL_COUNT);
}

static void clear(struct feed *feed)
{
    struct spectrum *spectrum = feed->state;
    memset(spectrum->counts, 0, sizeof spectrum->counts);
}

const struct feed_type SPECTRUM_FEED = {open_spectrum, close_spectrum, collect, clear, declare, count, true};
