/* Turns the graph into rows, and each second takes note of the waits that will be worth telling once over. */
#include "consumers/stuck/graph.h"
#include "ground/text/append.h"
#include "model/parsers/parsers.h"
#include "pipeline/pipeline.h"

#include <stdlib.h>

#define ENDED_LIMIT 100

/* A row that owns its texts. */
struct kept_row {
    struct sinsp_stuck_row row;
    uint64_t since;
    uint64_t sure_duration; /* should it turn out to have ended: the last look may be a second old */
    struct sinsp_stuck_party others[OTHER_LIMIT];
    char texts[];
};

struct rows {
    struct kept_row **items;
    size_t count;
};

struct sinsp_stuck {
    struct sinsp_pipeline *pipeline;
    struct sinsp_consumer *consumer;
    struct sinsp_filter *blocked_events;
    struct sinsp_field *fd_name, *container_id, *container_name;
    struct rows noted; /* those that were stuck at the last tick */
    struct rows ended;
    struct sinsp_text texts; /* scratch */
    bool has_warned;
};

static void rows_free(struct rows *rows)
{
    while (rows->count)
        free(rows->items[--rows->count]);
    free((void *)rows->items);
    rows->items = NULL;
}

static int compare_rows(const void *one, const void *other)
{
    const struct sinsp_stuck_row *a = &(*(struct kept_row *const *)one)->row,
                                 *b = &(*(struct kept_row *const *)other)->row;
    if (a->level != b->level)
        return a->level > b->level ? -1 : 1;
    if (a->duration != b->duration)
        return a->duration > b->duration ? -1 : 1;
    return (a->who.tid > b->who.tid) - (a->who.tid < b->who.tid);
}

static void rows_sort(struct rows *rows)
{
    if (rows->count)
        qsort((void *)rows->items, rows->count, sizeof(struct kept_row *), compare_rows);
}

/* Filters and fields see a wait as the enter of its call, with no parameters. */
static struct sinsp_event event_of(struct sinsp *sinsp, const struct wait *wait, struct scap_event *raw)
{
    *raw = (struct scap_event){
        .time = wait->since, .tid = wait->thread->tid, .type = wait->call ? wait->type : SCAP_BLOCKED_ENTER};
    struct sinsp_event event = {.raw = raw,
                                .info = scap_type_info(raw->type),
                                .thread = wait->thread,
                                .stamp = next_serial(sinsp),
                                .sinsp = sinsp};
    event_set_fd(&event, wait->fd, wait->fd_number);
    return event;
}

static bool passes(const struct sinsp_stuck *stuck, const struct wait *wait)
{
    const struct sinsp_pipeline *pipeline = stuck->pipeline;
    struct scap_event raw;
    struct sinsp_event event = event_of(pipeline->sinsp, wait, &raw);
    return (!pipeline->filter || sinsp_filter_matches(pipeline->filter, &event)) &&
           (!pipeline->unsuppressed || sinsp_filter_matches(pipeline->unsuppressed, &event));
}

/* A circle is told by its first thread that passes the filter. */
static bool tells_circle(const struct sinsp_stuck *stuck, const struct wait *wait)
{
    const struct wait *other = wait->in_circle;
    while (other && other != wait && (other > wait || !passes(stuck, other)))
        other = other->in_circle;
    return other == wait;
}

static struct scap_bytes text_of_field(struct sinsp_field *field, struct sinsp_event *event)
{
    struct sinsp_value value;
    return sinsp_field_value(field, event, &value) ? value.bytes : NO_BYTES;
}

/* The texts are gathered in order, and each is given its address once they have their place. */
struct gathering {
    struct sinsp_text *texts;
    struct scap_bytes *targets[8 + OTHER_LIMIT];
    size_t count, end;
};

static void end_text(struct gathering *gathering, struct scap_bytes *target)
{
    target->size = gathering->texts->size - gathering->end;
    gathering->end = gathering->texts->size;
    gathering->targets[gathering->count++] = target;
}

static void copy_text(struct gathering *gathering, struct scap_bytes *target, struct scap_bytes text)
{
    text_bytes(gathering->texts, text.data, text.size);
    end_text(gathering, target);
}

static void gather_texts(struct sinsp_stuck *stuck, const struct wait_graph *graph, const struct wait *wait,
                         struct kept_row *kept, struct gathering *gathering)
{
    struct sinsp_stuck_row *row = &kept->row;
    struct scap_event raw;
    struct sinsp_event event = event_of(graph->sinsp, wait, &raw);
    copy_text(gathering, &row->who.name, wait->thread->comm);
    copy_text(gathering, &row->container_id, text_of_field(stuck->container_id, &event));
    copy_text(gathering, &row->container_name, text_of_field(stuck->container_name, &event));
    copy_text(gathering, &row->wait_channel,
              wait->blocked ? bytes_before(scap_event_param(wait->blocked, SCAP_BLOCKED_ENTER_wchan), '\0')
                            : NO_BYTES);
    wait_tell_object(wait, gathering->texts);
    end_text(gathering, &row->object);
    wait_tell_summary(graph, wait, gathering->texts);
    end_text(gathering, &row->summary);
    if (tells_circle(stuck, wait))
        wait_tell_circle(wait, gathering->texts);
    end_text(gathering, &row->circle);
    for (unsigned i = 0; i < wait->other_count; i++) {
        const struct party *party = &wait->others[i];
        const struct sinsp_thread *named =
            party->thread || !party->process ? party->thread : party->process->leader;
        kept->others[i] =
            (struct sinsp_stuck_party){.pid = party->pid, .tid = party->thread ? named->tid : 0};
        copy_text(gathering, &kept->others[i].name, named ? named->comm : NO_BYTES);
    }
}

static struct kept_row *make_row(struct sinsp_stuck *stuck, const struct wait_graph *graph,
                                 const struct wait *wait, uint64_t now)
{
    struct kept_row draft = {
        .row = {.who = {.pid = wait->thread->process->pid, .tid = wait->thread->tid},
                .level = wait_level(wait),
                .awaits = wait_word(wait),
                .awaits_reply = wait_is_for_reply(wait),
                .duration = now > wait->since ? now - wait->since : 0,
                .state = wait_state_word(wait),
                .call = bytes_of(wait->call ? wait->call->name : ""),
                .fd = wait->fd_number >= 0 ? wait->fd_number : -1,
                .other_count = wait->other_count},
        .since = wait->since,
    };
    uint64_t sure = wait->blocked ? now - SCAP_NS_PER_SECOND : now;
    if (wait->blocked && wait->blocked->time > sure)
        sure = wait->blocked->time;
    draft.sure_duration = sure > wait->since ? sure - wait->since : 0;
    struct gathering gathering = {.texts = &stuck->texts};
    stuck->texts.size = 0;
    gather_texts(stuck, graph, wait, &draft, &gathering);
    struct kept_row *kept = stuck->texts.failed ? NULL : malloc(sizeof *kept + stuck->texts.size);
    if (!kept)
        return NULL;
    const char *text = memcpy(kept->texts, stuck->texts.data, stuck->texts.size);
    for (size_t i = 0; i < gathering.count; text += gathering.targets[i++]->size)
        gathering.targets[i]->data = text;
    *kept = draft;
    kept->row.others = kept->others;
    return kept;
}

/* Moves the noted rows whose waits are over to the ended ones, of which the worst stay. */
static bool retire(struct sinsp_stuck *stuck, const struct wait_graph *graph)
{
    struct rows *noted = &stuck->noted, *ended = &stuck->ended;
    struct kept_row **items = (struct kept_row **)realloc(
        (void *)ended->items, (ended->count + noted->count + 1) * sizeof(struct kept_row *));
    if (!items)
        return false;
    ended->items = items;
    while (noted->count) {
        struct kept_row *kept = noted->items[--noted->count];
        const struct sinsp_thread *thread = tables_thread(graph->sinsp->tables, kept->row.who.tid);
        const struct wait *wait = thread ? graph_wait_of(graph, thread) : NULL;
        kept->row.has_ended = true;
        kept->row.duration = kept->sure_duration;
        if (wait && wait->since == kept->since)
            free(kept);
        else
            items[ended->count++] = kept;
    }
    rows_free(noted);
    rows_sort(ended);
    while (ended->count > ENDED_LIMIT)
        free(items[--ended->count]);
    return true;
}

static bool add_rows(struct sinsp_stuck *stuck, const struct wait_graph *graph, enum sinsp_stuck_level least,
                     uint64_t now, struct rows *rows)
{
    if (!(rows->items = (struct kept_row **)calloc(graph->count + 1, sizeof(struct kept_row *))))
        return false;
    for (const struct wait *wait = graph->waits; wait < graph->waits + graph->count; wait++) {
        if (wait_level(wait) < least || !passes(stuck, wait))
            continue;
        if (!(rows->items[rows->count] = make_row(stuck, graph, wait, now)))
            return false;
        rows->count++;
    }
    return true;
}

/* `present`, unless it is NULL, gets a row for every wait. */
static bool take_note(struct sinsp_stuck *stuck, struct rows *present)
{
    struct sinsp *sinsp = stuck->pipeline->sinsp;
    uint64_t now = sinsp_clock(sinsp) > sinsp->last_time ? sinsp_clock(sinsp) : sinsp->last_time;
    struct wait_graph graph;
    bool whole = graph_build(&graph, sinsp, now) && retire(stuck, &graph) &&
                 add_rows(stuck, &graph, SINSP_STUCK_STUCK, now, &stuck->noted) &&
                 (!present || add_rows(stuck, &graph, SINSP_STUCK_IDLE, now, present));
    if (whole && present && !stuck->has_warned && graph_blind_spot(&graph)) {
        sinsp_notice(sinsp, "%s", graph_blind_spot(&graph));
        stuck->has_warned = true;
    }
    free(graph.waits);
    return whole;
}

bool sinsp_stuck_visit(struct sinsp_stuck *stuck,
                       void (*visit)(void *context, const struct sinsp_stuck_row *row), void *context)
{
    struct rows present = {0};
    bool whole = take_note(stuck, &present);
    rows_sort(&present);
    for (size_t i = 0; whole && i < present.count; i++)
        visit(context, &present.items[i]->row);
    for (size_t i = 0; whole && i < stuck->ended.count; i++)
        visit(context, &stuck->ended.items[i]->row);
    rows_free(&present);
    return whole;
}

/* The other ends may be any process's, so the pipeline's filter is put off until the rows are made. */
static enum sinsp_intake declare(void *context, struct sinsp_plan *plan)
{
    const struct sinsp_stuck *stuck = context;
    struct sinsp_reader *reader = sinsp_plan_reader(plan, "the blocked threads");
    sinsp_reader_filter(reader, stuck->blocked_events);
    sinsp_reader_field(reader, stuck->fd_name);
    return SINSP_UNFILTERED_EVENTS;
}

static bool on_start(void *context, struct scap_error *error)
{
    struct sinsp_stuck *stuck = context;
    (void)error;
    rows_free(&stuck->noted);
    rows_free(&stuck->ended);
    stuck->has_warned = false;
    sinsp_consumer_set_timer(stuck->consumer, 0);
    return true;
}

/* Blocked events come together, with one time. Once they all have, the other ends are still as they were. */
static bool on_event(void *context, struct sinsp_event *event, struct scap_error *error)
{
    struct sinsp_stuck *stuck = context;
    (void)error;
    if (event->raw->type == SCAP_BLOCKED_ENTER)
        sinsp_consumer_set_timer(stuck->consumer,
                                 steady_clock_at(&stuck->pipeline->clock, event->raw->time) + 1);
    return true;
}

static bool on_tick(void *context, uint64_t now, struct sinsp_event *event, struct scap_error *error)
{
    struct sinsp_stuck *stuck = context;
    (void)event;
    sinsp_consumer_set_timer(stuck->consumer, now + SCAP_NS_PER_SECOND);
    return take_note(stuck, NULL) || scap_fail(error, "out of memory");
}

struct sinsp_stuck *sinsp_stuck_new(struct sinsp_pipeline *pipeline, struct sinsp_consumer *before,
                                    struct scap_error *error)
{
    static const struct sinsp_consumer_calls calls = {sizeof calls, .declare = declare, .start = on_start,
                                                      .event = on_event, .tick = on_tick};
    struct sinsp *sinsp = pipeline->sinsp;
    struct sinsp_stuck *stuck = calloc(1, sizeof *stuck);
    if (!stuck) {
        scap_fail(error, "out of memory");
        return NULL;
    }
    stuck->pipeline = pipeline;
    if (!(stuck->blocked_events = sinsp_filter_new(sinsp, "evt.type=blocked", error)) ||
        !(stuck->fd_name = sinsp_field(sinsp, "fd.name", error)) ||
        !(stuck->container_id = sinsp_field(sinsp, "container.id", error)) ||
        !(stuck->container_name = sinsp_field(sinsp, "container.name", error)) ||
        !(stuck->consumer = sinsp_pipeline_add(pipeline, &calls, stuck, before, error))) {
        sinsp_stuck_free(stuck);
        return NULL;
    }
    sinsp_consumer_set_timer(stuck->consumer, 0); /* in case the source has started */
    return stuck;
}

void sinsp_stuck_free(struct sinsp_stuck *stuck)
{
    if (!stuck)
        return;
    sinsp_consumer_remove(stuck->consumer);
    sinsp_filter_free(stuck->blocked_events);
    rows_free(&stuck->noted);
    rows_free(&stuck->ended);
    sinsp_text_free(&stuck->texts);
    free(stuck);
}
