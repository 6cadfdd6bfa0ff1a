/*
 * A token bucket of processor time. When it runs dry, the plan goes a step deeper until the cost fits. What
 * is shed cannot be seen, so the only way to learn that the load has gone is to try taking everything again.
 * Those trials are paid for from the bucket too.
 */
#include "model/state/snapshot.h"
#include "pipeline/pipeline.h"

#include <sinsp/budget.h>

#include <stdlib.h>
#include <time.h>

#define BUCKET_SECONDS 1
#define LEAST_SPAN_NS (SCAP_NS_PER_SECOND / 100) /* between two readings */
/* The wait before a trial doubles with each that fails. */
#define LEAST_PATIENCE (2 * SCAP_NS_PER_SECOND)
#define MOST_PATIENCE (32 * SCAP_NS_PER_SECOND)
/* A trial has succeeded once it has lasted this long. */
#define TRIAL_NS (3 * SCAP_NS_PER_SECOND)
/* What an event costs when the probes only time it, as a share of its whole cost. */
#define TIMING_SHARE 0.4
/* No capture spends more than this share of its cost on payloads. */
#define PAYLOAD_SHARE 0.5

struct reading {
    uint64_t time, events;
    uint64_t cpu, loop_cpu; /* of the process, and of this thread */
};

struct sinsp_budget {
    struct sinsp_pipeline *pipeline;
    double percent;
    struct sinsp_budget_stats stats;
    struct reading last;

    double credit;       /* in nanoseconds */
    double whole_rate;   /* events a nanosecond, when none were last being shed */
    uint64_t changed_at; /* of the step */
    bool has_caught_up;  /* by the last reading, all events from before that change had been read */
    uint64_t patience;
    enum sinsp_shedding told;
};

/* In processors. */
static double allowed_cost(const struct sinsp_budget *budget)
{
    uint32_t cpus = sinsp_machine(budget->pipeline->sinsp)->cpus;
    return budget->percent / 100 * (cpus ? cpus : 1);
}

static struct reading take_reading(const struct sinsp_budget *budget, uint64_t *event_cost)
{
    struct scap_stats stats = {.size = sizeof stats};
    sinsp_stats(budget->pipeline->sinsp, &stats);
    *event_cost = stats.event_cost;
    struct timespec loop;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &loop);
    return (struct reading){monotonic_clock(), stats.delivered + stats.dropped,
                            (uint64_t)clock() * (SCAP_NS_PER_SECOND / CLOCKS_PER_SEC),
                            (uint64_t)loop.tv_sec * SCAP_NS_PER_SECOND + (uint64_t)loop.tv_nsec};
}

/* The nanoseconds spent since the last reading. Calls that are only timed are taken to go on at their old
 * rate. */
static double measure(struct sinsp_budget *budget, struct reading now, uint64_t event_cost)
{
    enum sinsp_shedding step = budget->pipeline->sinsp->shedding.asked;
    double span = (double)(now.time - budget->last.time), events = (double)(now.events - budget->last.events);
    double timed = 0;
    if (step < SINSP_SHED_QUICK_IO)
        budget->whole_rate = events / span;
    else if (step < SINSP_SHED_CALLS && budget->whole_rate * span > events)
        timed = budget->whole_rate * span - events;
    double probes = (events + timed * TIMING_SHARE) * (double)event_cost;
    budget->stats.probe_ns += (uint64_t)probes;
    budget->stats.cpu_ns += now.cpu - budget->last.cpu;
    return probes + (double)(now.cpu - budget->last.cpu);
}

/* Passes over the steps that cannot be enough. */
static enum sinsp_shedding deeper_step(const struct sinsp_budget *budget, double cost, uint64_t event_cost)
{
    enum sinsp_shedding step = budget->pipeline->sinsp->shedding.asked + 1;
    if (step == SINSP_SHED_PAYLOADS && cost * (1 - PAYLOAD_SHARE) <= allowed_cost(budget))
        return step;
    if (budget->whole_rate * TIMING_SHARE * (double)event_cost > allowed_cost(budget))
        return SINSP_SHED_CALLS;
    return step < SINSP_SHED_QUICK_IO ? SINSP_SHED_QUICK_IO : step;
}

static void change_step(struct sinsp_budget *budget, enum sinsp_shedding step, uint64_t now)
{
    struct shedding *shedding = &budget->pipeline->sinsp->shedding;
    if (shedding->asked == SINSP_SHED_NOTHING) {
        bool has_failed = budget->patience && now - budget->changed_at < TRIAL_NS;
        budget->patience = has_failed ? 2 * budget->patience : LEAST_PATIENCE;
        budget->patience = budget->patience < MOST_PATIENCE ? budget->patience : MOST_PATIENCE;
    }
    budget->stats.step = shedding->asked = step;
    budget->changed_at = now;
    budget->has_caught_up = false;
    sinsp_pipeline_replan(budget->pipeline);
}

/* Shedding is told at once. A recovery waits until it is true of the events, and on stderr until it has
 * lasted. */
static void tell(struct sinsp_budget *budget, uint64_t now, double cost)
{
    struct sinsp *sinsp = budget->pipeline->sinsp;
    enum sinsp_shedding step = sinsp->shedding.asked;
    if (step > sinsp->shedding.stated || (step < sinsp->shedding.stated && budget->has_caught_up))
        shedding_state(sinsp, step);
    if (step == budget->told || (step < budget->told && now - budget->changed_at < TRIAL_NS))
        return;
    if (step > budget->told)
        sinsp_notice(
            sinsp, "tracing takes %.1f%% of the machine, past its budget of %g%%: now leaving out %s",
            cost / allowed_cost(budget) * budget->percent, budget->percent, sinsp_shedding_text(step));
    else
        sinsp_notice(sinsp, "tracing is within its budget again: now leaving out %s",
                     sinsp_shedding_text(step));
    budget->told = step;
}

/* How long ago the events that are being read happened. */
static uint64_t backlog_of(const struct sinsp *sinsp)
{
    uint64_t reached = sinsp_clock(sinsp) > sinsp->last_time ? sinsp_clock(sinsp) : sinsp->last_time;
    uint64_t now = wall_clock();
    return now > reached ? now - reached : 0;
}

static bool on_flush(void *context, bool is_idle, struct scap_error *error)
{
    struct sinsp_budget *budget = context;
    const struct sinsp_pipeline *pipeline = budget->pipeline;
    (void)is_idle, (void)error;
    uint64_t event_cost;
    struct reading now = take_reading(budget, &event_cost);
    if (!pipeline->is_live || now.time - budget->last.time < LEAST_SPAN_NS)
        return true;
    double span = (double)(now.time - budget->last.time), cost = measure(budget, now, event_cost) / span;
    /* A save is paid for, but is no reason to shed: that would not shorten it, and the next may need the
     * events. */
    double beside = (double)(now.cpu - budget->last.cpu) - (double)(now.loop_cpu - budget->last.loop_cpu);
    double lasting_cost = pipeline->is_saving ? cost - beside / span : cost;
    budget->last = now;

    double allowed = allowed_cost(budget), full = allowed * BUCKET_SECONDS * SCAP_NS_PER_SECOND;
    budget->credit = budget->percent ? budget->credit + (allowed - cost) * span : full;
    budget->credit = budget->credit < full ? budget->credit : full;
    /* The last step cannot shed what the tables need, and a long debt for that would put off the recovery. */
    budget->credit = budget->credit > -full ? budget->credit : -full;

    enum sinsp_shedding step = pipeline->sinsp->shedding.asked;
    bool shows_this_step = budget->has_caught_up;
    budget->has_caught_up |= backlog_of(pipeline->sinsp) <= now.time - budget->changed_at;
    if (budget->credit < 0 && lasting_cost > allowed && shows_this_step && step < SINSP_SHED_CALLS)
        change_step(budget, deeper_step(budget, lasting_cost, event_cost), now.time);
    else if (step && budget->credit >= full && now.time - budget->changed_at >= budget->patience)
        change_step(budget, SINSP_SHED_NOTHING, now.time);
    tell(budget, now.time, cost);
    return true;
}

static bool on_start(void *context, struct scap_error *error)
{
    struct sinsp_budget *budget = context;
    (void)error;
    uint64_t event_cost;
    *budget = (struct sinsp_budget){.pipeline = budget->pipeline,
                                    .percent = budget->percent,
                                    .last = take_reading(budget, &event_cost),
                                    .credit = allowed_cost(budget) * BUCKET_SECONDS * SCAP_NS_PER_SECOND,
                                    .has_caught_up = true};
    return true;
}

static bool on_close(void *context, struct scap_error *error)
{
    (void)error;
    free(context);
    return true;
}

struct sinsp_budget *sinsp_pipeline_add_budget(struct sinsp_pipeline *pipeline, struct scap_error *error)
{
    static const struct sinsp_consumer_calls calls = {sizeof calls, .start = on_start, .flush = on_flush,
                                                      .close = on_close};
    struct sinsp_budget *budget = calloc(1, sizeof *budget);
    if (!budget) {
        scap_fail(error, "out of memory");
        return NULL;
    }
    budget->pipeline = pipeline;
    if (sinsp_pipeline_add(pipeline, &calls, budget, NULL, error))
        return budget;
    free(budget);
    return NULL;
}

void sinsp_budget_set(struct sinsp_budget *budget, double percent)
{
    budget->percent = percent > 0 ? percent : 0;
}

void sinsp_budget_stats(const struct sinsp_budget *budget, struct sinsp_budget_stats *stats)
{
    struct sinsp_budget_stats whole = budget->stats;
    whole.size = stats->size;
    memcpy(stats, &whole, stats->size < sizeof whole ? stats->size : sizeof whole);
}
