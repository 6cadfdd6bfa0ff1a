/* From what the consumers declare to what the source delivers, and to who is called for each type of event.
 */
#include "model/requests/tracker.h"
#include "pipeline/pipeline.h"
#include "questions/plan/plan.h"
#include "questions/plan/stacks.h"

#include <stdlib.h>

/* Audiences are worked out as their types come. Doing all at once would take long with many rules. */
static const struct audience unknown_audience = {.is_unknown = true};

static const unsigned findings_taken[] = {
    [SINSP_PASSING_EVENTS] = FOUND_PASSING | FOUND_PASSING_TRANSFER,
    [SINSP_ANY_SIDE] = FOUND_PASSING | FOUND_PASSING_TRANSFER | FOUND_READ_SIDE | FOUND_WRITE_SIDE,
    [SINSP_EACH_SIDE] = FOUND_PASSING,
    [SINSP_UNFILTERED_EVENTS] = FOUND_UNSUPPRESSED,
    [SINSP_MARKED_EVENTS] = FOUND_MARKED,
};

void pipeline_forget_plan(struct sinsp_pipeline *pipeline)
{
    for (unsigned type = 0; type < SCAP_TYPE_LIMIT; type++) {
        if (pipeline->audiences[type] != &unknown_audience)
            free((struct audience *)pipeline->audiences[type]);
        pipeline->audiences[type] = &unknown_audience;
        stream_allow_skipping(pipeline->sinsp, type, false);
    }
    sinsp_plan_free(pipeline->plan);
    pipeline->plan = NULL;
    free(pipeline->copiers);
    pipeline->copiers = NULL;
}

static void declare(struct sinsp_consumer *consumer)
{
    struct sinsp_plan *plan = consumer->pipeline->plan;
    struct sinsp_reader **first = plan->last_reader;
    consumer->intake =
        consumer->calls.declare ? consumer->calls.declare(consumer->context, plan) : SINSP_PASSING_EVENTS;
    consumer->takes = consumer->calls.event ? findings_taken[consumer->intake] : 0;
    consumer->takes |= consumer->also_takes_marked ? FOUND_MARKED : 0;
    consumer->readers = *first;
    consumer->reader_count = 0;
    for (struct sinsp_reader *reader = *first; reader; reader = reader->next) {
        if (consumer->intake != SINSP_UNFILTERED_EVENTS)
            reader_put_filter_first(reader, consumer->pipeline->filter);
        reader->only_asks = consumer->pipeline->options.no_pushdown;
        consumer->reader_count++;
    }
}

static bool takes_no_events(const struct sinsp_pipeline *pipeline)
{
    const struct sinsp_consumer *consumer = pipeline->consumers;
    while (consumer && !consumer->calls.event)
        consumer = consumer->next;
    return !consumer;
}

bool pipeline_declare(struct sinsp_pipeline *pipeline)
{
    const struct sinsp_pipeline_options *options = &pipeline->options;
    pipeline_forget_plan(pipeline);
    struct sinsp_plan *plan = pipeline->plan = sinsp_plan_new(pipeline->sinsp);
    if (!plan)
        return false;
    if (options->no_pushdown)
        sinsp_reader_anything(sinsp_plan_reader(plan, "--no-pushdown"));
    for (struct sinsp_consumer *consumer = pipeline->consumers; consumer; consumer = consumer->next)
        declare(consumer);
    pipeline->must_replan = false;
    pipeline->has_limits = options->event_limit || (options->seconds_limit && !pipeline->is_live);

    pipeline->counting_reader = NULL;
    if (options->no_pushdown)
        return !plan->out_of_memory;
    if (pipeline->has_limits || (options->exact_counts && !pipeline->is_live) || takes_no_events(pipeline)) {
        struct sinsp_reader *reader = sinsp_plan_reader(plan, "the count of events");
        sinsp_reader_filter(reader, options->limits_ignore_filter ? NULL : pipeline->filter);
        pipeline->counting_reader = reader;
    }
    if (!options->exact_counts)
        sinsp_plan_filter(plan, pipeline->unsuppressed);
    return !plan->out_of_memory;
}

static struct audience *new_audience(const struct sinsp_pipeline *pipeline)
{
    size_t room = 2; /* for the maker of requests, and the NULL */
    for (struct sinsp_consumer *consumer = pipeline->consumers; consumer; consumer = consumer->next)
        room++;
    return calloc(1, sizeof(struct audience) + room * sizeof(struct sinsp_consumer *));
}

/* A consumer can be given events in runs only if none has to be tested or counted on the way. */
static bool find_copiers(struct sinsp_pipeline *pipeline)
{
    bool takes_all = !pipeline->filter && !pipeline->unsuppressed && !pipeline->has_limits &&
                     !pipeline->options.no_pushdown;
    size_t count = 0;
    for (struct sinsp_consumer *consumer = pipeline->consumers; consumer; consumer = consumer->next) {
        consumer->copies_raw =
            takes_all && consumer->calls.raw_events && consumer->intake != SINSP_MARKED_EVENTS;
        if (!consumer->copies_raw)
            continue;
        if (!pipeline->copiers && !(pipeline->copiers = new_audience(pipeline)))
            return false;
        pipeline->copiers->consumers[count++] = consumer;
    }
    return true;
}

static bool needs_descriptors(const struct sinsp_pipeline *pipeline)
{
    for (struct sinsp_consumer *consumer = pipeline->consumers; consumer; consumer = consumer->next)
        if (!consumer->copies_raw && (consumer->calls.event || consumer->calls.declare))
            return true;
    return !pipeline->copiers || plan_stack_filter(pipeline->plan);
}

bool pipeline_plan(struct sinsp_pipeline *pipeline, struct scap_error *error)
{
    if (!pipeline_declare(pipeline) || !find_copiers(pipeline))
        return scap_fail(error, "out of memory");
    stream_follow_descriptors(pipeline->sinsp, needs_descriptors(pipeline));
    return requests_plan(pipeline, error) && pipeline_plan_packs(pipeline, error) &&
           sinsp_plan_apply(pipeline->plan, error);
}

/* Without push-down everything is offered, but for the private types, which still have to be asked for. */
static bool offers_to_all(const struct sinsp_pipeline *pipeline, unsigned type)
{
    return pipeline->options.no_pushdown && !(scap_type_info(type)->flags & SCAP_TYPE_PRIVATE);
}

static bool reads_type(const struct sinsp_consumer *consumer, unsigned type)
{
    if (!consumer->calls.event)
        return false;
    if (offers_to_all(consumer->pipeline, type) || consumer->copies_raw)
        return true;
    const struct sinsp_reader *reader = consumer->readers;
    for (size_t i = 0; i < consumer->reader_count; i++, reader = reader->next)
        if (reader_may_see(reader, type))
            return true;
    return false;
}

/* Whether the pipeline has to look at such events even if no consumer does. */
static bool counts_type(const struct sinsp_pipeline *pipeline, unsigned type)
{
    return offers_to_all(pipeline, type) || (pipeline->unsuppressed && pipeline->options.exact_counts) ||
           (pipeline->counting_reader && !pipeline->copiers &&
            reader_may_see(pipeline->counting_reader, type));
}

static bool make_audience(struct sinsp_pipeline *pipeline, unsigned type)
{
    const struct scap_type_info *info = scap_type_info(type);
    struct audience *audience = new_audience(pipeline);
    if (!audience)
        return false;
    audience->is_transfer = type_is_transfer(info) && scap_type_is_exit(type);
    bool may_be_hidden = stream_parses(pipeline->sinsp, type) || (info->flags & SCAP_TYPE_INTERNAL);
    bool is_needed = counts_type(pipeline, type), sees_rejected = pipeline->options.limits_ignore_filter;

    size_t count = 0;
    for (struct sinsp_consumer *consumer = pipeline->consumers; consumer; consumer = consumer->next) {
        bool takes_hidden = consumer->calls.hidden_event && may_be_hidden;
        bool may_take = consumer->intake == SINSP_MARKED_EVENTS
                            ? is_needed
                            : (is_needed && consumer->also_takes_marked) || reads_type(consumer, type);
        if (!may_take && !takes_hidden)
            continue;
        audience->consumers[count++] = consumer;
        audience->needs_sides |= audience->is_transfer && may_take &&
                                 (consumer->intake == SINSP_ANY_SIDE || consumer->intake == SINSP_EACH_SIDE);
        is_needed |= !consumer->copies_raw;
        sees_rejected |= takes_hidden || audience->needs_sides || consumer->intake == SINSP_UNFILTERED_EVENTS;
    }
    if (requests_take_type(pipeline, info)) {
        audience->consumers[count] = &pipeline->requests.consumer;
        is_needed = sees_rejected = true;
    }
    audience->may_repeat = pipeline->requests.tracker && type_is_made_from_payloads(type);
    audience->screen = sees_rejected || pipeline->unsuppressed ? NULL : pipeline->filter;
    audience->is_plain = audience->screen == pipeline->filter && !audience->is_transfer &&
                         !audience->may_repeat && !pipeline->unsuppressed && !pipeline->has_limits &&
                         !pipeline->copiers;
    audience->least_latency = pipeline->copiers ? audience_least_latency(audience, type) : 0;
    pipeline->audiences[type] = is_needed ? audience : NULL;
    if (!is_needed)
        free(audience);
    return true;
}

bool pipeline_find_audience(struct sinsp_pipeline *pipeline, unsigned type)
{
    unsigned enter = type & ~1U, exit = type | 1;
    if (!(scap_type_info(type)->flags & SCAP_TYPE_SYSCALL) || !scap_type_info(enter) || !scap_type_info(exit))
        return make_audience(pipeline, type);
    if (!make_audience(pipeline, enter) || !make_audience(pipeline, exit))
        return false;
    stream_allow_skipping(pipeline->sinsp, enter, !pipeline->audiences[enter] && !pipeline->audiences[exit]);
    return true;
}
