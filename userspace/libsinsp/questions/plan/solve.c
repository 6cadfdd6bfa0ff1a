/* Decides which events the readers want, and what else the fields that they read depend on. */
#include "model/requests/tracker.h"
#include "questions/fields/io.h"
#include "questions/fields/params.h"
#include "questions/plan/plan.h"
#include "questions/plan/stacks.h"
#include "questions/plan/sums.h"

#include <stdlib.h>

/* Counters are left out: a recording holds them only in the events that it keeps. */
#define NEEDS_OF_RECORDING (NEED_FD_TABLE | NEED_CWD | NEED_CREDENTIALS | NEED_PAYLOAD | NEED_ENTER)
#define NEEDS_OF_TRIGGER ((NEEDS_OF_RECORDING & ~NEED_FD_TABLE) | NEED_FDS)

/* One reader's interest in one type. */
struct interest {
    struct sinsp_plan *plan;
    unsigned type;
    const struct scap_type_info *info;
    struct condition condition;
    unsigned needs; /* enum field_need: those that have been met */
};

static void add_all(struct condition *condition, const struct condition *more)
{
    for (unsigned at = 0; at < more->count; at++)
        condition_add(condition, &more->terms[at]);
}

static void track_everywhere(struct sinsp_plan *plan, enum tracked part, const char *cause)
{
    struct tracking *tracking = &plan->tracking[part];
    condition_add(&tracking->whose, &term_always);
    if (!tracking->cause)
        tracking->cause = cause;
}

/* Any process that shares a datagram socket can change its peer with each message, so all are followed. */
static void track_peers(struct sinsp_plan *plan, unsigned classes, const char *cause)
{
    struct tracking *tracking = &plan->tracking[TRACK_PEERS];
    condition_add(&tracking->whose,
                  &(struct term){.outcomes = SCAP_ANY_OUTCOME, .fd_classes = classes & DATAGRAM_CLASSES});
    if (!tracking->cause)
        tracking->cause = cause;
}

static bool names_living_processes(const struct sinsp *sinsp, struct membership pids)
{
    if (!pids.check || pids.negated)
        return false;
    for (uint32_t i = 0; i < pids.check->constant_count; i++)
        if (plan_knows_is_dead(sinsp, pids.check->constants[i].value.number))
            return false;
    return true;
}

/*
 * Descriptors are tracked in every process unless the filter names pids: any process can get the wanted name
 * or user through an exec, which keeps its descriptors. `own_class` limits the tracking to the classes that
 * the reader's filter lets through.
 */
static void track_descriptors(const struct interest *interest, enum tracked part, bool own_class,
                              const char *cause)
{
    struct tracking *tracking = &interest->plan->tracking[part];
    for (unsigned at = 0; at < interest->condition.count; at++) {
        const struct term *wanted = &interest->condition.terms[at];
        struct term term = term_always;
        if (names_living_processes(interest->plan->sinsp, wanted->members[SUBJECT_PID]))
            term.members[SUBJECT_PID] = wanted->members[SUBJECT_PID];
        if (own_class)
            term.fd_classes = (uint8_t)(interest->info->flags & SCAP_TYPE_CREATES_FD
                                            ? effect_of(interest->info)->made_classes
                                            : wanted->fd_classes);
        condition_add(&tracking->whose, &term);
        if (term_tests_thread(&term))
            track_peers(interest->plan, term.fd_classes, cause);
        if (term.fd_classes & SCAP_CLASS_NOT_SOCKET) /* a relative path makes a file's name */
            track_everywhere(interest->plan, TRACK_DIRECTORIES, cause);
    }
    if (!tracking->cause)
        tracking->cause = cause;
}

static void want_enter(const struct interest *interest)
{
    struct decision *enter = &interest->plan->decisions[interest->type - 1];
    enter->for_exit = true;
    for (unsigned at = 0; at < interest->condition.count; at++) {
        struct term term = interest->condition.terms[at];
        term.outcomes = SCAP_ANY_OUTCOME;
        if (interest->needs & NEED_SCHEDULE) /* a held enter would come after the call's offcpu events */
            term.least_duration = 0;
        condition_add(&enter->deliver, &term);
    }
}

/* For the threads whose events can meet the condition. */
static void want_schedule(struct sinsp_plan *plan, const struct condition *condition, const char *cause)
{
    static const uint16_t types[] = {SCAP_OFFCPU_ENTER, SCAP_TCPINFO_ENTER};
    for (size_t i = 0; i < sizeof types / sizeof *types; i++) {
        struct decision *decision = &plan->decisions[types[i]];
        for (unsigned at = 0; at < condition->count; at++) {
            struct term term = term_always;
            memcpy(term.members, condition->terms[at].members, sizeof term.members);
            condition_add(&decision->deliver, &term);
        }
        if (!decision->reader)
            decision->reader = cause;
    }
}

/* A recording that keeps context switches, as one of whole processes does, keeps the scheduler's facts too.
 */
static void record_schedule(struct sinsp_plan *plan)
{
    if (!plan->decisions[SCAP_SWITCH_ENTER].deliver.count)
        return;
    for (unsigned type = 0; type < SCAP_TYPE_LIMIT; type++)
        if (plan_has_type(type) &&
            (scap_type_info(type)->flags & SCAP_TYPE_SYSCALL || type == SCAP_SWITCH_ENTER))
            want_schedule(plan, &plan->decisions[type].deliver, "the recording");
}

/* Whatever the outcome, and whatever the call has made of its descriptor. */
static void want_exit(const struct interest *interest)
{
    for (unsigned at = 0; at < interest->condition.count; at++) {
        struct term term = interest->condition.terms[at];
        term.outcomes = SCAP_ANY_OUTCOME;
        term.fd_classes = term_always.fd_classes;
        condition_add(&interest->plan->decisions[interest->type + 1].deliver, &term);
    }
}

/* What rendering a type's parameters takes. */
static unsigned needs_of_params(const struct scap_type_info *info)
{
    unsigned needs = 0, descriptors = 0;
    for (const struct scap_param_info *param = info->params; param < info->params + info->param_count;
         param++) {
        if (param->type == SCAP_FD)
            descriptors++;
        else if (param->type == SCAP_FDLIST)
            needs |= NEED_FD_TABLE;
        else if (param->type == SCAP_FSPATH || param->type == SCAP_FSRELPATH)
            needs |= NEED_CWD;
        else if (param->type == SCAP_BYTEBUF || (param->needs_payload && !param->unlisted))
            needs |= NEED_PAYLOAD;
    }
    bool all_of_one_class =
        descriptors == 1 || info->effect == SCAP_EFFECT_OPEN || info->effect == SCAP_EFFECT_ACCEPT;
    if (descriptors)
        needs |= all_of_one_class ? NEED_FDS : NEED_FD_TABLE;
    return needs;
}

static void meet_needs(struct interest *interest, unsigned needs, const char *cause)
{
    if (needs & NEED_PARAMS)
        needs |= needs_of_params(interest->info);
    if (needs & NEED_OUTPUT_TIME && interest->plan->sinsp->options.time_mode == SINSP_TIME_LATENCY)
        needs |= NEED_ENTER;
    if (!type_has_fd(interest->info))
        needs &= ~(unsigned)NEED_FDS;
    needs &= ~interest->needs;
    interest->needs |= needs;

    struct sinsp_plan *plan = interest->plan;
    if (needs & (NEED_FDS | NEED_FD_TABLE))
        track_descriptors(interest, TRACK_DESCRIPTORS, !(needs & NEED_FD_TABLE), cause);
    if (needs & NEED_CWD)
        track_everywhere(plan, TRACK_DIRECTORIES, cause);
    if (needs & NEED_CREDENTIALS)
        track_everywhere(plan, TRACK_CREDENTIALS, cause);
    if (needs & NEED_COUNTERS)
        track_everywhere(plan, TRACK_COUNTERS, cause);
    if (needs & NEED_PAYLOAD)
        add_all(&plan->decisions[interest->type].payload, &interest->condition);
    if (needs & NEED_SCHEDULE)
        want_schedule(plan, &interest->condition, cause);
    if ((needs & (NEED_ENTER | NEED_SCHEDULE)) && scap_type_is_exit(interest->type))
        want_enter(interest);
}

static void meet_field(struct interest *interest, const struct sinsp_field *field)
{
    if (!field || !field_may_exist(field, interest->type))
        return;
    meet_needs(interest, field->row->needs, field->text);

    const struct scap_type_info *info = interest->info;
    bool settles_connect =
        info->effect == SCAP_EFFECT_CONNECT || (info->flags & (SCAP_TYPE_READS_FD | SCAP_TYPE_WRITES_FD));
    if (field->row->needs & NEED_CONNECTS && !(settles_connect && scap_type_is_exit(interest->type)))
        track_descriptors(interest, TRACK_CONNECTS, true, field->text);
}

/* The parts of a filter that the type alone decides are never evaluated, and need nothing. */
static void meet_expr(struct interest *interest, const struct expr *expr)
{
    if (expr_verdict(expr, interest->type) != VERDICT_MAYBE && !expr->stateful)
        return;
    if (expr->kind == EXPR_CHECK) {
        meet_field(interest, expr->check.field);
        meet_field(interest, expr->check.other);
    }
    for (uint32_t i = 0; i < expr->child_count; i++)
        meet_expr(interest, expr->children[i]);
}

/* False at a filter that has to see whatever reaches it, so that those after it may not narrow the events. */
static bool narrow_by(struct interest *interest, const struct pointers *filters)
{
    for (size_t i = 0; i < filters->count && interest->condition.count; i++) {
        const struct expr *expr = filters->items[i];
        if (expr->stateful)
            return false;
        struct condition passing = condition_of_expr(expr, interest->type);
        interest->condition = condition_both(&interest->condition, &passing);
    }
    return true;
}

static void meet_filters(struct interest *interest, const struct pointers *filters)
{
    for (size_t i = 0; i < filters->count; i++)
        meet_expr(interest, filters->items[i]);
}

static void deliver_to(struct decision *decision, const struct sinsp_reader *reader,
                       const struct condition *condition)
{
    add_all(&decision->deliver, condition);
    decision->several_readers = decision->reader != NULL;
    if (!decision->reader)
        decision->reader = reader->name;
}

/*
 * Requests are made of all that moves on their sockets. One thread may read a request and another answer it,
 * so the tests that tell a process's threads apart are left to userspace.
 */
static void add_sources_of_requests(const struct interest *requests, const struct sinsp_reader *reader)
{
    struct condition moves = {0};
    for (unsigned at = 0; at < requests->condition.count; at++) {
        struct term term = requests->condition.terms[at];
        term.members[SUBJECT_TID] = term.members[SUBJECT_NAME] = (struct membership){0};
        term.outcomes = SCAP_SUCCEEDED;
        condition_add(&moves, &term);
    }
    for (unsigned type = 0; type < SCAP_TYPE_LIMIT; type++) {
        if (!plan_has_type(type) || !type_carries_requests(scap_type_info(type)))
            continue;
        struct interest source = {requests->plan, type, scap_type_info(type), moves, 0};
        deliver_to(&source.plan->decisions[type], reader, &moves);
        meet_needs(&source, NEED_FDS | NEED_PAYLOAD, "requests");
    }
}

static void add_reader(struct sinsp_plan *plan, const struct sinsp_reader *reader, unsigned type)
{
    struct interest interest = {plan, type, scap_type_info(type), condition_of_term(&term_always), 0};
    if (!reader_covers(reader, type))
        return;
    if (type_is_made_from_payloads(type))
        interest.condition.terms[0].fd_classes = REQUEST_CLASSES;
    bool is_plain = narrow_by(&interest, &plan->filters) && narrow_by(&interest, &reader->filters);
    if (!interest.condition.count ||
        (is_plain && reader->skips_internal && (interest.info->flags & SCAP_TYPE_INTERNAL)))
        return;

    deliver_to(&plan->decisions[type], reader, &interest.condition);
    if (reader->follows_calls && (interest.info->flags & SCAP_TYPE_SYSCALL) && !scap_type_is_exit(type))
        want_exit(&interest);
    if (type_is_made_from_payloads(type))
        add_sources_of_requests(&interest, reader);
    meet_filters(&interest, &plan->filters);
    meet_filters(&interest, &reader->filters);
    for (size_t i = 0; i < reader->fields.count; i++)
        meet_field(&interest, reader->fields.items[i]);
    unsigned shed = plan->sinsp->shedding.asked ? NEED_PAYLOAD : 0;
    if (plan->recording || reader->reads_anything)
        meet_needs(&interest, (reader->only_triggers ? NEEDS_OF_TRIGGER : NEEDS_OF_RECORDING) & ~shed,
                   plan->recording ? "the recording" : reader->name);
}

/* Of the reader's events, those that also pass the filter for stacks get one. */
static void add_stacks(struct sinsp_plan *plan, const struct sinsp_reader *reader)
{
    unsigned needs = reader_stack_needs(reader);
    const void *filter = plan_stack_filter(plan);
    const struct pointers chosen = {&filter, filter != NULL};
    for (unsigned type = 0; needs && type < SCAP_TYPE_LIMIT; type++) {
        if (!type_can_have_stack(type))
            continue;
        struct interest interest = {plan, type, scap_type_info(type), condition_of_term(&term_always), 0};
        if (narrow_by(&interest, &plan->filters) && narrow_by(&interest, &reader->filters))
            narrow_by(&interest, &chosen);
        if (!interest.condition.count)
            continue;
        meet_filters(&interest, &chosen);
        add_all(&plan->decisions[type].stack, &interest.condition);
        plan->stack_needs |= needs;
    }
}

/* The parts that kernel_sum_passes() tests. */
static void meet_steady_parts(struct interest *interest, const struct expr *expr)
{
    if (expr_is_steady(expr))
        meet_expr(interest, expr);
    else
        for (uint32_t i = 0; expr->kind == EXPR_AND && i < expr->child_count; i++)
            meet_steady_parts(interest, expr->children[i]);
}

/* Every call in a sum has the same thread, so any of them serves to work out the tests and the needs. */
static void add_reader_of_sums(struct sinsp_plan *plan, const struct sinsp_reader *reader)
{
    struct interest interest = {plan, SCAP_READ_EXIT, scap_type_info(SCAP_READ_EXIT),
                                condition_of_term(&term_always), 0};
    narrow_by(&interest, &plan->filters);
    narrow_by(&interest, &reader->filters);
    plan->sums_files |= kernel_sum_of(reader->filter_of_sum) == SUM_OF_FILES;
    deliver_to(&plan->decisions[SCAP_NETBYTES_ENTER], reader, &interest.condition);

    meet_filters(&interest, &plan->filters);
    for (size_t i = 0; i < reader->filters.count; i++)
        if (reader->filters.items[i] != reader->filter_of_sum)
            meet_expr(&interest, reader->filters.items[i]);
    meet_steady_parts(&interest, reader->filter_of_sum);
    for (size_t i = 0; i < reader->fields.count; i++)
        meet_field(&interest, reader->fields.items[i]);
}

/* Shedding comes after the tables' needs have been worked out, so that it changes none of them. */
static void shed_all_but_vital_readers(struct sinsp_plan *plan)
{
    plan_shed(plan, plan->sinsp->shedding.asked);
    for (const struct sinsp_reader *reader = plan->readers; reader; reader = reader->next)
        for (unsigned type = 0; reader->is_vital && type < SCAP_TYPE_LIMIT; type++)
            if (plan_has_type(type))
                add_reader(plan, reader, type);
}

/* They are taken only with an open's payload. */
static void want_kernel_paths(struct sinsp_plan *plan)
{
    for (unsigned type = 1; type < SCAP_TYPE_LIMIT; type += 2)
        if (plan_has_type(type) && scap_type_info(type)->effect == SCAP_EFFECT_OPEN)
            add_all(&plan->decisions[type].payload, &plan->decisions[type].deliver);
}

static bool solve(struct sinsp_plan *plan, bool with_sums)
{
    free(plan->decisions);
    plan->sums_files = false;
    memset(plan->tracking, 0, sizeof plan->tracking);
    plan->stack_needs = 0;
    plan->decisions = calloc(SCAP_TYPE_LIMIT, sizeof *plan->decisions);
    if (!plan->decisions)
        return false;
    if (plan->recording)
        track_everywhere(plan, TRACK_CPU_TIME, "the recording");

    for (const struct sinsp_reader *reader = plan->readers; reader; reader = reader->next) {
        if (with_sums && reader_takes_sums(reader)) {
            add_reader_of_sums(plan, reader);
            continue;
        }
        for (unsigned type = 0; type < SCAP_TYPE_LIMIT; type++)
            if (plan_has_type(type))
                add_reader(plan, reader, type);
        add_stacks(plan, reader);
        if (reader->only_asks) { /* its fields have not been looked at */
            struct condition always = condition_of_term(&term_always);
            want_schedule(plan, &always, reader->name);
        }
        for (unsigned part = 0; reader->reads_anything && part < TRACK_THREADS; part++)
            track_everywhere(plan, part, reader->name);
    }
    if (plan->recording)
        record_schedule(plan);
    if (plan->sinsp->shedding.asked)
        shed_all_but_vital_readers(plan);
    track_everywhere(plan, TRACK_THREADS, NULL);
    plan_add_state_events(plan);
    for (const struct sinsp_reader *reader = plan->readers; reader; reader = reader->next)
        if (reader->follows_calls)
            want_kernel_paths(plan);
    return true;
}

bool plan_solve(struct sinsp_plan *plan)
{
    if (!plan || plan->out_of_memory || !solve(plan, true))
        return false;
    /* A sum leaves out the calls that are delivered, and those need the descriptor tables after all. */
    return !plan->decisions[SCAP_NETBYTES_ENTER].reader || !plan_delivers_io(plan) || solve(plan, false);
}
