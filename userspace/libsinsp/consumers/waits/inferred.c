/*
 * Waits in a capture that lacks the scheduler's facts, as sysdig's do. Context switches tell when a thread
 * was off its CPU, though not why. Until its first is seen, a call's whole latency stands for the wait.
 */
#include "consumers/waits/analysis.h"

static void charge_run(const struct subject *subject, uint64_t now)
{
    struct waiter *waiter = subject->waiter;
    charge_cpu_up_to(subject, waiter->cpu_charged + excess(now, waiter->switched_at));
    waiter->switched_at = now;
}

/* Without samples, the time between calls is the best guess. */
void inferred_settle_cpu(const struct subject *subject, uint64_t now, bool is_end)
{
    const struct waiter *waiter = subject->waiter;
    const struct cpu_account *samples = subject->thread ? &subject->thread->cpu : NULL;
    if (waiter->follows_switches) {
        if (waiter->is_on_cpu)
            charge_run(subject, now);
    } else if (samples && !samples->previous.time && !samples->has_switches) {
        charge_cpu_up_to(subject, waiter->cpu_guessed);
    } else if (is_end) {
        charge_cpu_up_to(subject, estimated_cpu(subject, now));
    }
}

/* Only from what the model knows, since a filter may have hidden what the thread did under its old name. */
void inferred_restart(const struct subject *subject, uint64_t now)
{
    struct waiter *waiter = subject->waiter;
    bool sees_all = !subject->waits->choice.is_by_event;
    waiter->follows_switches = sees_all && subject->thread->cpu.on_cpu_since != 0;
    waiter->is_on_cpu = waiter->has_history = true;
    waiter->switched_at = now;
    waiter->returned_at = sees_all ? now : 0;
    waiter->cpu_charged = waiter->cpu_guessed = estimated_cpu(subject, now);
    waiter->call.type = NO_CALL;
    waiter->off_in_call.span.time = waiter->call_charged = 0;
}

/* A hidden switch is one that a filter left out, with calls that are then missing too. */
void inferred_leave(const struct subject *subject, const struct sinsp_event *event, bool is_shown)
{
    struct waiter *waiter = subject->waiter;
    uint64_t now = event->raw->time;
    if (!is_shown && !waiter->follows_switches)
        return;
    if (!waiter->follows_switches && waiter->returned_at)
        waiter->cpu_guessed += excess(now, waiter->returned_at);
    inferred_settle_cpu(subject, now, true);
    waiter->follows_switches = is_shown;
    waiter->is_on_cpu = false;
    waiter->switched_at = now;
    if (!raw_integer(event->raw, 0, &waiter->successor_tid))
        waiter->successor_tid = 0;
}

static void charge_between_calls(const struct subject *subject, bool was_idle, const struct span *span)
{
    const char *name = "off an idle CPU between calls: throttled, or in a page fault";
    /* A kernel thread makes no calls and has no memory, and it sleeps whenever it is off its CPU. */
    if (!subject->waiter->has_history && !subject->thread->process->leader->vm_size_kb)
        return;
    if (!was_idle)
        charge_runnable(subject, subject->waiter->successor_tid, span);
    else if (subject->waiter->account)
        charge(subject, SINSP_WAIT_OTHER, cause_named(subject, SINSP_WAIT_OTHER, "%s", name), span);
}

static void end_absence(const struct subject *subject, uint64_t now, bool was_idle)
{
    struct waiter *waiter = subject->waiter;
    struct span span = span_of(excess(now, waiter->switched_at));
    waiter->switched_at = now;
    was_idle |= waiter->successor_tid == 0;
    if (waiter->call.type == NO_CALL) {
        charge_between_calls(subject, was_idle, &span);
        return;
    }
    if (was_idle || !waiter->off_in_call.span.time)
        waiter->off_in_call.evidence = was_idle ? LEFT_CPU_IDLE : GAVE_CPU_TO_OTHER;
    waiter->off_in_call.span.time += span.time;
}

void inferred_arrive(const struct subject *subject, const struct sinsp_event *event)
{
    struct waiter *waiter = subject->waiter;
    if (waiter->follows_switches && !waiter->is_on_cpu) {
        end_absence(subject, event->raw->time, event->raw->tid == 0);
    } else if (!waiter->follows_switches && waiter->call.type == NO_CALL &&
               subject->thread->cpu.on_cpu_since == event->raw->time) {
        /* The model follows a young thread's switches, and every recording keeps those. */
        inferred_settle_cpu(subject, event->raw->time, true);
        waiter->follows_switches = true;
        waiter->switched_at = event->raw->time;
    }
    waiter->is_on_cpu = true;
}

/* Gives the part of the call's wait that has yet to be charged. */
static struct wait take_wait(struct waiter *waiter, uint64_t latency)
{
    struct wait wait = {.evidence = ONLY_LATENCY, .span.time = latency};
    if (waiter->follows_switches && waiter->call.type != NO_CALL)
        wait = waiter->off_in_call;
    uint64_t whole = wait.span.time;
    wait.span = (struct span){excess(whole, waiter->call_charged), !waiter->call_charged, whole, 0};
    waiter->call_charged = whole;
    return wait;
}

void inferred_exit(const struct subject *subject, struct sinsp_event *exit)
{
    struct sinsp_waits *waits = subject->waits;
    struct waiter *waiter = subject->waiter;
    uint64_t now = exit->raw->time, latency = event_latency(exit);
    if (waiter->follows_switches && !waiter->is_on_cpu) { /* the capture has lost its arrival */
        end_absence(subject, now, false);
        waiter->is_on_cpu = true;
    }
    if (!waiter->follows_switches && waiter->returned_at && event_enter(exit))
        waiter->cpu_guessed += excess(now - latency, waiter->returned_at);

    /* A thread's first exit may be of a call that was under way when the capture began. */
    if (!waiter->has_history && !exit->enter && !waits->sinsp->stream.gap_number &&
        !waits->choice.is_by_event && !exit->thread->cpu.born_at &&
        shape_may_block(waits->shapes[exit->raw->type / 2]))
        latency = excess(now, waits->sinsp->first_time);
    struct wait wait = take_wait(waiter, latency);
    if (wait.span.time) {
        struct call call;
        call_describe(waits, &call, exit);
        judge_wait(subject, &call, exit, &wait);
    }
    waiter->off_in_call.span.time = waiter->call_charged = 0;
    waiter->returned_at = waits->choice.is_by_event ? 0 : now;
    waiter->has_history = true;
}

void inferred_settle_call(const struct subject *subject, uint64_t now)
{
    struct waiter *waiter = subject->waiter;
    if (waiter->follows_switches && !waiter->is_on_cpu)
        end_absence(subject, now, false);
    if (waiter->call.type == NO_CALL)
        return;
    struct wait wait = take_wait(waiter, excess(now, waiter->entered_at));
    judge_wait(subject, &waiter->call, NULL, &wait);
}
