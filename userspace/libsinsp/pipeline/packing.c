/* Which calls can be spared the consumers' filters, and even their decoding, because they were quick. */
#include "model/parsers/parsers.h"
#include "pipeline/pipeline.h"
#include "questions/plan/plan.h"
#include "questions/plan/stacks.h"

#include <scap/clip.h>

#include <stdlib.h>

static uint64_t lesser(uint64_t one, uint64_t other)
{
    return one < other ? one : other;
}

/* UINT64_MAX if it sees no event of the type. */
static uint64_t least_latency_of(const struct sinsp_reader *reader, unsigned type)
{
    if (!reader_may_see(reader, type))
        return UINT64_MAX;
    struct condition condition = condition_of_term(&term_always);
    for (size_t i = 0; i < reader->filters.count; i++) {
        const struct expr *expr = reader->filters.items[i];
        if (expr->stateful)
            break;
        struct condition passing = condition_of_expr(expr, type);
        condition = condition_both(&condition, &passing);
    }
    uint64_t least = UINT64_MAX;
    for (unsigned at = 0; at < condition.count; at++)
        least = lesser(least, condition.terms[at].least_duration);
    return least;
}

uint64_t audience_least_latency(const struct audience *audience, unsigned type)
{
    if (!plan_has_type(type) || (scap_type_info(type)->flags & SCAP_TYPE_PRIVATE))
        return 0;
    uint64_t least = UINT64_MAX;
    for (struct sinsp_consumer *const *each = audience->consumers; *each; each++) {
        const struct sinsp_consumer *consumer = *each;
        if (consumer->copies_raw)
            continue;
        if (consumer->calls.hidden_event || !consumer->reader_count)
            return 0;
        const struct sinsp_reader *reader = consumer->readers;
        for (size_t i = 0; least && i < consumer->reader_count; i++, reader = reader->next)
            least = lesser(least, least_latency_of(reader, type));
    }
    return least;
}

/* libscap packs none of the few such calls that change a descriptor, and parse_pack() follows plain I/O. */
static bool leaves_tables_alone(const struct sinsp *sinsp, unsigned exit_type)
{
    const struct type_handling *handling = &sinsp->handling[exit_type];
    return !handling->parse || handling->parse == parse_plain_io ||
           (handling->info->flags & SCAP_TYPE_SELDOM_CHANGES);
}

static bool all_copiers_take_packs(const struct sinsp_pipeline *pipeline)
{
    struct sinsp_consumer *const *each = pipeline->copiers->consumers;
    while (*each && (*each)->takes_packs)
        each++;
    return !*each;
}

bool pipeline_plan_packs(struct sinsp_pipeline *pipeline, struct scap_error *error)
{
    struct sinsp *sinsp = pipeline->sinsp;
    /* A stack is given to the event that follows it, which has to be decoded for that. */
    if (!pipeline->is_live || !pipeline->copiers || !all_copiers_take_packs(pipeline) ||
        plan_takes_stacks(pipeline->plan)) {
        scap_pack_calls(sinsp->scap, NULL);
        return true;
    }
    uint64_t *quick_ns = calloc(SCAP_TYPE_LIMIT, sizeof *quick_ns);
    bool has_memory = quick_ns != NULL;
    for (unsigned type = 0; has_memory && type < SCAP_TYPE_LIMIT; type += 2) {
        if (!plan_has_type(type) || !(scap_type_info(type)->flags & SCAP_TYPE_SYSCALL) ||
            !scap_type_info(type + 1) || !leaves_tables_alone(sinsp, type + 1) ||
            !(has_memory = pipeline_find_audience(pipeline, type)))
            continue;
        const struct audience *enter = pipeline->audiences[type], *exit = pipeline->audiences[type + 1];
        if (!enter || enter->least_latency == UINT64_MAX)
            quick_ns[type] = exit ? exit->least_latency : UINT64_MAX;
    }
    scap_pack_calls(sinsp->scap, has_memory ? quick_ns : NULL);
    free(quick_ns);
    return has_memory || scap_fail(error, "out of memory");
}
