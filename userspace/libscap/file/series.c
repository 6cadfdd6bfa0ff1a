/* The engine that reads several capture files as one recording, a section after another. */
#include "engine.h"

#include <stdlib.h>
#include <sys/stat.h>

#define PEEK_CAPACITY 64
/* Events come this much out of order, so a rotated file may seem to begin before the last one ended. */
#define DISORDER_NS 10000000

/* What the beginning of a file tells. */
struct part {
    const char *path;
    size_t place;     /* among the paths as they were given */
    uint64_t start;   /* of its first event; 0 if unknown */
    uint64_t settled; /* of the first that comes in order, which an enter need not */
    uint64_t run;     /* the same in all files of one recorder; 0 if unknown */
    bool is_triggered;
    uint64_t size;
};

struct series {
    struct scap scap;
    struct scap_files_options options;
    struct part *parts;
    size_t count, next;
    uint64_t total_size, size_read;

    struct scap *file; /* of parts[next - 1], or NULL */
    bool is_past_end, has_told_of_overlap;
    uint64_t reached, reached_before; /* the latest time so far, and in the earlier files */
    uint64_t hidden_until;
    struct scap_error failure; /* the first, which waits until the other files have been read */
};

static uint64_t mix(uint64_t hash, struct scap_bytes bytes)
{
    for (size_t i = 0; i < bytes.size; i++)
        hash = (hash ^ (uint8_t)bytes.data[i]) * 0x100000001b3;
    return hash;
}

static bool is_in_order(const struct scap_event *event)
{
    bool is_enter =
        (scap_type_info(event->type)->flags & SCAP_TYPE_SYSCALL) && !scap_type_is_exit(event->type);
    return !is_enter && !(event->flags & SCAP_EVENT_INVENTED) && !scap_event_is_description(event);
}

static void learn_from(struct part *part, const struct scap_event *event)
{
    int64_t began;
    if (event->type == SCAP_ORIGIN_ENTER && scap_event_integer(event, SCAP_ORIGIN_ENTER_began, &began) &&
        began) {
        part->run = mix((uint64_t)began, scap_event_param(event, SCAP_ORIGIN_ENTER_filter));
        part->is_triggered = scap_event_param(event, SCAP_ORIGIN_ENTER_trigger).size ||
                             (event->truncated >> SCAP_ORIGIN_ENTER_trigger & 1);
    }
    if (!part->start && !scap_event_is_description(event))
        part->start = event->time;
    if (!part->settled && is_in_order(event))
        part->settled = event->time;
}

/* Reads until the part is known, or with `end` to the file's end. A fault is left for the true reading. */
static void peek(struct part *part, uint64_t *end)
{
    struct scap *file = scap_open_file(part->path, NULL);
    struct scap_event events[PEEK_CAPACITY];
    size_t count;
    while (file && (end || !part->settled) &&
           scap_next(file, events, PEEK_CAPACITY, &count, NULL) < SCAP_END) {
        for (size_t i = 0; i < count; i++) {
            learn_from(part, &events[i]);
            if (end && events[i].time > *end && !scap_event_is_description(&events[i]))
                *end = events[i].time;
        }
    }
    if (!part->settled)
        part->settled = part->start;
    scap_close(file);
}

/* A file that cannot be read comes last. */
static int compare_parts(const void *left, const void *right)
{
    const struct part *a = left, *b = right;
    if (a->settled != b->settled)
        return a->settled - 1 < b->settled - 1 ? -1 : 1;
    return a->place < b->place ? -1 : 1;
}

static bool survey(struct series *series, const char *const *paths, bool needs_times,
                   struct scap_error *error)
{
    while (paths && paths[series->count])
        series->count++;
    if (!paths || !series->count || series->count > SCAP_FILE_COUNT_LIMIT)
        return scap_fail(error, "a recording has 1 to %d files, and these are %zu: name a part of them",
                         SCAP_FILE_COUNT_LIMIT, series->count);
    if (!(series->parts = calloc(series->count, sizeof *series->parts)))
        return scap_fail(error, "out of memory");
    for (size_t i = 0; i < series->count; i++) {
        struct part *part = &series->parts[i];
        struct stat status = {0};
        bool is_stream = !strcmp(paths[i], "-") || (stat(paths[i], &status) == 0 && !S_ISREG(status.st_mode));
        if (is_stream && (needs_times || series->count > 1))
            return scap_fail(error,
                             "%s has to be read twice to find its time, so it must be a file: save it first",
                             strcmp(paths[i], "-") != 0 ? paths[i] : "standard input");
        *part = (struct part){.path = paths[i], .place = i, .size = (uint64_t)status.st_size + 1};
        series->total_size += part->size;
        if (!is_stream)
            peek(part, NULL);
    }
    qsort(series->parts, series->count, sizeof *series->parts, compare_parts);
    return true;
}

/* Whether a later file of the same recorder has all of this one's events from `time` on. */
static bool is_followed_by(const struct series *series, size_t index, uint64_t time)
{
    const struct part *part = &series->parts[index];
    for (const struct part *later = part + 1; part->run && later < series->parts + series->count; later++)
        if (later->run == part->run && later->settled > part->settled)
            return later->settled + DISORDER_NS <= time;
    return false;
}

bool scap_files_span(const char *const *paths, uint64_t *start, uint64_t *end, struct scap_error *error)
{
    struct series series = {0};
    bool is_surveyed = survey(&series, paths, true, error);
    *start = is_surveyed && series.parts ? series.parts[0].start : 0;
    if (end)
        *end = *start;
    for (size_t i = 0; is_surveyed && series.parts && end && i < series.count; i++)
        if (!is_followed_by(&series, i, UINT64_MAX))
            peek(&series.parts[i], end);
    free(series.parts);
    return is_surveyed;
}

static void note_failure(struct series *series, const struct scap_error *failure)
{
    if (!series->failure.message[0])
        series->failure = *failure;
    else if (series->options.notice)
        series->options.notice(series->options.notice_context, failure->message);
}

static bool open_next(struct series *series)
{
    while (!series->file && series->next < series->count) {
        const struct part *part = &series->parts[series->next++];
        struct scap_error failure;
        bool is_outside = part->start >= series->options.to ||
                          is_followed_by(series, series->next - 1, series->options.from);
        if (!is_outside && !(series->file = scap_open_file(part->path, &failure)))
            note_failure(series, &failure);
        series->size_read += series->file ? 0 : part->size;
        series->is_past_end = series->has_told_of_overlap = false;
        series->reached_before = series->reached;
        series->hidden_until = series->options.from;
        /* A flight recorder's saves may share some seconds, which count once. */
        bool repeats = part->is_triggered && part != series->parts && part->run == part[-1].run;
        if (repeats && series->reached >= series->hidden_until)
            series->hidden_until = series->reached + 1;
    }
    return series->file;
}

static void tell_of_overlap(struct series *series, uint64_t time)
{
    struct scap_error line;
    scap_fail(
        &line,
        "%s begins %.2f s before the files before it end. It is read after them, and an event that is in "
        "both counts twice",
        series->parts[series->next - 1].path, (double)(series->reached_before - time) / SCAP_NS_PER_SECOND);
    if (series->options.notice)
        series->options.notice(series->options.notice_context, line.message);
}

/* Gives the number of events that lie before the end. */
static size_t cut(struct series *series, struct scap_event *events, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct scap_event *event = &events[i];
        if (scap_event_is_description(event))
            continue;
        if (event->time >= series->options.to) {
            series->is_past_end = true;
            return i;
        }
        if (event->time < series->hidden_until) {
            event->flags |= SCAP_EVENT_STATE_ONLY;
            continue;
        }
        if (!series->has_told_of_overlap && is_in_order(event)) {
            series->has_told_of_overlap = true;
            if (event->time + DISORDER_NS < series->reached_before)
                tell_of_overlap(series, event->time);
        }
        if (event->time > series->reached)
            series->reached = event->time;
    }
    return count;
}

static enum scap_status next(struct scap *scap, struct scap_event *events, size_t capacity, size_t *count,
                             struct scap_error *error)
{
    struct series *series = (struct series *)scap;
    while (open_next(series)) {
        struct scap_error failure;
        enum scap_status status =
            series->is_past_end ? SCAP_END : scap_next(series->file, events, capacity, count, &failure);
        if (status == SCAP_EVENTS && !(*count = cut(series, events, *count)))
            continue;
        if (status < SCAP_END)
            return status;
        if (status == SCAP_ERROR)
            note_failure(series, &failure);
        scap_close(series->file);
        series->file = NULL;
        series->size_read += series->parts[series->next - 1].size;
    }
    if (!series->failure.message[0])
        return SCAP_END;
    scap_fail(error, "%s", series->failure.message);
    return SCAP_ERROR;
}

static bool snapshot(struct scap *scap, const struct scap_snapshot_visitor *visitor, struct scap_error *error)
{
    struct series *series = (struct series *)scap;
    return series->file ? scap_snapshot(series->file, visitor, error)
                        : scap_fail(error, "a file gives its snapshot only straight after SCAP_SNAPSHOT");
}

static void stats(struct scap *scap, struct scap_stats *result)
{
    struct series *series = (struct series *)scap;
    double read = 100.0 * (double)series->size_read;
    if (series->file) {
        series->file->engine->stats(series->file, result);
        read += result->progress * (double)series->parts[series->next - 1].size;
    }
    result->engine = "file";
    result->progress = read / (double)series->total_size;
}

static void close_series(struct scap *scap)
{
    struct series *series = (struct series *)scap;
    scap_close(series->file);
    free(series->parts);
    free(series);
}

static const struct scap_engine ENGINE = {
    .next = next, .snapshot = snapshot, .stats = stats, .close = close_series};

struct scap *scap_open_files(const struct scap_files_options *options, struct scap_error *error)
{
    struct series *series = calloc(1, sizeof *series);
    if (!series) {
        scap_fail(error, "out of memory");
        return NULL;
    }
    series->scap.engine = &ENGINE;
    if (scap_options_copy(&series->options, sizeof series->options, options, error) &&
        survey(series, series->options.paths, false, error)) {
        if (!series->options.to)
            series->options.to = UINT64_MAX;
        if (series->parts[0].start < series->options.to)
            return &series->scap;
        scap_fail(error, "the recording begins after the end of the span that is asked for: see its --info");
    }
    close_series(&series->scap);
    return NULL;
}
