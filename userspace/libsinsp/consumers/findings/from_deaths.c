/* Processes that died badly. Those of one name that died in one way make one finding, told of the latest. */
#include "consumers/findings/finder.h"
#include "ground/map.h"
#include "pipeline/pipeline.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* Of each cause. */
#define GROUP_LIMIT 256
/* Scripts test exit statuses all the time, so only many of them say anything. */
#define LEAST_FAILURES 10
/* A pipe whose reader has had enough, and Ctrl-C, are how programs are meant to end. */
#define BAD_DEATHS "death.cause!=success and not death.signal in (SIGPIPE, SIGINT)"

static const struct cause {
    const char *word;
    enum finding_kind kind;
    enum sinsp_severity severity;
    uint64_t least;
} CAUSES[] = {
    {"oom", FINDING_OOM, SINSP_CRITICAL, 1},
    {"crash", FINDING_CRASH, SINSP_CRITICAL, 1},
    {"signal", FINDING_KILLED, SINSP_WARNING, 1},
    {"failure", FINDING_FAILING, SINSP_NOTE, LEAST_FAILURES},
};
#define CAUSE_COUNT (sizeof CAUSES / sizeof *CAUSES)

enum {
    CAUSE,
    SIGNAL,
    NAME,
    CONTAINER,
    SUMMARY,
    FIELD_COUNT
};
static const char *const FIELD_NAMES[FIELD_COUNT] = {"death.cause", "death.signal", "proc.name",
                                                     "container.name", "death.summary"};

struct group {
    uint64_t count;
    int64_t pid;
    struct sinsp_text name, container, summary;
};

struct deaths {
    struct sinsp_consumer *consumer;
    struct sinsp_filter *filter;
    struct sinsp_field *fields[FIELD_COUNT];
    struct id_map groups[CAUSE_COUNT]; /* by a hash of the name, the container and the signal */
};

static struct scap_bytes text_of(const struct deaths *deaths, unsigned field, struct sinsp_event *event)
{
    struct sinsp_value value;
    return sinsp_field_value(deaths->fields[field], event, &value) ? value.bytes : NO_BYTES;
}

static bool replace_text(struct sinsp_text *text, struct scap_bytes value)
{
    text->size = 0;
    text_bytes(text, value.data, value.size);
    return !text->failed;
}

static bool on_event(void *context, struct sinsp_event *event, struct scap_error *error)
{
    struct deaths *deaths = context;
    if (!sinsp_filter_matches(deaths->filter, event))
        return true;
    size_t cause = 0;
    while (cause < CAUSE_COUNT - 1 &&
           !bytes_equal(text_of(deaths, CAUSE, event), bytes_of(CAUSES[cause].word)))
        cause++;
    uint64_t key = 0;
    for (unsigned field = SIGNAL; field <= CONTAINER; field++)
        key = key * 31 + text_hash(text_of(deaths, field, event));

    struct id_map *groups = &deaths->groups[cause];
    struct group *group = id_map_get(groups, (int64_t)key);
    if (!group && groups->count == GROUP_LIMIT)
        return true;
    if (!group && (!(group = calloc(1, sizeof *group)) || !id_map_put(groups, (int64_t)key, group))) {
        free(group);
        return scap_fail(error, "out of memory");
    }
    group->count++;
    group->pid = event->thread ? event->thread->process->pid : event->raw->tid;
    return (replace_text(&group->name, text_of(deaths, NAME, event)) &&
            replace_text(&group->container, text_of(deaths, CONTAINER, event)) &&
            replace_text(&group->summary, text_of(deaths, SUMMARY, event))) ||
           scap_fail(error, "out of memory");
}

static void tell(struct report *report, const struct cause *cause, const struct group *group)
{
    const struct subject subject = {group->pid, text_since(&group->name, 0),
                                    text_since(&group->container, 0)};
    char filter[32];
    snprintf(filter, sizeof filter, "death.cause=%s", cause->word);
    report_subject(report, &subject);
    text_char(&report->text, ' ');
    text_bytes(&report->text, group->summary.data, group->summary.size);
    if (group->count > 1)
        sinsp_text_printf(&report->text, ". It is the last of %" PRIu64 " of that name to end so",
                          group->count);
    report_add(report, cause->kind, cause->severity, &subject, (double)group->count, filter);
}

static bool find(void *state, struct report *report)
{
    const struct deaths *deaths = state;
    const struct id_entry *entry;
    for (size_t cause = 0; cause < CAUSE_COUNT; cause++)
        for (size_t cursor = 0; (entry = id_map_next(&deaths->groups[cause], &cursor));)
            if (((const struct group *)entry->value)->count >= CAUSES[cause].least)
                tell(report, &CAUSES[cause], entry->value);
    return true;
}

static void clear(void *state)
{
    struct deaths *deaths = state;
    const struct id_entry *entry;
    for (size_t cause = 0; cause < CAUSE_COUNT; cause++) {
        for (size_t cursor = 0; (entry = id_map_next(&deaths->groups[cause], &cursor));) {
            struct group *group = entry->value;
            sinsp_text_free(&group->name);
            sinsp_text_free(&group->container);
            sinsp_text_free(&group->summary);
            free(group);
        }
        id_map_free(&deaths->groups[cause]);
    }
}

static enum sinsp_intake declare(void *context, struct sinsp_plan *plan)
{
    const struct deaths *deaths = context;
    struct sinsp_reader *reader = sinsp_plan_reader(plan, "the deaths");
    sinsp_reader_filter(reader, deaths->filter);
    for (unsigned field = 0; field < FIELD_COUNT; field++)
        sinsp_reader_field(reader, deaths->fields[field]);
    return SINSP_PASSING_EVENTS;
}

static void close_finder(void *state)
{
    struct deaths *deaths = state;
    sinsp_consumer_remove(deaths->consumer);
    sinsp_filter_free(deaths->filter);
    clear(deaths);
    free(deaths);
}

static void *open_finder(struct sinsp_pipeline *pipeline, struct sinsp_consumer *before,
                         struct scap_error *error)
{
    static const struct sinsp_consumer_calls calls = {sizeof calls, .declare = declare, .event = on_event};
    struct deaths *deaths = finder_state(sizeof *deaths, error);
    if (!deaths)
        return NULL;
    bool opened = (deaths->filter = sinsp_filter_new(pipeline->sinsp, BAD_DEATHS, error)) != NULL;
    for (unsigned field = 0; opened && field < FIELD_COUNT; field++)
        opened = (deaths->fields[field] = sinsp_field(pipeline->sinsp, FIELD_NAMES[field], error)) != NULL;
    if (opened && (deaths->consumer = sinsp_pipeline_add(pipeline, &calls, deaths, before, error)))
        return deaths;
    close_finder(deaths);
    return NULL;
}

const struct finder DEATH_FINDER = {open_finder, close_finder, clear, find};
